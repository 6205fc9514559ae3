"""Every test runs in a scratch home, with no variable of an agent or of the user's own set-up."""

import os

import pytest

from devs.core.base.locate import find_project
from support import Project

_INHERITED = ("DEVS_", "XDG_", "GIT_", "CLAUDE", "CODEX", "GEMINI", "CURSOR", "ANTHROPIC", "OPENAI", "NO_COLOR", "FZF_")
_INHERITED += ("OPENCODE", "KILO", "COPILOT", "QWEN", "PI_", "CLINE", "FACTORY")


@pytest.fixture(scope="session", autouse=True)
def no_project_above_the_scratch_folders(tmp_path_factory):
    """Otherwise `devs init` would walk up to it, and the tests would record and undo real files."""
    if found := find_project(str(tmp_path_factory.getbasetemp())):
        pytest.exit(f"the temporary folder lies inside the project {found.root}: set TMPDIR to one that does not")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    for name in list(os.environ):
        if name.startswith(_INHERITED):
            monkeypatch.delenv(name)
    scratch = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(scratch))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("DEVS_WATCH", "0")
    monkeypatch.chdir(scratch)
    return scratch


@pytest.fixture
def bare(tmp_path):
    """An empty project folder in which `devs init` has not run. If a test makes a recorder, it must stay sound."""
    project = Project(tmp_path.resolve() / "project")
    yield project
    project.finish()


@pytest.fixture(params=["alone", "resident"])
def both_ways(request, bare):
    """Run a test without a resident recorder, and again with one. It must come before `project`."""
    bare.with_resident = request.param == "resident"


@pytest.fixture
def project(bare):
    """An empty project with a recorder."""
    bare.init()
    return bare


@pytest.fixture
def agent(project):
    return project.agent()
