import pytest

from devs.core import Recorder


@pytest.fixture
def recorder(project):
    with Recorder.open(project.root) as opened:
        yield opened


@pytest.fixture
def session(recorder):
    return recorder.session("claude")


@pytest.fixture
def act(project, session):
    """One agent step that runs a shell command, or writes files. It returns the step's number."""

    def step(work):
        with session.tool("Bash", command=work if isinstance(work, str) else "edit") as call:
            project.sh(work) if isinstance(work, str) else project.write(work)
        return call.step

    return step
