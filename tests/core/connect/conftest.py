import os
import shutil
import subprocess

import pytest

from devs.core.connect import Connections

GIT = shutil.which("git")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """A scratch home, and a PATH on which there is git, but no agent and no devs."""
    folder = tmp_path.resolve() / "home"
    folder.mkdir()
    for name in [
        name for name in os.environ if name.startswith(("GIT_", "XDG_", "CLAUDE", "CODEX", "GEMINI", "CURSOR"))
    ]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "git").symlink_to(GIT)
    return folder


@pytest.fixture
def root(tmp_path):
    folder = tmp_path.resolve() / "project"
    folder.mkdir()
    return folder


@pytest.fixture
def program(tmp_path):
    """A stand-in for devs that prints its arguments, at a path that needs quoting."""
    script = tmp_path / "it's my $venv" / "devs"
    script.parent.mkdir()
    script.write_text('#!/bin/sh\necho "$@"\n')
    script.chmod(0o755)
    return script


@pytest.fixture
def connections(root, program):
    return Connections(str(root), program=str(program))


@pytest.fixture
def git(root):
    def run(*arguments, cwd=root):
        command = [GIT, "-c", "user.name=Test", "-c", "user.email=test@example.com", *arguments]
        return subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=True).stdout

    run("init", "--template=")
    return run


@pytest.fixture
def everything(root, home):
    """Reads all that is in the project and the home folder."""
    return lambda: {
        path: (path.lstat().st_mode, path.read_bytes() if path.is_file() else None)
        for folder in (root, home)
        for path in folder.rglob("*")
    }


@pytest.fixture
def write(root):
    def write(name, content):
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write
