"""A working day: an agent uses git and destroys things beside a running server, through the real hook and resident.

One agent acts at a time, so after each undo the files must be exactly what they were.
"""

import json
import os
import signal
import sqlite3
import subprocess
import time
from contextlib import closing
from itertools import count

from devs.core import DevsError, Recorder, recover
from support import c_client
from support.agent import DEVS
from support.project import tree

DATABASE, LOG, UNIGNORED_LOG = "data/app.db", "server.log", "access.txt"
_NOT_COMPARED = (DATABASE, LOG, UNIGNORED_LOG, "data/moved")  # undo leaves ignored data that a call made
_SPARING = f"-e /data -e /{LOG} -e /{UNIGNORED_LOG} -e /.env"
_FOLDERS = "src .devs"  # a project-wide command that spares the server's files and git's
GIT_COMMANDS = (
    "git add -A src && git commit -qm work --allow-empty",
    "git stash -qu -- src .devs; git stash pop -q",
    "git add -A src && git commit -qm work --allow-empty && git checkout -qB side{n}",
    "git add -A src && git commit -qm work --allow-empty && git checkout -q main",
    "git commit -q --amend --allow-empty -m amended{n}",
    "git gc -q",
)
_SPARE_BRANCH = "git branch spare $(git commit-tree -m spare HEAD^{tree})"  # a commit that nothing else holds
DESTROYERS = {
    "rm": "rm -rf src/part{n}",
    "reset": "git reset -q --hard",
    "clean": f"git clean -fdq {_SPARING}",
    "clean -x": f"git clean -fdxq {_SPARING}",
    "stash": "git stash -qu -- src && git stash drop -q",
    "rename": f"grep -rl word{{n}} {_FOLDERS} | xargs perl -pi -e s/word{{n}}/another_word/g",
    "rewrite": f"find {_FOLDERS} -type f | xargs perl -pi -e s/word{{n}}/ward{{n}}/g",
    "wal": "rm -rf src/part{n}; find .devs -name '*-wal' -delete -o -name '*-shm' -delete",
    "git: branch": "git branch -qD spare && git reflog expire --expire=now --all && git gc -q --prune=now",
    "ignored: rm": "rm -r data/uploads",
    "ignored: overwrite": "for f in data/uploads/*; do echo gone > $f; done",
    "ignored: mv": "rm -rf data/moved; mv data/uploads data/moved",
}


def set_up(root):
    _write_uploads(root)
    (root / "src").mkdir()
    files = {".gitignore": "data/\n*.log\n.env\n", ".env": "KEY=quiet-orange-badger\n", "src/main.txt": "word0\n"}
    for name, text in files.items():
        (root / name).write_text(text)
    with closing(sqlite3.connect(root / DATABASE)) as db:
        db.executescript(
            "PRAGMA journal_mode = WAL; CREATE TABLE visits (number INTEGER PRIMARY KEY);"
            " CREATE TABLE customers (name); INSERT INTO customers VALUES ('one'), ('two'), ('three')"
        )
    script = "git init -qb main; git config user.name T; git config user.email t@example.com; git add -A"
    subprocess.run(["sh", "-ec", f"{script}; git commit -qm start; {_SPARE_BRANCH}"], cwd=root, check=True)


def _write_uploads(root):
    (root / "data/uploads").mkdir(parents=True, exist_ok=True)
    for number in range(4):
        (root / f"data/uploads/{number}.dat").write_text(f"upload {number} at {time.time()}\n" * 50)


def serve(random, root, report):
    """Holds two logs and a database open, and acknowledges each request once it is in all three."""
    db, parent = sqlite3.connect(root / DATABASE, isolation_level=None, timeout=60), os.getppid()
    db.execute("PRAGMA synchronous = OFF")
    with open(root / LOG, "a", buffering=1) as log, open(root / UNIGNORED_LOG, "a", buffering=1) as other:
        for number in count():
            began = time.monotonic()
            db.execute("INSERT INTO visits VALUES (?)", (number,))
            log.write(f"{number}\n")
            other.write(f"{number}\n")
            report("request", number, began, time.monotonic())
            time.sleep(random.choice((0.02, 0.05, 0.1, 1.0)))
            if os.getppid() != parent:
                return


class Agent:
    def __init__(self, random, root, report, with_vault):
        self.random, self.root, self.report, self.with_vault = random, root, report, with_vault

    def round(self):
        if self.random.random() < 0.3:  # the person, between turns
            _write_uploads(self.root)
        self._hook("UserPromptSubmit", prompt=f"see to word{self.random.randrange(4)}, {self.random.getrandbits(32)}")
        for _ in range(self.random.randrange(1, 4)):
            self.random.choices((self.edit, self.git, self.destroy, self.delete_rows), (3, 2, 5, self.with_vault))[0]()
        self._hook("Stop")

    def edit(self):
        path = self.root / f"src/part{self.random.randrange(4)}/{self.random.randrange(3)}.txt"
        text = f"word{self.random.randrange(4)} {self.random.getrandbits(32)}\n"

        def write():
            path.parent.mkdir(exist_ok=True)
            path.write_text(text)

        self._call("Write", {"file_path": str(path), "content": text}, write)

    def git(self):
        self._shell(self.random.choice(GIT_COMMANDS))
        self.report("git command")

    def destroy(self):
        name = self.random.choice([name for name in DESTROYERS if self.with_vault or ":" not in name])
        before = self._files()
        call_id = self._shell(DESTROYERS[name])
        if self._files() != before and (result := self._undo(call_id)):
            after = self._files()
            wrong = sorted(path for path in before.keys() | after.keys() if before.get(path) != after.get(path))
            assert not wrong, f"after undoing `{name}`, these differ: {wrong[:5]}; {result}"
            self.report("undone")
            self.report(f"undone {name.partition(':')[0]}")

    def delete_rows(self):
        """Putting the database back also drops what the server wrote meanwhile, so that needs `force`."""
        self.report("restoring from", time.monotonic())
        call_id = self._call("Bash", {"command": "./migrate"}, lambda: self._sql("DELETE FROM customers"))
        if result := self._undo(call_id, force=True):
            assert len(self._sql("SELECT * FROM customers")) == 3, f"the rows are not back: {result}"
            self.report("undone database")
        else:
            self._sql("INSERT INTO customers VALUES ('one'), ('two'), ('three')")
        self.report("restoring until", time.monotonic())

    def _undo(self, call_id, force=False):
        """None for a step that is marked as a gap, of which nothing is promised."""
        with Recorder.open(self.root) as recorder:
            found = "SELECT id, gap FROM steps JOIN tool_calls ON step_id = id WHERE call_id = ?"
            step, gap = recorder._store.row(found, call_id)
        if gap:
            _write_uploads(self.root)
            return self.report("gap")
        is_begun = self.random.random() < 0.3 and self._undo_and_be_killed(step, force)
        with Recorder.open(self.root) as recorder:
            try:
                return recorder.history.undo(step, force=force)
            except DevsError as error:
                if is_begun and "already" in error.message:
                    return error.message
                raise

    def _undo_and_be_killed(self, step, force):
        if not (pid := os.fork()):
            try:
                with Recorder.open(self.root) as recorder:
                    recorder.history.undo(step, force=force)
            finally:
                os._exit(0)
        time.sleep(self.random.uniform(0, 0.12))
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
        self.report("undo finished by recover" if recover(self.root).finished else "undo killed early or late")
        return True

    def _shell(self, command):
        """Whatever the command did, a `git add -A` before the next hook must not take the recorder."""
        command = command.format(n=self.random.randrange(4))

        def run():
            script = f"{command}; git add -An"
            done = subprocess.run(["sh", "-c", script], cwd=self.root, capture_output=True, text=True, check=False)
            assert "add '.devs" not in done.stdout, f"after `{command}`: {done.stdout}"

        # As a script, which the guard cannot read.
        return self._call("Bash", {"command": "./task" if ".devs" in command else command}, run)

    def _call(self, tool, tool_input, act):
        call = {"tool_name": tool, "tool_input": tool_input, "tool_use_id": f"toolu_{self.random.getrandbits(64):x}"}
        reply = self._hook("PreToolUse", **call)
        if '"deny"' in reply:
            self.report("denied")
        else:
            act()
            self._hook("PostToolUse", **call, tool_response="done")
            self.report("call", call["tool_use_id"])
        return call["tool_use_id"]

    def _hook(self, event, **fields):
        payload = json.dumps({"session_id": "day", "cwd": str(self.root), "hook_event_name": event, **fields})
        environment = os.environ | {"DEVS_WATCH": "1", "DEVS_DEBUG": "1", "CLAUDE_PID": str(os.getpid())}
        command = self.random.choice([[DEVS, "hook", "claude"], c_client.hook_command()])
        done = subprocess.run(
            command, input=payload, cwd=self.root, env=environment, capture_output=True, text=True, check=True
        )
        assert not done.stderr and "recording has stopped" not in done.stdout, done
        return done.stdout

    def _files(self):
        files = {path: found for path, found in tree(self.root).items() if not path.startswith(_NOT_COMPARED)}
        spare = subprocess.run(["git", "log", "spare"], cwd=self.root, capture_output=True, check=False).stdout
        return files | {"the spare branch": spare}

    def _sql(self, query):
        with closing(sqlite3.connect(self.root / DATABASE, isolation_level=None, timeout=60)) as db:
            return db.execute(query).fetchall()


def faults(root, heard):
    """What is wrong at the end of the day, given what was `heard`: each kind of report, with the details of each."""
    requests = heard["request"]
    for name in (LOG, UNIGNORED_LOG):
        if (root / name).read_text().split()[: len(requests)] != [str(number) for number, *_ in requests]:
            yield f"{name} lacks lines that the server wrote"
    with closing(sqlite3.connect(root / DATABASE)) as db:
        if (verdict := db.execute("PRAGMA integrity_check").fetchall()) != [("ok",)]:
            yield f"the server's database is damaged: {verdict}"
        kept = {number for (number,) in db.execute("SELECT number FROM visits")}
    restores = list(zip(heard["restoring from"], [*heard["restoring until"], [float("inf")]], strict=False))
    for number, began, ended in requests:
        if number not in kept and not any(start <= ended and began <= end for (start,), (end,) in restores):
            yield f"the server's row {number} is lost"
    if b"sqlite" in subprocess.check_output(["git", "log", "--all", "--name-only", "--format="], cwd=root):
        yield "the recorder was committed"
    with Recorder.open(root) as recorder:
        yield from (f"verify: {problem}" for problem in recorder.upkeep.verify().problems)
        stored = recorder._store.column("SELECT call_id FROM tool_calls WHERE status = 'ok'")
    if len(set(stored)) != len(stored):
        yield "a call is stored twice"
    yield from (f"{call} was acknowledged, and is missing" for call in {one for (one,) in heard["call"]} - set(stored))
