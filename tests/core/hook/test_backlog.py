"""A step that writes more than its hook has time to read."""

import os
import time

import pytest

from devs.core.base.locate import require_recorder
from devs.core.capture import backlog, observe
from devs.core.files import reader
from devs.core.maintenance import retention
from support.agent import Agent
from support.hooks import deliver
from support.resident import eventually

WRITE = (
    "mkdir out; for n in a b c; do yes $n | head -c 3000 > out/$n; done; yes new | head -c 3000 > old; echo 2 > small"
)
START_IN_BACKGROUND = backlog.start_in_background


class HurriedAgent(Agent):
    def hook(self, event, **fields):
        return deliver(self.project, "claude", self.payload(event, **fields))


@pytest.fixture
def agent(project, monkeypatch):
    """Its hooks have time for 2,000 bytes, and nothing reads the rest until `catch_up`."""
    monkeypatch.setattr(observe, "READ_SECONDS", 0)
    monkeypatch.setattr(reader, "_BATCH_BYTES", 2000)
    monkeypatch.setattr(backlog, "start_in_background", lambda location: None)
    project.write({"old": "old\n" * 100, "small": "1\n"})
    project.devs("snapshot")
    return HurriedAgent(project, "session")


def catch_up(project):
    backlog._main(require_recorder(str(project.root)))


def pending(project):
    return sorted(file["path"] for file in project.json("status")["skipped"] if file["reason"] == "pending")


def changed_by(project, step):
    return {change["path"]: change["change"] for change in project.json("show", step)["files"]}


def test_another_process_adds_the_contents_to_the_step(project, agent, monkeypatch):
    step = agent.shell(WRITE)
    assert pending(project) == ["old", "out/a", "out/b", "out/c"]
    monkeypatch.setattr(backlog, "start_in_background", START_IN_BACKGROUND)
    later = agent.shell("echo 3 > small")
    eventually(lambda: not pending(project))
    assert changed_by(project, step).items() >= {"old": "modified", "out/a": "added", "small": "modified"}.items()
    assert changed_by(project, later) == {"small": "modified"}
    assert project.sql(f"SELECT id FROM steps WHERE gap OR (id > {step} AND kind != 'tool')") == []


@pytest.mark.parametrize("is_read", [False, True])
def test_undo_and_redo_take_the_steps_in_their_order(project, agent, is_read):
    before = project.tree()
    agent.shell(WRITE)
    written = project.tree()
    agent.shell("echo later > other")
    if is_read:
        catch_up(project)
    project.devs("undo")
    assert project.tree() == written
    project.devs("undo")
    assert project.tree() == before
    project.devs("redo")
    assert project.tree() == written


def test_restore_gives_the_files_as_each_step_left_them(project, agent):
    states = {agent.shell(command): project.tree() for command in (WRITE, "echo 3 > small", "echo 4 > small")}
    catch_up(project)
    agent.shell("rm -r out old")
    for step, files in states.items():
        project.devs("restore", step)
        assert project.tree() == files


@pytest.mark.parametrize("is_seen_first", [False, True])
def test_a_later_change_of_the_same_size_is_not_credited_to_the_step(project, agent, is_seen_first):
    step = agent.shell(WRITE)
    mine, status = "z\n" * 1500, os.stat(project / "out/a")
    project.write({"out/a": mine})
    os.utime(project / "out/a", ns=(status.st_atime_ns, status.st_mtime_ns))
    if is_seen_first:
        agent.prompt("go on")
    catch_up(project)
    assert "out/a" in project.devs("undo", step, status=1).err
    assert project.read("out/a") == mine
    assert changed_by(project, step)["out/a"] == "skipped"
    assert list(changed_by(project, project.last_step("outside"))) == ["out/a"]


@pytest.mark.parametrize("command", ["rm -rf out", "echo gone > out/b", "mv out moved", "rm out/*"])
def test_what_the_next_call_is_about_to_destroy_is_read_first(project, agent, command):
    agent.shell(WRITE)
    written = project.tree()
    step = agent.shell(command)
    assert "old" in pending(project)
    project.devs("undo", step)
    assert project.tree() == written


def test_undo_names_a_file_that_was_destroyed_unannounced_before_it_was_read(project, agent):
    agent.shell(WRITE)
    with agent.call(command="./clean"):
        os.unlink(project / "out/a")
    assert "out/a" in project.devs("undo", status=3).text


def test_ignored_files_that_come_into_view_are_never_deleted(project, agent):
    project.write({".gitignore": "data/\n", "data/big": "x" * 3000})
    project.devs("snapshot")
    agent.shell(": > .gitignore")
    assert pending(project) == ["data/big"]
    catch_up(project)
    project.devs("undo", status=None)
    assert (project.read(".gitignore"), project.read("data/big")) == ("data/\n", "x" * 3000)


@pytest.fixture
def overtaken(project, agent):
    """A large step, and one that follows before its files are read."""
    project.commit()
    steps = agent.shell(WRITE + "; echo old >> old"), agent.shell("echo later > other")
    assert "old" in pending(project)
    return steps


def test_undo_since_a_later_step_leaves_the_large_one(project, agent, overtaken):
    kept = project.tree()
    agent.shell("echo last > last")
    catch_up(project)
    project.devs("undo", "--since", overtaken[1])
    assert project.tree() == kept


@pytest.mark.parametrize("is_read", [False, True])
def test_export_gives_each_step_its_own_commit(project, overtaken, is_read):
    if is_read:
        catch_up(project)
    project.devs("git", "export", "--by", "step", "--branch", "steps")
    files = [project.git("diff", "--name-only", f"steps~{n + 1}", f"steps~{n}").split() for n in (1, 0)]
    assert files == [["old", "out/a", "out/b", "out/c", "small"], ["other"]]


def test_why_names_the_step_and_sees_the_lines_that_it_kept(project, agent, overtaken):
    catch_up(project)
    agent.shell("mv out/b moved")
    catch_up(project)
    for arguments in (["old:1"], ["out/a:1", "--at", overtaken[0]], ["moved:1"]):
        assert project.devs("why", *arguments).out.startswith(f"step {overtaken[0]}  claude")
    assert project.devs("why", "old:751").out.startswith(f"step {project.last_step('outside')}  user")


def test_review_diff_and_stats_count_the_files_that_were_read_late(project, overtaken):
    catch_up(project)
    project.commit()
    for scope in ([], ["HEAD~1..HEAD"]):
        assert "6 files changed +5252 -100" in project.devs("review", *scope).out
    assert (
        "5 files changed +5251 -100" in project.devs("diff", project.last_step("outside"), overtaken[0], "--stat").out
    )
    assert [row["files"] for row in project.json("stats")] == [6]


def test_a_file_that_turns_out_not_to_be_recordable_does_not_stay_pending(project, overtaken, monkeypatch):
    monkeypatch.setattr(reader, "read_all", lambda store, batch: {file.path: "unreadable" for file in batch})
    catch_up(project)
    reasons = {change["path"]: change["reason"] for change in project.json("show", overtaken[0])["files"]}
    assert reasons["out/a"] == "unreadable"


def test_retention_keeps_what_was_pending_at_a_protected_moment(project, agent, overtaken, monkeypatch):
    written = project.tree()
    catch_up(project)
    agent.shell("rm -r out")
    monkeypatch.setattr(retention, "_protected_events", lambda store: [(store.workspace_id, overtaken[1])])
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + 4000 * 86400)
    project.devs("gc")
    project.devs("restore", overtaken[1])
    assert project.tree() == written


def test_a_later_span_of_steps_does_not_hold_the_late_reading(project, agent, overtaken):
    catch_up(project)
    last = agent.shell("echo 1 > out/a")
    assert "1 file changed +1 -1500" in project.devs("diff", overtaken[1], last, "--stat").out
    found = project.json("bisect", "--good", overtaken[1], "--", "grep", "-q", "a", "out/a")
    assert found["step"] == last


def test_rewinding_a_later_task_leaves_the_large_step(project, agent, overtaken):
    kept = project.tree()
    project.devs("plan", "new", "Finish", "--task", "Last")
    project.devs("plan", "start", 1)
    agent.shell("echo last > last")
    catch_up(project)
    project.devs("undo", "--task", 1)
    assert project.tree() == kept
