import json
import os
import shutil

import pytest

from devs.core import Recorder
from support import Project
from support.resident import eventually, watching


def test_the_next_hook_after_git_clean_brings_the_recorder_back(project, agent, reader_open):
    project.write({"tracked": "old\n"})
    project.commit()
    project.devs("config", "set", "retention_days", "3")
    with reader_open():
        project.write({"new/work.py": "not committed\n", ".env": "A=1\n"})
        before = project.tree()
        call = agent.start("Bash", command="git clean -fdx")
        project.git("clean", "-fdx")
        assert not (project / ".devs").exists()
        reply = agent.end(call)
    assert "brought back" in reply
    assert "brought back" in project.devs("status").out
    assert project.devs("config", "get", "retention_days").out == "3\n"
    project.devs("undo")
    assert project.tree() == before
    assert (project / ".devs/.gitignore").exists()


@pytest.mark.parametrize("told", ["nothing", "the start", "the start and the end"])
def test_undo_after_recover_brings_back_a_deleted_project(project, agent, step, reader_open, told):
    project.commit()
    with reader_open():
        step({"src/a.py": "a\n", ".gitignore": "*.log\n", ".env": "A=1\n"})
        before = project.tree()
        call = agent.start("Bash", command="rm -rf $PWD") if told != "nothing" else None
        shutil.rmtree(project.root)
        if "end" in told:
            payload = json.dumps(agent.payload("PostToolUse", **call, tool_response="")).encode()
            project.spawn("hook", "claude", input=payload, cwd=project.root.parent)
        assert not project.root.exists()
        project.root.mkdir()
        assert "devs recover" in project.devs("log", status=1).err
        assert "devs undo" in project.devs("recover").out
    project.devs("undo")
    assert project.tree() == before


def test_a_hook_leaves_alone_a_recorder_that_was_moved_away(project, agent):
    (project / ".devs").rename(project.root.parent / "elsewhere")
    agent.prompt("hello")
    assert not (project / ".devs").exists()


def test_a_hook_leaves_alone_another_folder_at_the_same_path(project, agent):
    (fresh := project.root.parent / "fresh").mkdir()
    shutil.rmtree(project.root)
    fresh.rename(project.root)
    agent.prompt("hello")
    assert os.listdir(project.root) == []


def test_a_new_init_keeps_the_earlier_survivor_and_names_it(project, step, survivor):
    step({"a": "first life\n"})
    earlier = survivor()
    shutil.rmtree(project / ".devs")
    (project / "a").unlink()
    assert str(earlier) in project.devs("init", "--no-hooks").out
    project.devs("recover", "--from", earlier)
    assert project.devs("show", f"{project.last_step()}:a").out == "first life\n"


def test_the_survivor_follows_a_move_and_a_copy_gets_its_own(project, home):
    moved, copied = project.root.parent / "moved", project.root.parent / "copied"
    project.root.rename(moved)
    shutil.copytree(moved, copied)
    for root in (moved, copied):
        Project(root).devs("snapshot")
        Project(root).devs("verify")
    roots = {path.read_text() for path in home.glob(".local/state/devs/survivors/*/*/root")}
    assert roots == {str(moved), str(copied)}


def test_without_hard_links_the_backup_survives(bare, monkeypatch):
    def refuse(*_):
        raise OSError(18, "Invalid cross-device link")

    monkeypatch.setattr(os, "link", refuse)
    bare.init({"a": "kept\n"})
    assert "periodic backup" in bare.devs("status").out
    bare.devs("snapshot")
    shutil.rmtree(bare.root)
    bare.root.mkdir()
    assert bare.json("recover", status=3)["lost_events"] == 1
    bare.devs("undo")
    assert bare.read("a") == "kept\n"


def test_a_stale_wal_link_costs_nothing(project, step, sqlite):
    step({"a": "one\n"})
    sqlite("CREATE TABLE mine AS SELECT zeroblob(99999); DROP TABLE mine; VACUUM")
    shutil.rmtree(project / ".devs")
    assert project.json("recover")["lost_events"] == 0
    assert project.devs("show", f"{project.last_step()}:a").out == "one\n"


def test_recording_goes_on_where_no_survivor_can_be_kept(bare, home):
    (home / ".local").write_text("a file in the way")
    bare.init({"a": "a\n"})
    assert "no survivor" in bare.devs("status").out


def test_a_long_lived_writer_makes_a_forgotten_survivor_again(project, survivor):
    with Recorder.open(project.root) as recorder:
        recorder.history.snapshot()
        shutil.rmtree(survivor())
        recorder.history.snapshot()
    assert (survivor() / "database.link").samefile(project.state)


def test_a_workspace_hook_brings_back_its_projects_recorder(project, tmp_path):
    project.devs("workspace", "create", "side", tmp_path / "side")
    shutil.rmtree(project / ".devs")
    Project(tmp_path / "side").agent().prompt("from the side")
    assert project.sql("SELECT workspace FROM steps WHERE kind = 'prompt'") == [("side",)]


def test_undo_returns_what_a_git_clean_by_hand_took_as_the_notice_says(project, agent, step):
    project.git("init", "-q")
    step({"work": "not committed\n"})
    project.git("clean", "-fdx")
    assert "`devs undo` returns them" in agent.prompt("what happened?")
    project.devs("undo")
    assert project.read("work") == "not committed\n"


def test_recover_names_the_deletions_that_the_resident_still_recorded(project, step):
    step({"early": "1", "late": "2"})
    before = project.tree()
    with watching(project.root):
        (project / "early").unlink()
        outside = eventually(lambda: project.last_step("outside"))
        shutil.rmtree(project.root)
        project.root.mkdir()
        assert f"devs undo {outside}\n" in project.devs("recover").out
    project.devs("undo")
    project.devs("undo", outside)
    assert project.tree() == before


@pytest.mark.parametrize("how", ["in a new file", "over the same file"])
def test_a_newer_history_that_an_old_copy_replaced_is_kept_apart(project, step, tmp_path, home, how):
    project.devs("backup", tmp_path / "old")
    newer = [step({"a": f"only copy {number}"}, command="newer") for number in range(3)]
    project.devs("gc")
    if how == "in a new file":
        project.state.unlink()
    shutil.copyfile(tmp_path / "old", project.state)
    (project / "a").unlink()
    step({"b": "b"}, command="other")

    found = project.json("recover", status=3)
    assert found["lost_events"] and not found["altered_events"]
    assert project.sql("SELECT command FROM tool_calls") == [("other",)]
    project.devs("erase", "--text", "unrelated", "--yes")
    (note,) = found["notes"]
    project.devs("recover", "--from", note.rpartition(" ")[2])
    assert project.devs("show", f"{newer[1]}:a").out == "only copy 1"
    moved = Project(project.root.rename(tmp_path / "moved"))
    moved.devs("snapshot")
    moved.devs("uninstall", "--purge")
    assert not list(home.glob(".local/state/devs/survivors/*"))


def test_going_back_to_a_backup_after_a_deletion_names_the_newer_survivor(project, step, tmp_path):
    project.devs("backup", tmp_path / "old")
    newer = step({"a": "only copy"})
    shutil.rmtree(project.root)
    project.root.mkdir()
    (note,) = project.json("recover", "--from", tmp_path / "old")["notes"]
    project.devs("recover", "--from", note.rpartition(" ")[2])
    assert project.devs("show", f"{newer}:a").out == "only copy"


def test_a_truncation_is_not_filled_in_from_a_file_that_was_replaced_on_purpose(project, step, tmp_path):
    project.devs("backup", tmp_path / "old")
    step({"a": "1"}, command="given up")
    project.devs("recover", "--from", tmp_path / "old")
    step({"b": "2"}, command="wanted")
    project.devs("recover")
    os.truncate(project.state, 0)
    project.devs("recover")
    assert project.sql("SELECT command FROM tool_calls") == [("wanted",)]


def test_an_earlier_survivor_with_a_stale_wal_link_can_be_gone_back_to(project, step, sqlite, survivor):
    number, earlier = step({"a": "one\n"}), survivor()
    sqlite("CREATE TABLE mine AS SELECT zeroblob(99999); DROP TABLE mine; PRAGMA page_size = 1024; VACUUM")
    shutil.rmtree(project / ".devs")
    project.init()
    project.devs("recover", "--from", earlier)
    assert project.devs("show", f"{number}:a").out == "one\n"
