"""The recorder comes through project-wide commands, and says when it does not."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest

from devs.core import Recorder
from devs.core.files import listing
from devs.core.maintenance import wal
from support.agent import Agent

EVERY_FILE = "find . -type f -print0 | xargs -0"
WRECKERS = {
    "longer": "grep -rl old_name . | xargs perl -pi -e s/old_name/brand_new_name/g",
    "same length": "grep -rl old_name . | xargs perl -pi -e s/old_name/new_name/g",
    "every file": f"{EVERY_FILE} perl -pi -e s/nowhere_found/x/; rm mine",
    "with backups": "grep -rl old_name . | xargs perl -pi.bak -e s/old_name/x/g",
    "wal": "rm mine; find . -name '*-wal' -delete",
    "wal and index": "rm mine; find . -name '*-wal' -delete; find . -name '*-shm' -delete",
    "index": "rm mine; find . -name '*-shm' -delete",
}


@pytest.mark.parametrize("command", WRECKERS.values(), ids=WRECKERS)
def test_one_undo_takes_back_a_command_that_went_through_the_recorder(both_ways, project, agent, command):
    project.write({"a.txt": "old_name\n", "mine": "old_name, not committed\n"})
    agent.prompt("rename old_name")
    before = project.tree()
    call = agent.start("Bash", command=command)
    project.sh(command)
    Agent(project, agent.session).end(call)
    project.devs("undo")
    assert project.tree() == before
    assert project.sql("SELECT text FROM messages") == [("rename old_name",)]
    assert project.sql("SELECT count(*) FROM steps WHERE gap") == [(0,)]


def test_the_agent_is_told_once_and_the_wrecked_file_is_kept(project, agent):
    agent.prompt("old_name")
    call = agent.start("Bash", command="rename")
    project.sh(WRECKERS["longer"])
    assert "brought back" in agent.end(call)
    assert "brought back" not in agent.prompt("next")
    assert "put back the recorder's own files" in project.devs("status").out
    assert len(list(project.root.glob(".devs/state.sqlite.damaged-*"))) == 1


@pytest.mark.parametrize("wrecker", ["longer", "wal and index"])
@pytest.mark.parametrize("command", [["log"], ["recover"], ["init", "--no-hooks"]])
def test_any_command_puts_the_true_files_back(project, step, reader_open, wrecker, command):
    with reader_open():
        number = step({"mine": "kept\n"}, command="old_name")
        project.sh(WRECKERS[wrecker])
        project.devs(*command)
    assert project.devs("show", f"{number}:mine").out == "kept\n"


@pytest.mark.parametrize("wrecker", ["longer", "wal and index"])
def test_hooks_that_meet_the_damage_together_mend_it_once(bare, wrecker):
    bare.with_resident = True
    project = bare.init({"mine": "x"})
    project.agent().prompt("old_name")
    project.sh(WRECKERS[wrecker])
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda name: Agent(project, name).prompt(name), "abcd"))
    assert sorted(project.sql("SELECT text FROM messages")) == [("a",), ("b",), ("c",), ("d",), ("old_name",)]
    assert project.sql("SELECT count(*) FROM steps WHERE kind = 'recover'") == [(1,)]


def test_an_older_copy_that_was_put_there_on_purpose_stays(project, step, tmp_path):
    shutil.copy(project.state, tmp_path / "older")
    step({"a": "1\n"})
    os.replace(tmp_path / "older", project.state)
    assert project.sql("SELECT count(*) FROM tool_calls") == [(0,)]
    project.sound = False


def test_a_salvage_that_lost_events_does_not_vouch_for_their_files(bare):
    project = bare.init({"a.txt": "one\n"})
    first, agent = project.sql("SELECT min(id) FROM steps")[0][0], project.agent()
    agent.write("a.txt", "two\n")
    agent.stop()
    os.truncate(project.state, 0)
    assert "versions that they held" in project.devs("recover", status=3).out
    assert " 0 file versions" not in project.devs("log").out
    restored = project.devs("restore", first, status=3).out
    assert "events were lost" in restored and "Nothing to do" not in restored
    assert "Sound" not in project.devs("verify").out


def test_with_no_survivor_the_end_of_the_record_is_not_vouched_for(project, step, survivor):
    step({"a": "1\n"})
    shutil.rmtree(survivor())
    assert "Not checked" in project.devs("verify").out
    with project.state.open("r+b") as file:
        file.write(bytes(100))
    said = project.devs("recover", status=None).out
    assert "may be missing" in said and "Nothing was lost" not in said


def test_a_dry_run_of_recover_checks_the_derived_tables(project, step, sqlite):
    step({"a": "1\n"})
    sqlite("DELETE FROM current_files")
    assert project.json("recover", "--dry-run")["rebuilt"] == ["current_files"]
    project.devs("recover")


def test_each_session_is_told_once_each_time_that_recording_stops(project, agent):
    for _ in range(2):
        os.truncate(project.state, 0)
        told = agent.prompt("one")
        assert "recording has stopped" in told and "devs recover" in told
        assert agent.prompt("two") == ""
        assert "recording has stopped" in project.agent("another").prompt("three")
        project.devs("recover", status=None)
        assert "recording has stopped" not in agent.prompt("four")


def test_one_event_from_a_clock_that_was_ahead_does_not_stop_retention(project, step, days_pass):
    days_pass(365)
    step({"other": "x\n"})
    days_pass(-365)
    step({"a": "one\n"})
    step({"a": "two\n"})
    assert project.json("gc")["versions"] == 0
    days_pass(100)
    assert project.json("gc")["versions"] == 1


def test_a_clock_that_is_behind_drops_nothing(project, step, days_pass):
    step({"a": "one\n"})
    step({"a": "two\n"})
    days_pass(-365)
    step({"other": "x\n"})
    assert project.json("gc")["versions"] == 0


@pytest.mark.parametrize(
    "remedy", ["rm -r many", "echo many > .devsignore", "echo '*' > many/.gitignore", "echo max_files=99 > {settings}"]
)
def test_past_the_file_limit_hooks_do_not_walk_until_something_changes(project, agent, monkeypatch, remedy):
    from devs.core import DevsError
    from devs.core.base.settings import settings_path
    from devs.core.capture.observe import observe

    project.devs("config", "set", "max_files", "10")
    project.write({f"many/{number}": "x" for number in range(30)})
    assert "more than 10 files" in agent.prompt("go")
    with Recorder.open(project.root, origin="hook") as recorder, monkeypatch.context() as patch:
        patch.delattr(listing, "list_folder")
        with pytest.raises(DevsError, match="more than 10 files"):
            observe(recorder._store)
    project.sh(remedy.format(settings=settings_path(".devs")))
    agent.prompt("again")
    step = agent.write("a", "1\n")
    assert project.devs("show", f"{step}:a").out == "1\n"


def test_a_reader_that_holds_the_wal_is_named(project, agent, step, reader_open):
    with reader_open():
        step({"large": Random(1).randbytes(wal.MAX_HELD_SIZE + 500_000)})
        assert "a reader is holding a transaction open (process " in project.devs("status").out
        assert "WAL has grown" in agent.prompt("one")
        assert "WAL" not in agent.prompt("two")
    assert "WAL" not in project.devs("status").out
