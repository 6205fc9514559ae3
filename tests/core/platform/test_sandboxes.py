"""An agent's Linux sandbox numbers processes afresh, and hides those outside it."""

import shutil
import subprocess
import sys

import pytest

from devs.core.platform import processes
from support import DEVS

SANDBOX = ["unshare", "--user", "--map-root-user", "--pid", "--fork", "--kill-child", "--mount-proc"]


@pytest.fixture(autouse=True)
def can_sandbox():
    if not shutil.which("unshare") or subprocess.run([*SANDBOX, "true"], capture_output=True).returncode:
        pytest.skip("needs a pid namespace")


def test_a_command_in_the_sandbox_does_not_take_its_agent_for_crashed(project, agent):
    project.devs("plan", "new", "Ship", "--task", "one", "--task", "two")
    project.devs("plan", "start")
    with agent.call(command="devs plan done"):
        subprocess.run([*SANDBOX, DEVS, "plan", "done"], cwd=project.root, check=True, capture_output=True)
        assert project.sql("SELECT status FROM sessions WHERE agent = 'claude'") == [("active",)]


def test_a_process_that_gave_its_number_from_inside_is_alive_until_it_ends():
    code = "import os; from devs.core.platform import processes as p; print(*p.identify(os.getpid())); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*SANDBOX, sys.executable, "-uc", code], **pipes) as inside:
        process = tuple(map(int, inside.stdout.readline().split()))
        assert processes.is_alive(*process)
        inside.communicate("\n")
    assert processes.is_alive(*process) is False
