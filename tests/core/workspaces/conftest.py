from hashlib import sha256

import pytest

from devs.core import Recorder
from support import Project

TEN = "".join(f"line {number}\n" for number in range(1, 11))


@pytest.fixture
def main(bare):
    """A recorded project that is not a git repository."""
    return bare.init({"f": TEN, "src/a": "a\n"})


@pytest.fixture
def repository(bare):
    """The same, committed to git before recording began."""
    bare.write({"f": TEN, "src/a": "a\n"})
    bare.commit("start")
    return bare.init()


@pytest.fixture
def create():
    def create(parent, name="try", *options, at=None):
        root = at or parent.root.parent / name
        parent.devs("workspace", "create", name, root, *options)
        return Project(root)

    return create


@pytest.fixture
def worktree():
    def worktree(parent, name="tree", *start, at=None):
        root = at or parent.root.parent / name
        parent.git("worktree", "add", "-q", "-B", name, str(root), *start)
        return Project(root)

    return worktree


@pytest.fixture
def edit():
    def edit(workspace, number, text):
        lines = workspace.read("f").splitlines(keepends=True)
        lines[number - 1] = f"{text}\n"
        workspace.write({"f": "".join(lines)})

    return edit


@pytest.fixture
def step():
    """Run a command as one recorded step, and return its number."""

    def step(workspace, script):
        workspace.devs("run", "--", "sh", "-c", script)
        return workspace.last_step()

    return step


@pytest.fixture
def prune():
    """Lose one version, which leaves the recorder unsound."""

    def prune(project, text):
        project.sound = False
        with Recorder.open(project.root) as recorder:
            recorder._store.db.execute("DELETE FROM contents WHERE sha256 = ?", (sha256(text.encode()).digest(),))
            assert recorder._store.db.changes() == 1

    return prune
