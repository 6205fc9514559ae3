"""The vault, on a disk that ignores case and Unicode normal form."""

import pytest

from support import Project
from support.quick import QuickAgent

FILES = {".gitignore": "data/\n*.csv\n", "data/rows": "rows", "data/in/deep": "deep", "top.csv": "top"}


@pytest.fixture
def project(folding_project):
    folding_project.write(FILES)
    folding_project.commit()
    return folding_project.init()


@pytest.mark.parametrize(
    "command",
    [
        "rm -r DATA",
        "mv top.csv tmp && mv tmp Top.csv",
        "echo new > data/tmp && mv data/tmp data/ROWS",
        "rm top.csv && echo new > TOP.csv",
        "rm -r data/in && mkdir data/IN && echo new > data/IN/Deep",
        "mv data/rows data/tmp && mv data/tmp data/Rows && rm top.csv",
        "mv data tmp && mv tmp Data && rm Data/rows",
    ],
)
def test_ignored_data_comes_back_whatever_spelling_destroyed_it(project, command):
    before = project.tree()
    step = QuickAgent(project).shell(command)
    after = project.tree()
    project.devs("undo", step)
    assert project.tree() == before
    project.devs("redo")
    assert project.tree() == after


def test_the_finders_file_in_ignored_data_never_blocks_an_undo(bare):
    bare.write(FILES | {"data/.DS_Store": "one", ".DS_Store": "one"})
    with QuickAgent(bare.init()).call():
        bare.write({"data/.DS_Store": "two", ".DS_Store": "two", "data/rows": "lost"})
    bare.write({"data/.DS_Store": "three", ".DS_Store": "three"})
    bare.devs("undo")
    assert bare.read("data/rows") == "rows"


@pytest.mark.parametrize("command", ["rm -r ../NOTES", "echo new > ../notes/PLAN.md"])
def test_a_path_outside_comes_back_as_it_was_spelled(project, command):
    notes = Project(project.root.with_name("Notes"))
    notes.write({"Plan.md": "plan"})
    before = notes.tree()
    QuickAgent(project).shell(command)
    project.devs("undo")
    assert notes.tree() == before and notes.root in project.root.parent.iterdir()


def test_the_home_folder_is_known_in_any_spelling(project, monkeypatch):
    home = Project(project.root.with_name("Home"))
    home.write({"letter": "1"})
    monkeypatch.setenv("HOME", str(home.root))
    reply = QuickAgent(project).hook("PreToolUse", tool_name="Bash", tool_input={"command": "rm -rf ../HOME"})
    assert '"ask"' in reply
