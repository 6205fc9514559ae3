"""Seeded random histories."""

import os
import random
import shutil
import subprocess
from pathlib import Path

import pytest

from devs.core import Recorder
from devs.core.platform.folding import fold
from support import tree

pytestmark = pytest.mark.usefixtures("both_ways")
SEEDS = int(os.environ.get("DEVS_TEST_SEEDS", "3"))
NAMES = ["a", "b", "c.txt", "d e", "é", os.fsdecode(b"\xff"), "a.b", "a0"]


def random_text(rng):
    kind = rng.random()
    if kind < 0.15:
        return rng.randbytes(rng.randrange(300))
    ending = b"\r\n" if kind < 0.3 else b"\n"
    return ending.join(b"line %d" % rng.randrange(30) for _ in range(rng.randrange(40))) + rng.choice([b"", ending])


def remove(path):
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def change_something(rng, root, plain_modes):
    existing = [root / name for name in sorted(tree(root))]
    folders = [root, *(path for path in existing if path.is_dir() and not path.is_symlink())]
    files = [path for path in existing if path.is_file() and not path.is_symlink()]
    target = rng.choice(folders) / rng.choice(NAMES)
    action = rng.choice(["write", "write", "edit", "edit", "folder", "folder", "link", "remove", "move", "mode"])
    if action == "move" and existing and (root / ".DEVS").exists() and rng.random() < 0.7:
        path = rng.choice(existing)
        path.rename(path.with_name(path.name.swapcase()))
    elif action == "edit" and files:
        path = rng.choice(files)
        lines = path.read_bytes().split(b"\n")
        lines.insert(rng.randrange(len(lines)), b"edit %d" % rng.randrange(1000))
        path.write_bytes(b"\n".join(lines))
    elif action == "mode" and files:
        rng.choice(files if plain_modes else files + folders[1:]).chmod(
            rng.choice([0o755, 0o755 if plain_modes else 0o700])
        )
    elif action == "move" and existing:
        source = rng.choice(existing)
        one, other = (Path(os.fsdecode(fold(bytes(path)))) for path in (source, target))
        if not one.is_relative_to(other) and not other.is_relative_to(one):
            remove(target)
            source.rename(target)
    elif action == "remove" and existing:
        remove(rng.choice(existing))
    else:
        remove(target)
        if action == "folder":
            target.mkdir()
        elif action == "link":
            target.symlink_to(rng.choice(["nowhere", "..", "."]))
        else:
            target.write_bytes(random_text(rng))


def play(project, seed, steps, plain_modes=False):
    """Random steps, and the tree after each."""
    rng, trees = random.Random(seed), {2: project.tree()}
    with Recorder.open(project.root) as recorder, recorder.session("test") as session:
        for _ in range(steps):
            with project.agent().call() if project.with_resident else session.tool("shell"):
                for _ in range(rng.randint(1, 5)):
                    change_something(rng, project.root, plain_modes)
            trees[recorder.timeline.log(limit=1, kind="tool", files=0)[0].id] = project.tree()
    return rng, trees


@pytest.mark.parametrize("seed", range(SEEDS))
def test_every_step_restores_to_its_exact_tree(project, seed):
    rng, trees = play(project, seed, 20)
    with Recorder.open(project.root) as recorder:
        for step in rng.sample(sorted(trees), len(trees)):
            assert not recorder.history.restore(step).omitted
            assert project.tree() == trees[step], step


@pytest.mark.parametrize("seed", range(100, 100 + SEEDS))
def test_undo_walks_back_through_every_tree_and_redo_returns(project, seed):
    _, trees = play(project, seed, 15)
    distinct = [
        state for before, state in zip([None, *trees.values()], trees.values(), strict=False) if state != before
    ]
    with Recorder.open(project.root) as recorder:
        for state in reversed(distinct[:-1]):
            recorder.history.undo()
            assert project.tree() == state
        for state in distinct[1:]:
            recorder.history.redo()
            assert project.tree() == state


@pytest.mark.parametrize("seed", range(200, 200 + SEEDS))
def test_undoing_any_step_is_refused_whole_or_reversed_by_redo(project, seed):
    _, trees = play(project, seed, 15)
    latest, undone = project.tree(), 0
    for step in list(trees)[1:]:
        if project.devs("undo", step, status=None).status == 0:
            undone += 1
            project.devs("redo")
        assert project.tree() == latest, step
    assert undone


@pytest.mark.parametrize("seed", range(int(os.environ.get("FOLDING_SEEDS", "1"))))
@pytest.mark.parametrize(
    ("check", "both_ways"),
    [
        (test_every_step_restores_to_its_exact_tree, "alone"),
        (test_undo_walks_back_through_every_tree_and_redo_returns, "resident"),
        (test_undoing_any_step_is_refused_whole_or_reversed_by_redo, "alone"),
    ],
    indirect=["both_ways"],
)
def test_the_same_holds_on_a_disk_that_folds_names(bare, folding_project, monkeypatch, check, seed):
    monkeypatch.setitem(globals(), "NAMES", ["a", "A", "b", "B", "\u00e9", "e\u0301", "\u00c9"])
    folding_project.with_resident = bare.with_resident
    check(folding_project.init(), seed)


@pytest.mark.parametrize("seed", range(300, 300 + SEEDS))
def test_git_apply_takes_the_diff_between_any_two_steps(project, seed, tmp_path):
    def files(state):
        return {name: entry for name, entry in state.items() if entry[1] is not None}

    rng, trees = play(project, seed, 12, plain_modes=True)
    copy, at = tmp_path / "copy", 2
    copy.mkdir()
    for step in rng.sample(sorted(trees), len(trees)):
        if patch := project.devs("diff", at, step).data:
            applied = subprocess.run(["git", "apply"], input=patch, cwd=copy, capture_output=True, check=False)
            assert applied.returncode == 0, applied.stderr
        assert files(tree(copy)) == files(trees[step])
        at = step
