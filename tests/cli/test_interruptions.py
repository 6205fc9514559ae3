"""Locks, kills and folders that cannot be written."""

import os
import shutil
import signal
import subprocess
import sys

import pytest

from support import DEVS
from support.locks import write_lock

# Kills the process at its 20th rename of a restored file.
KILLED_RESTORE = """
import itertools, os, signal, sys
from devs.cli.app import run
renames = itertools.count(1)
sys.addaudithook(lambda event, _: event == "os.rename" and next(renames) == 20 and os.kill(os.getpid(), signal.SIGKILL))
run(sys.argv[1:])
"""


def test_hooks_spool_under_a_held_lock_and_the_missed_files_are_a_gap(project, agent):
    earlier = agent.write("a", "1")
    with write_lock(project):
        with agent.call("Bash", command="export PASSWORD=hunter2hunter2"):
            project.write({"b": "1"})
        assert project.json("status")["spooled"] == 2
        assert not any(b"hunter2" in file.read_bytes() for file in (project / ".devs/spool").iterdir())
    assert project.sql("SELECT tool, status FROM tool_calls") == [("Write", "ok"), ("Bash", "ok")]
    missed = project.last_step()
    assert project.json("status")["gaps"][0] == missed
    assert "held up" in project.devs("restore", missed, status=1).err
    assert "held up" in project.devs("undo", status=1).err
    assert "b: it changed while" in project.devs("undo", "--since", "2", "--dry-run", status=3).out
    project.devs("undo", project.last_step("gap"))
    assert project.json("undo")["steps"] == [earlier]
    assert project.tree() == {}


@pytest.fixture
def rewritten(bare):
    """A project whose 40 files one step changed, with its trees before and after."""
    project = bare.init({f"d{number % 2}/f{number}": "old" for number in range(40)})
    before = project.tree()
    project.agent().shell("for f in d*/*; do echo new > $f; done; mkdir made; touch made/x")
    return project, before, project.tree()


@pytest.mark.parametrize("command", [["restore", "2"], ["undo"]])
@pytest.mark.parametrize("then", ["rerun", "redo"])
def test_a_killed_write_is_reported_and_can_be_finished_or_reversed(rewritten, command, then):
    project, before, after = rewritten
    killed = subprocess.run([sys.executable, "-c", KILLED_RESTORE, *command], cwd=project.root, check=False)
    assert killed.returncode == -signal.SIGKILL
    assert project.tree() not in (before, after)
    assert "devs recover" in project.devs("status").out
    if then == "rerun":
        project.devs(*command)
        assert project.tree() == before
    project.devs("redo")
    assert project.tree() == after
    assert project.json("status")["unfinished_write"] is None


def test_a_folder_that_is_not_writable_is_reported_exactly(rewritten):
    project, before, after = rewritten
    # Root may write anywhere, unless it gives that up.
    bound = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    if bound and not shutil.which("setpriv"):
        pytest.skip("root cannot be kept out of a folder without setpriv")
    (project / "d1").chmod(0o555)
    partial = subprocess.run([*bound, DEVS, "undo"], cwd=project.root, capture_output=True, text=True, check=False)
    assert partial.returncode == 3
    assert (partial.stdout.count("! d1/"), partial.stdout.count("Permission denied")) == (20, 20)
    assert (project.read("d0/f0"), project.read("d1/f1")) == ("old", "new\n")
    (project / "d1").chmod(0o755)
    project.devs("undo")
    assert project.tree() == before
    project.devs("redo")
    assert project.tree() == after
