"""On a disk that ignores case and Unicode normal form."""

import os

import pytest

from devs.core.agents.events import AgentEvent
from devs.core.base.locate import find_recorder
from devs.core.guard.lookahead import foresee
from devs.core.platform import folding
from support import Project
from support.quick import QuickAgent

COMPOSED, DECOMPOSED = "caf\u00e9.md", "cafe\u0301.md"


@pytest.fixture
def bare(folding_project):
    return folding_project


def rename(project, old, new):
    with QuickAgent(project).call(command=f"mv {old} {new}"):
        os.rename(project / old, project / new)


def test_the_disk_is_told_from_one_that_folds_nothing(bare, tmp_path):
    bare.write({"Src/" + DECOMPOSED: ""})
    root = os.fsencode(bare.root)
    assert folding.folds_names(root)
    assert (
        folding.as_on_disk(root + f"/sRC/{COMPOSED.upper()}/New".encode()) == root + f"/Src/{DECOMPOSED}/New".encode()
    )
    (tmp_path / "a").touch()
    (tmp_path / "A").touch()
    assert folding.folds_names(os.fsencode(tmp_path)) == (len(os.listdir(tmp_path)) == 1)


@pytest.mark.parametrize(
    ("old", "new"), [("button.tsx", "Button.tsx"), ("parts", "Parts"), (DECOMPOSED, COMPOSED), ("parts/in", "parts/IN")]
)
def test_a_rename_that_changes_only_the_spelling_is_undone_and_redone(bare, old, new):
    before = bare.init({"button.tsx": "1", "parts/a.js": "a", "parts/in/b.js": "b", DECOMPOSED: "c"}).tree()
    rename(bare, old, new)
    after = bare.tree()
    assert after != before
    bare.devs("undo")
    assert bare.tree() == before
    bare.devs("redo")
    assert bare.tree() == after


@pytest.mark.parametrize("named", ["button.tsx", "Button.tsx"])
def test_undoing_one_spelling_of_a_renamed_file_does_not_delete_it(bare, named):
    before = bare.init({"button.tsx": "1"}).tree()
    rename(bare, "button.tsx", "Button.tsx")
    bare.devs("undo", "--", named)
    assert bare.tree() == before


def test_a_folder_that_holds_ignored_files_gets_its_spelling_back(bare):
    before = bare.init({"parts/a.js": "a", "parts/node_modules/x": "x"}).tree()
    rename(bare, "parts", "Parts")
    bare.devs("undo")
    assert bare.tree() == before


@pytest.mark.parametrize(("recorded", "named"), [("Docs/README.md", "docs/readme.md"), (DECOMPOSED, COMPOSED)])
@pytest.mark.parametrize("by_replacing", [False, True])
def test_an_edit_that_names_another_spelling_is_the_agents(bare, recorded, named, by_replacing):
    before = bare.init({recorded: "1"}).tree()
    with QuickAgent(bare).call("Write", file_path=str(bare / named), content="2"):
        bare.write({"temporary" if by_replacing else named: "2"})
        if by_replacing:
            os.rename(bare / "temporary", bare / named)
    bare.devs("undo")
    assert bare.tree() == before


@pytest.mark.parametrize(("deleted", "made"), [("notes", "NOTES"), ("docs", "Docs/mine")])
def test_undo_never_overwrites_what_has_taken_the_name_in_another_case(bare, deleted, made):
    bare.init({"notes": "old", "docs/page": "old"})
    step = QuickAgent(bare).shell(f"rm -r {deleted}")
    bare.write({made: "mine"})
    now = bare.tree()
    assert "is the same name as" in bare.devs("undo", step, status=1).err
    assert bare.tree() == now


def test_the_project_is_the_same_however_its_path_is_spelled(bare):
    before = bare.init({"a": "1"}).tree()
    other = bare.root.with_name("PROJECT")
    assert find_recorder(str(other)).root == str(bare.root)
    agent = QuickAgent(bare)
    agent.fields["cwd"] = str(other)
    with agent.call("Write", file_path=str(other / "a"), content="2"):
        bare.write({"a": "2"})
    bare.devs("-C", other, "undo", "--", other / "A")
    assert bare.tree() == before


def test_a_private_file_is_private_in_any_spelling(bare):
    bare.init({".env": "A=1"})
    agent = QuickAgent(bare)
    agent.shell("cp .env Saved")
    agent.use("Bash", "hush-hush", command="cat sAVED")
    agent.use("Read", "hush-hush", file_path=str(bare / ".ENV"))
    assert "hush-hush" not in str(bare.sql("SELECT * FROM tool_calls"))


def test_a_merge_brings_a_change_of_spelling_and_refuses_two_files_of_one_name(bare):
    bare.init({"button.tsx": "1"})
    other = Project(bare.root.with_name("other"))
    bare.devs("workspace", "create", "other", other.root)
    rename(other, "button.tsx", "Button.tsx")
    bare.devs("merge", "other")
    assert list(bare.tree()) == ["Button.tsx"]
    bare.write({"new": "ours"})
    other.write({"NEW": "theirs"})
    assert "is the same name as" in bare.devs("merge", "other", status=1).text
    assert bare.read("new") == "ours"


@pytest.mark.parametrize("command", ["rm -rf .DEVS", "cd ../PROJECT && mv .Devs/* x", "rm ../project/.DEVS/*"])
def test_the_guard_knows_the_recorder_in_any_spelling(project, command):
    assert "deny" in QuickAgent(project).hook("PreToolUse", tool_name="Bash", tool_input={"command": command})


def test_look_ahead_names_paths_as_the_disk_spells_them(bare):
    bare.write({"Data/" + DECOMPOSED: "1", "Data/Notes": "2"})
    command = f"rm ../PROJECT/data/{COMPOSED}; echo > DATA/notes"
    event = AgentEvent(agent="claude", kind="call_start", session="s", tool="Bash", effect="any", command=command)
    paths = [target.path for target in foresee(event, str(bare.root).replace("Project", "project")).targets]
    assert paths == [str(bare / "Data" / DECOMPOSED), str(bare / "Data/Notes")]
