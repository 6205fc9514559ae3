import os
import subprocess

import pytest

from support import Project
from support.folding_disk import folding_disk


@pytest.fixture(scope="module")
def disk_that_folds(tmp_path_factory):
    with folding_disk(tmp_path_factory.mktemp("folding").resolve()) as folder:
        yield folder or pytest.skip("needs FUSE: libfuse2, fusepy and /dev/fuse")


@pytest.fixture
def folding_project(disk_that_folds, monkeypatch):
    """Like `bare`, on a disk like a Mac's and with a Mac's watcher."""
    monkeypatch.setenv("DEVS_WATCHER", "watchfiles")
    project = Project(disk_that_folds / os.urandom(4).hex() / "Project")
    yield project
    project.finish()


@pytest.fixture
def repo(tmp_path):
    folder = tmp_path.resolve() / "repo"
    folder.mkdir()
    return folder


@pytest.fixture
def git_home(tmp_path, monkeypatch):
    folder = tmp_path.resolve() / "git-home"
    folder.mkdir()
    for name in [name for name in os.environ if name.startswith(("GIT_", "XDG_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    return folder


@pytest.fixture
def git(repo, git_home):
    """Runs real git in `repo`, with a scratch home, and returns its output."""

    def run(*arguments, cwd=repo, input=None, check=True):
        settings = ["user.name=Test", "user.email=test@example.com", "init.defaultBranch=main", "gc.auto=0"]
        command = ["git", *(part for setting in settings for part in ("-c", setting)), *arguments]
        result = subprocess.run(command, cwd=cwd, input=input, capture_output=True)
        if result.returncode and not check:
            return None
        assert result.returncode == 0, result.stderr
        return result.stdout

    return run
