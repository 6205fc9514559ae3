import subprocess
import time
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from devs.core import Recorder
from devs.core.base import clock


@pytest.fixture
def days_pass(monkeypatch):
    """Moves this process's record clock on."""
    passed = [0]
    fake = SimpleNamespace(time=lambda: time.time() + passed[0] * 86400, strftime=time.strftime, gmtime=time.gmtime)
    monkeypatch.setattr(clock, "time", fake)

    def move(days):
        passed[0] += days

    return move


@pytest.fixture
def step(project):
    """Records one call that writes these files, or deletes those given as None, and returns its number."""

    def record(files, *, session="session-1", command="work", output=None):
        with Recorder.open(project.root) as recorder:
            live = recorder.session("claude", session)
            with live.tool("Bash", {"command": command}, command=command) as call:
                for name in [name for name, content in files.items() if content is None]:
                    (project / name).unlink()
                project.write({name: content for name, content in files.items() if content is not None})
                call.output = output
        return call.step

    return record


@pytest.fixture
def survivor(home):
    def find():
        (folder,) = (home / ".local/state/devs/survivors").glob("*/*")
        return folder

    return find


@pytest.fixture
def sqlite(project):
    """Runs SQL in the stock program; with `tamper`, after dropping the triggers."""

    def run(script, *, tamper=False):
        if tamper:
            names = run("SELECT name FROM sqlite_master WHERE type = 'trigger'").split()
            script = "".join(f"DROP TRIGGER {name};" for name in names) + script
        return subprocess.run(["sqlite3", project.state, script], capture_output=True, text=True, check=True).stdout

    return run


@pytest.fixture
def reader_open(project):
    """Someone in the middle of a read, which keeps every later commit in the WAL."""

    @contextmanager
    def hold():
        command = ["sqlite3", project.state]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1) as reader:
            reader.stdin.write("BEGIN; SELECT count(*) FROM events;\n")
            assert reader.stdout.readline().strip().isdigit()
            yield

    return hold
