import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from devs.core import Recorder
from support import Project


@pytest.fixture
def list_file(home):
    return home / ".local/state/devs/projects.json"


def test_a_project_long_gone_is_listed_with_its_size_until_it_is_forgotten(project, home, survivor, tmp_path):
    project.devs("workspace", "create", "side", tmp_path / "side")
    (listed,) = project.json("projects")
    assert (listed["path"], listed["present"]) == (str(project.root), True)
    assert [one["name"] for one in listed["workspaces"]] == ["main", "side"]
    size, folder, elsewhere = project.state.stat().st_size, survivor(), Project(home)
    shutil.rmtree(project.root)
    assert elsewhere.json("projects")[0]["survivor_bytes"] >= size
    assert "gone" in elsewhere.devs("projects").out
    for ref in ("", "..", "nobody"):
        elsewhere.devs("projects", "forget", ref, status=1)
    elsewhere.devs("projects", "forget", listed["id"][:10])
    assert elsewhere.json("projects") == [] and not folder.exists()


def test_projects_set_up_at_once_are_all_on_the_list(tmp_path, list_file):
    roots = [Project(tmp_path / f"p{number}").root for number in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(Recorder.init, roots))
    assert len(json.loads(list_file.read_text())["projects"]) == 4


@pytest.mark.parametrize("text", ["", "{", "[]", '{"version": 1, "projects": [{"id": 3}]}'])
def test_a_damaged_list_is_set_aside_and_made_again(project, list_file, text):
    list_file.write_text(text)
    assert len(project.json("projects")) == 1
    assert [path.read_text() for path in list_file.parent.glob("*.damaged-*")] == [text]


def test_a_newer_list_is_left_untouched(bare, list_file):
    list_file.parent.mkdir(parents=True)
    list_file.write_text(text := '{"version": 2}')
    bare.init()
    assert "upgrade" in bare.devs("projects", status=1).err
    assert list_file.read_text() == text


def test_uninstall_disconnects_and_keeps_the_history(project):
    project.devs("connect", "claude")
    assert [one["agent"] for one in project.json("uninstall")["connections"]] == ["claude"]
    assert not project.json("status")["recording"]


def test_purge_leaves_nothing_and_no_hook_brings_it_back(project, agent, home, tmp_path):
    project.write({"a": "mine"})
    project.devs("workspace", "create", "side", tmp_path / "side")
    project.devs("uninstall", "--purge", cwd=tmp_path / "side", status=1)
    project.devs("uninstall", "--purge", "--dry-run")
    assert project.state.exists()
    project.devs("uninstall", "--purge")
    agent.prompt("hello")
    assert [path.name for root in (project.root, tmp_path / "side") for path in root.iterdir()] == ["a", "a"]
    assert not list(home.glob(".local/state/devs/survivors/*")) and project.json("projects") == []


def test_a_refused_init_leaves_no_recorder_and_no_survivor(bare, home, monkeypatch):
    monkeypatch.setenv("DEVS_MAX_FILES", "1")
    bare.write({"a": "", "b": ""})
    bare.devs("init", "--no-hooks", status=1)
    assert not (bare / ".devs").exists() and not (home / ".local").exists()
