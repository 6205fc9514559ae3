"""A scratch project, driven through the real commands."""

import io
import json
import os
import stat
import subprocess
from contextlib import ExitStack, chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

from devs.cli.app import run
from devs.core.base.locate import Location
from devs.core.client import control
from support.agent import DEVS, Agent
from support.resident import DirectAgent, watching

REPOSITORY = Path(__file__).resolve().parents[2]
SHARED_DATA = REPOSITORY.parent / "shared" / "data"  # optional: tests that read it skip without it


class Outcome(NamedTuple):
    status: int
    data: bytes
    err: str

    @property
    def out(self):
        return self.data.decode()

    @property
    def text(self):
        return self.out + self.err


def tree(root):
    """Everything under a folder but .devs and .git, as {path: (mode, bytes)}."""
    root, found = os.fsencode(root), {}
    for folder, folders, files in os.walk(root):
        folders[:] = [name for name in folders if name not in (b".devs", b".git")]
        for name in folders + [name for name in files if name != b".git"]:
            path = os.path.join(folder, name)
            mode = os.lstat(path).st_mode
            data = (
                os.readlink(path)
                if stat.S_ISLNK(mode)
                else Path(os.fsdecode(path)).read_bytes()
                if stat.S_ISREG(mode)
                else None
            )
            found[os.fsdecode(os.path.relpath(path, root))] = (mode, data)
    return found


class Project:
    def __init__(self, root):
        self.root = Path(root)
        self.root.mkdir(parents=True, exist_ok=True)
        self.state = self.root / ".devs" / "state.sqlite"
        self.sound = True  # a test that damages the recorder for good sets this to False
        self.with_resident = False  # whether `init` starts one, through which agents then record
        self._running = ExitStack()

    def __truediv__(self, path):
        return self.root / path

    def init(self, files=None):
        self.write(files or {})
        self.devs("init", "--no-hooks")
        if self.with_resident:
            self._running.enter_context(watching(self.root))
        return self

    def write(self, files):
        for name, content in files.items():
            path = self.root / os.fsdecode(name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)

    def read(self, name):
        return (self.root / name).read_bytes().decode()

    def tree(self):
        return tree(self.root)

    def sh(self, script, check=True):
        return subprocess.run(["sh", "-c", script], cwd=self.root, capture_output=True, text=True, check=check).stdout

    def git(self, *arguments):
        command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "init.defaultBranch=main"]
        return subprocess.run([*command, *arguments], cwd=self.root, capture_output=True, check=True).stdout.decode()

    def commit(self, message="work"):
        if not (self.root / ".git").exists():
            self.git("init", "-q")
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)

    def devs(self, *arguments, status=0, cwd=None):
        """Run a command line in this process, which saves starting Python. `status=None` takes any exit status."""
        out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
        with chdir(cwd or self.root), redirect_stdout(out), redirect_stderr(err):
            code = run([str(argument) for argument in arguments])
        return _checked(Outcome(code, out.buffer.getvalue(), err.buffer.getvalue().decode()), status)

    def spawn(self, *arguments, status=0, **options):
        """The same, as a process of its own."""
        options.setdefault("cwd", self.root)
        done = subprocess.run([DEVS, *map(str, arguments)], capture_output=True, check=False, **options)
        return _checked(Outcome(done.returncode, done.stdout, done.stderr.decode()), status)

    def json(self, *arguments, status=0):
        cut = arguments.index("--") if "--" in arguments else len(arguments)
        return json.loads(self.devs(*arguments[:cut], "--json", *arguments[cut:], status=status).out)

    def sql(self, query):
        return [tuple(row.values()) for row in self.json("sql", query)]

    def last_step(self, kind="tool"):
        return self.sql(f"SELECT max(id) FROM steps WHERE kind = '{kind}'")[0][0]

    def agent(self, session="session-1"):
        return (DirectAgent if self.with_resident else Agent)(self, session)

    def finish(self):
        self._running.close()
        control.stop(Location(str(self.root)))  # one that a hook started
        if self.sound and self.state.exists():
            self.devs("verify")


def _checked(outcome, status):
    report = f"exit {outcome.status}\n{outcome.data[:4000].decode(errors='replace')}\n{outcome.err}"
    assert "unexpected " not in outcome.err and "Traceback" not in outcome.err, report
    assert status in (None, outcome.status), report
    return outcome
