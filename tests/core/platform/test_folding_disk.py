"""On a disk that ignores case and Unicode normal form."""

import os
import random
import shutil

import pytest

from devs.core import Recorder
from devs.core.base.locate import find_recorder
from devs.core.platform import folding
from support import Project
from support.folding_disk import folding_disk
from support.quick import QuickAgent

COMPOSED, DECOMPOSED = "caf\u00e9.md", "cafe\u0301.md"


@pytest.fixture(scope="module")
def disk(tmp_path_factory):
    with folding_disk(tmp_path_factory.mktemp("folding").resolve()) as folder:
        yield folder or pytest.skip("needs FUSE: libfuse2, fusepy and /dev/fuse")


@pytest.fixture
def bare(disk):
    project = Project(disk / os.urandom(4).hex() / "Project")
    yield project
    project.finish()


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


def change_something(chance, root):
    paths = sorted(path for path in root.rglob("*") if ".devs" not in path.parts)
    folder = chance.choice([root, *filter(os.path.isdir, paths)])
    target = folder / chance.choice(["a", "A", "b", "B", COMPOSED, DECOMPOSED, COMPOSED.upper()])
    action = chance.choice(["write", "write", "folder", "respell", "respell", "remove"])
    if action == "respell" and paths:
        path = chance.choice(paths)
        path.rename(path.with_name(path.name.swapcase()))
        return
    if target.is_dir():
        shutil.rmtree(target)
    elif action != "write" or chance.random() < 0.5:
        target.unlink(missing_ok=True)
    if action == "folder":
        target.mkdir()
    elif action == "write":
        target.write_text(str(chance.randrange(3)))


@pytest.mark.parametrize("seed", range(int(os.environ.get("FOLDING_SEEDS", "2"))))
def test_random_histories_are_restored_undone_and_redone_exactly(project, seed):
    chance, trees = random.Random(seed), {2: project.tree()}
    with Recorder.open(project.root) as recorder, recorder.session("test") as session:
        for _ in range(10):
            with session.tool("shell"):
                for _ in range(chance.randint(1, 4)):
                    change_something(chance, project.root)
            if project.tree() != trees[max(trees)]:
                trees[recorder.timeline.log(limit=1, kind="tool", files=0)[0].id] = project.tree()
        states = list(trees.values())
        for state in reversed(states[:-1]):
            recorder.history.undo()
            assert project.tree() == state
        for state in states[1:]:
            recorder.history.redo()
            assert project.tree() == state
        for step in chance.sample(sorted(trees), len(trees)):
            assert not recorder.history.restore(step).omitted
            assert project.tree() == trees[step]
