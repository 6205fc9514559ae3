"""Choosing which git a test and the product find on the PATH: one that knows reftable, or none."""

import os
import shutil
import subprocess
from functools import cache
from pathlib import Path

import pytest

# Read at import, since each test starts without the DEVS_ variables.
_CANDIDATES = (os.environ.get("DEVS_TEST_GIT"), shutil.which("git"), Path(__file__).parents[2] / ".venv/git/bin/git")
FORMATS = {"files": (), "sha256": ("--object-format=sha256",), "reftable": ("--ref-format=reftable",)}


@cache
def _new_git():
    for program in _CANDIDATES:
        if program and os.path.exists(program):
            version = subprocess.run([program, "version"], capture_output=True, text=True, check=True).stdout.split()[2]
            if tuple(map(int, version.split(".")[:2])) >= (2, 45):
                return program
    return None


def use_new_git(monkeypatch):
    if _new_git() is None:
        pytest.skip("needs git 2.45 or later, on the PATH or named by DEVS_TEST_GIT")
    monkeypatch.setenv("PATH", os.path.dirname(_new_git()), prepend=os.pathsep)


def init_repository(project, monkeypatch, kind="files"):
    if kind == "reftable":
        use_new_git(monkeypatch)
    project.git("init", "-q", *FORMATS[kind])
    project.git("config", "user.name", "Test")
    project.git("config", "user.email", "test@example.com")


def hide_git(monkeypatch, folder):
    """Leave on the PATH only what a simple shell command needs."""
    folder.mkdir()
    for name in ("sh", "bash", "rm", "mkdir", "ps"):
        if program := shutil.which(name):
            (folder / name).symlink_to(program)
    monkeypatch.setenv("PATH", str(folder))


def count_git_runs(monkeypatch, folder):
    """Returns a function that gives the arguments of each run of git since it was last called."""
    folder.mkdir()
    log = folder / "runs"
    log.touch()
    (folder / "git").write_text(f'#!/bin/sh\necho "$*" >>"{log}"\nexec "{shutil.which("git")}" "$@"\n')
    (folder / "git").chmod(0o755)
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)

    def runs():
        found = log.read_text().splitlines()
        log.write_text("")
        return found

    return runs
