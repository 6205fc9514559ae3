import json
import os
import shutil

import pytest

from devs.core import Recorder
from support import Project


def test_the_next_hook_after_git_clean_brings_the_recorder_back(project, agent, reader_open):
    project.write({"tracked": "old\n"})
    project.commit()
    project.git("rm", "-rq", "--cached", ".devs")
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
