"""What recording costs, beside a commit to a hidden git repository and beside starting Python.

These are single hooks of the Python client. `steps` has what a whole call costs an agent.

scripts/bench recording [small] [large] [contents] [api] [locked] [history]
With no names, all but the slow `history`. `history=N` writes N events instead of 1,000,000.
"""

import json
import os
import random
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path

import apsw

from benchmarks.harness import DEVS, add_history, bare_python, copy_tree, report, run, scratch, side_by_side, timed
from devs.core import STATE_FILE_PATH, Recorder, Resident

MB = 1 << 20


class HiddenGit:
    """The baseline: `git add -A && git commit` on a separate git directory."""

    def __init__(self, tree: Path) -> None:
        self.tree, self.folder = tree, tree.with_name(tree.name + ".git")
        run("git", "init", "-q", "--bare", self.folder)
        settings = {"core.bare": "false", "core.untrackedCache": "true", "gc.auto": "0", "maintenance.auto": "false"}
        for name, value in (settings | {"user.name": "Bench", "user.email": "bench@example.com"}).items():
            self._git("config", name, value)
        (self.folder / "info" / "exclude").write_text(".devs\n")

    def commit(self) -> None:
        self._git("add", "-A")
        self._git("commit", "-q", "--allow-empty", "-m", "step")

    def loose_bytes(self) -> int:
        return sum(path.stat().st_size for path in (self.folder / "objects").glob("??/*"))

    def _git(self, *arguments: str) -> None:
        run("git", f"--git-dir={self.folder}", f"--work-tree={self.tree}", *arguments, cwd=self.tree)


class Agent:
    """Shell calls that each edit one file, as Claude Code reports them."""

    def __init__(self, tree: Path, edited: Path) -> None:
        self.tree, self.edited, self._numbers = tree, edited, count()

    def edit(self) -> None:
        with self.edited.open("a") as file:
            file.write(f"/* edit {next(self._numbers)} */\n")

    def start(self) -> None:
        self._call = os.urandom(8).hex()
        self._hook("PreToolUse")

    def end(self) -> None:
        self.edit()
        self._hook("PostToolUse", tool_response={"stdout": "done\n", "stderr": ""})

    def step(self) -> None:
        self.start()
        self.end()

    def _hook(self, event: str, **fields: object) -> None:
        payload = {"session_id": "bench", "cwd": str(self.tree), "hook_event_name": event, "tool_name": "Bash"}
        payload |= {"tool_use_id": self._call, "tool_input": {"command": f"./edit {self.edited.name}"}, **fields}
        run(DEVS, "hook", "claude", cwd=self.tree, input=json.dumps(payload).encode())


@contextmanager
def resident(tree: Path) -> Iterator[int]:
    with subprocess.Popen([DEVS, "watch"], cwd=tree, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        process.stdout.readline()
        try:
            yield process.pid
        finally:
            Resident(tree).stop()


def peak_memory(*command: object, cwd: Path) -> float:
    """In MB. Measured from a small process, since a child's figure starts at its parent's."""
    script = "import os, sys; print(os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)[2].ru_maxrss)"
    printed = subprocess.check_output([sys.executable, "-c", script, *map(str, command)], cwd=cwd)
    return int(printed.split()[-1]) / (MB if sys.platform == "darwin" else 1024)


def check_recorded(tree: Path, agent: Agent) -> None:
    """A hook exits 0 whatever happens, so a quick failure would otherwise pass for speed."""
    query = (
        "SELECT count(*), count(f.path) FROM tool_calls c LEFT JOIN file_changes f ON f.step_id = c.step_id"
        " AND f.certain WHERE c.status = 'ok' AND c.session_id = (SELECT id FROM sessions WHERE external_id = 'bench')"
    )
    with Recorder.open(tree) as recorder:
        calls, changes = recorder.sql(query).rows[0]
    assert calls == changes > 0, f"{calls} calls recorded {changes} edits of {agent.edited}"


def hooks_with_resident(label: str, agent: Agent) -> None:
    before, after, python = side_by_side(agent.start, agent.end, bare_python, rounds=41)
    report(f"{label}: hook before a call, with the resident / python", before, python, at_most=1.7)
    report(f"{label}: hook after an edit, with the resident / python", after, python, at_most=1.7)


def tree_of_files(folder: Path, *, large: bool) -> None:
    label = "78,000 files" if large else "6,000 files"
    tree = copy_tree(folder / ("large" if large else "small"), large=large)
    git, agent = HiddenGit(tree), Agent(tree, tree / ("kernel/fork.c" if large else "perf/builtin-top.c"))
    os.sync()
    began = time.perf_counter()
    memory = peak_memory(DEVS, "init", "--no-hooks", cwd=tree)
    first = time.perf_counter() - began
    os.sync()
    report(f"{label}: first snapshot / first commit", first, timed(git.commit), at_most=1 / 2.5)
    report(f"{label}: first snapshot's memory / limit", memory, 300, at_most=1, unit="MB")
    os.sync()

    # Each commit is of the edit that the agent has just made.
    before, after, baseline = side_by_side(agent.start, agent.end, git.commit, rounds=7 if large else 15)
    report(f"{label}: hook before a call, alone / commit", before, baseline, at_most=1.5 if large else 2)
    report(f"{label}: hook after an edit, alone / commit", after, baseline, at_most=1.5 if large else 2)
    with resident(tree) as pid:
        hooks_with_resident(label, agent)
        if sys.platform == "linux":
            peak = int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024
            report(f"{label}: resident's peak memory / limit", peak, 150, at_most=1, unit="MB")
            report(f"{label}: idle resident's processor time / time", idle_seconds(pid, 10), 10, at_most=0.001)
    check_recorded(tree, agent)


def idle_seconds(pid: int, seconds: float) -> float:
    def used() -> float:
        return sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9

    time.sleep(6)  # it tidies up after the last hook
    before = used()
    time.sleep(seconds)
    return used() - before


def contents(folder: Path) -> None:
    chance = random.Random(1)
    (tree := folder / "one-large-file").mkdir()
    (tree / "data.bin").write_bytes(chance.randbytes(100 * 10**6))
    memory = peak_memory(DEVS, "init", "--no-hooks", cwd=tree)
    report("a 100 MB file: first snapshot's memory / limit", memory, 300, at_most=1, unit="MB")

    (tree := folder / "edits").mkdir()
    source = b"".join(path.read_bytes() for path in sorted(Path(json.__file__).parents[1].glob("*.py"))[:40])
    lines = source[:200_000].splitlines(keepends=True)
    (tree / "module.py").write_bytes(b"".join(lines))
    git = HiddenGit(tree)
    git.commit()
    Recorder.init(tree)
    sizes = (tree / STATE_FILE_PATH).stat().st_size, git.loose_bytes()
    with Recorder.open(tree) as recorder, recorder.session("bench") as session:
        for number in range(200):
            with session.tool("Edit", {"file_path": "module.py"}, effect="edit", paths=["module.py"]):
                lines[chance.randrange(len(lines))] = b"    value = compute(%d)\n" % number
                (tree / "module.py").write_bytes(b"".join(lines))
            git.commit()
    ours, theirs = (tree / STATE_FILE_PATH).stat().st_size - sizes[0], git.loose_bytes() - sizes[1]
    report("200 edits of a 200 KB file: growth / loose objects", ours / 1024, theirs / 1024, at_most=0.1, unit="KB")


def api(folder: Path) -> None:
    (tree := folder / "api").mkdir()
    Recorder.init(tree)
    bare = apsw.Connection(str(folder / "bare.sqlite"))
    bare.execute("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL").fetchall()
    bare.execute("CREATE TABLE events (id INTEGER PRIMARY KEY, body TEXT)")
    texts = [
        f"The failure is in module {number}, where the list is read before it is filled." for number in range(2000)
    ]

    def insert() -> None:
        for text in texts:
            bare.execute("INSERT INTO events (body) VALUES (?)", (text,))

    with Recorder.open(tree) as recorder, recorder.session("bench") as session:
        ours, theirs = side_by_side(lambda: list(map(session.reply, texts)), insert, rounds=7)
    bare.close()
    report("2,000 events through the API / bare inserts", ours, theirs, at_most=5)


def locked(folder: Path) -> None:
    (tree := folder / "locked").mkdir()
    Recorder.init(tree)

    def slowest_of_many_hooks() -> float:
        with closing(apsw.Connection(str(tree / STATE_FILE_PATH))) as db, ThreadPoolExecutor(16) as pool:
            db.set_busy_timeout(10_000)
            db.execute("BEGIN IMMEDIATE")
            return max(pool.map(timed, [Agent(tree, tree / "file").start for _ in range(16)]))

    report("a locked database: slowest of 16 hooks, alone / limit", slowest_of_many_hooks(), 3, at_most=1)
    with resident(tree):
        report("a locked database: slowest of 16 hooks, resident / limit", slowest_of_many_hooks(), 3, at_most=1)
    with Recorder.open(tree) as recorder:
        recorder.catch_up()
        assert recorder.sql("SELECT count(*) FROM tool_calls").rows[0][0] == 32


def history(folder: Path, events: int = 1_000_000) -> None:
    label = f"{events:,} events"
    tree = copy_tree(folder / "history", large=False)
    Recorder.init(tree)
    add_history(tree, events)
    os.sync()
    agent = Agent(tree, tree / "perf/builtin-top.c")
    with resident(tree):
        hooks_with_resident(label, agent)
    check_recorded(tree, agent)
    with Recorder.open(tree) as recorder:
        last = recorder.timeline.log(limit=1, kind="tool")[0].id
    commands = (("log",), ("show", last), ("status",))
    *times, python = side_by_side(*(lambda c=c: run(DEVS, *c, cwd=tree) for c in commands), bare_python, rounds=9)
    for command, seconds in zip(commands, times, strict=True):
        report(f"{label}: devs {command[0]} / python", seconds, python, at_most=20)


PARTS = {
    "small": lambda folder: tree_of_files(folder, large=False),
    "large": lambda folder: tree_of_files(folder, large=True),
    "contents": contents,
    "api": api,
    "locked": locked,
    "history": history,
}

if __name__ == "__main__":
    chosen = sys.argv[1:] or [name for name in PARTS if name != "history"]
    if not all(word in PARTS or re.fullmatch(r"history=\d+", word) for word in chosen):
        sys.exit(__doc__)
    for name, *size in (word.split("=") for word in chosen):
        with scratch() as folder:
            PARTS[name](folder, *map(int, size))
