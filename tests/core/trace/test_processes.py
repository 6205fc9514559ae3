"""The command lives as it would without tracing, whatever becomes of the processes around it."""

import os
import pty
import re
import select
import signal
import subprocess
import threading
import time

import pytest

from devs.core.trace import journal
from support.project import DEVS

GAPS = "SELECT count(*) FROM steps WHERE kind = 'gap'"


def start(project, script, outside):
    return subprocess.Popen(
        [DEVS, "run", "--trace", "--", "sh", "-ec", script],
        cwd=project.root,
        env={**os.environ, "OUT": str(outside)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )


def wait_for(path):
    deadline = time.monotonic() + 60
    while not path.exists():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_the_exit_status_is_passed_on(project, traced):
    traced("exit 7", status=7)
    traced("kill -9 $$", status=137)
    assert "cannot run" in project.spawn("run", "--trace", "--", "./missing", status=127).err


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_reaches_the_command(project, outside, number):
    with start(project, f"trap 'exit 9' {number.value}; sleep 0.2; echo; while :; do sleep 0.05; done", outside) as run:
        run.stdout.readline()
        run.send_signal(number)
    assert run.returncode == 9


def test_when_the_supervisor_is_killed_the_command_goes_on_and_a_gap_is_recorded(project, traced, outside):
    said = traced('rm "$OUT/a"; kill -9 $PPID; for n in 1 2 3; do echo $n >>after; done; exit 5', status=5).err
    assert (project.read("after"), project.sql(GAPS), "untraced" in said) == ("1\n2\n3\n", [(1,)], True)
    project.devs("undo", status=None)
    assert (outside / "a").read_text() == "a\n" * 1000


def test_when_devs_run_is_killed_the_command_goes_on_and_a_gap_is_recorded(project, outside):
    with start(project, 'rm "$OUT/a"; echo; read -r _; echo done >after; echo', outside) as run:
        run.stdout.readline()
        run.kill()
        run.wait()
        assert run.communicate(b"\n")[0] == b"\n"
    project.devs("snapshot")
    assert (project.read("after"), project.sql(GAPS)) == ("done\n", [(1,)])
    assert project.sql("SELECT change FROM side_effects WHERE restorable") == [("deleted",)]


def test_a_child_that_outlives_the_command_can_still_write(project, traced, outside):
    traced('(until [ -e "$OUT/go" ]; do sleep 0.05; done; rm "$OUT/a"; echo >"$OUT/done") >/dev/null 2>&1 &')
    (outside / "go").touch()
    wait_for(outside / "done")
    assert project.sql(GAPS) == [(0,)]


def test_a_supervisor_that_hangs_up_is_not_taken_for_dead(tmp_path):
    """Or the scan would remove the folder in which it is still saving."""
    trace = journal.Trace(bytes(tmp_path))
    with trace.listen() as server:
        threading.Thread(target=lambda: server.accept()[0].close()).start()
        assert trace.ask(b"cut", 5) is None
    assert trace.ask(b"cut", 5) is False


def test_where_it_cannot_trace_it_says_so_and_runs_nothing(project, traced):
    said = traced(f"{DEVS} run --trace -- touch ran", status=1).err
    assert ("already traced" in said, (project / "ran").exists()) == (True, False)


def test_the_command_has_the_terminal_and_can_be_suspended_and_interrupted(project):
    pid, terminal = pty.fork()
    if not pid:
        os.chdir(project.root)
        os.execv("/bin/bash", ["bash", "--norc", "--noprofile", "--noediting", "-i"])

    def typing(keys, expected):
        os.write(terminal, keys.encode())
        seen = ""
        while not re.search(expected, seen):
            assert select.select([terminal], [], [], 60)[0], seen
            seen += os.read(terminal, 4096).decode()

    try:
        script = "test -t 0 && echo $((6*7)); while read -r word; do echo $word >f; echo got-$(cat f); done"
        typing(f"{DEVS} run --trace -- sh -c '{script}'\n", r"42\s")
        typing("\x1a", "Stopped")
        time.sleep(1)  # a person takes longer to type than the command takes to stop reading
        typing("fg\n", "while read")
        typing("this\n", "got-this")
        typing("\x03", r"[$#] $")
        typing("echo status-$?\n", "status-130")
    finally:
        os.close(terminal)
        os.waitpid(pid, 0)
