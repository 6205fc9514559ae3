"""What a tool call costs an agent, through the hook lines that `connect` wrote, with the resident running.

scripts/bench steps [200] [6000] [78000] [crowd]
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from random import Random

from benchmarks.harness import DEVS, copy_tree, linux_tree, report, run, scratch, side_by_side, timed
from benchmarks.recording import HiddenGit, resident
from devs.core import Recorder

_TARGETS = {200: 1, 6000: 3.5, 78000: 25}  # times as fast as the commit
_GIT = ("git", "-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0")


class ClaudeCode:
    """Runs each hook of its settings through `sh -c`, and waits for those that are not `async`."""

    def __init__(self, tree: Path, edited: Path, *, uses_client: bool = True) -> None:
        self.tree, self.edited, self.session, self.edits = tree, edited, os.urandom(8).hex(), 0
        self._handlers = json.loads((tree / ".claude/settings.local.json").read_text())["hooks"]
        self._uses_client, self._numbers = uses_client, count()
        self._unawaited: list[subprocess.Popen[bytes]] = []
        self._hook("UserPromptSubmit", prompt="Make the change.")

    def shell(self) -> float:
        command = {"command": f"sed -i 's/old/new_{next(self._numbers)}/' {self.edited.relative_to(self.tree)}"}
        return self._call("Bash", command, {"stdout": "", "stderr": ""})

    def edit(self) -> float:
        change = {"file_path": str(self.edited), "old_string": "old", "new_string": f"new_{next(self._numbers)}"}
        return self._call("Edit", change, {"filePath": str(self.edited)})

    def read(self) -> float:
        query = {"pattern": f"name_{next(self._numbers)}", "path": str(self.tree)}
        return self._call("Grep", query, {"content": "src/module.c:12: a line that matched\n" * 10})

    def _call(self, tool: str, input: dict[str, str], response: dict[str, str]) -> float:
        """Returns the seconds for which the agent waited."""
        call = {"tool_name": tool, "tool_input": input, "tool_use_id": os.urandom(8).hex()}
        waited = timed(lambda: self._hook("PreToolUse", **call))
        if tool != "Grep":
            self.edits += 1
            with self.edited.open("a") as file:
                file.write(f"/* edit {self.edits} */\n")
        waited += timed(lambda: self._hook("PostToolUse", **call, tool_response=response))
        waited += timed(lambda: self._hook("PostToolBatch", tool_calls=[call | {"tool_response": "done"}]))
        while self._unawaited:  # the model is thinking by now
            self._unawaited.pop().wait()
        return waited

    def _hook(self, event: str, **fields: object) -> None:
        payload = {"session_id": self.session, "cwd": str(self.tree), "hook_event_name": event, **fields}
        handler = self._handlers[event][0]["hooks"][0]
        line = handler["command"]
        if not self._uses_client and "devs-hook" in line:
            line = line.partition(" || ")[2]
        process = _start_shell(line, self.tree, json.dumps(payload).encode())
        if handler.get("async"):
            self._unawaited.append(process)
        else:
            assert process.wait() == 0


def _start_shell(line: str, folder: Path, input: bytes = b"") -> subprocess.Popen[bytes]:
    process = subprocess.Popen(["sh", "-c", line], cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
    with process.stdin as pipe:
        pipe.write(input)
    return process


@contextmanager
def connected(tree: Path, files: int) -> Iterator[list[Path]]:
    """A git repository with a recorder, a resident and Claude Code's hooks. Yields some sources to edit."""
    if files == 200:
        for source in sorted((linux_tree() / "kernel").rglob("*.c"))[:files]:
            (copy := tree / source.relative_to(linux_tree())).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, copy)
    else:
        copy_tree(tree, large=files > 6000)
    for words in (("init", "-q"), ("add", "-A"), ("commit", "-qm", "start")):
        run(*_GIT, *words, cwd=tree)
    run(DEVS, "init", "--no-hooks", cwd=tree)
    run(DEVS, "connect", "claude", cwd=tree)
    sources = sorted(path for path in tree.glob("*/*.c") if 20_000 < path.stat().st_size < 60_000)
    os.sync()
    time.sleep(2)  # a file that is younger than this is read again by every scan, by git too
    with resident(tree):
        yield sources


def check_recorded(agent: ClaudeCode) -> None:
    """A hook exits 0 whatever happens, so a quick failure would otherwise pass for speed."""
    query = (
        "SELECT count(*), sum(c.status != 'ok') FROM tool_calls c JOIN sessions s ON s.id = c.session_id"
        f" WHERE s.external_id = '{agent.session}' AND c.tool != 'Grep'"
    )
    with Recorder.open(agent.tree) as recorder:
        assert tuple(recorder.sql(query).rows[0]) == (agent.edits, 0)
        newest = recorder.timeline.log(limit=1, path=str(agent.edited))[0]
        assert recorder.timeline.read(newest.id, str(agent.edited)) == agent.edited.read_bytes()


def _medians(*contenders, rounds: int) -> list[float]:
    """As `side_by_side`, for contenders that time themselves."""
    times = [[work() for work in contenders] for _ in range(rounds + 3)][3:]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def steps(folder: Path, files: int) -> None:
    with connected(tree := folder / "tree", files) as sources:
        git, agent, label = HiddenGit(tree), ClaudeCode(tree, sources[0]), f"{files:,} files"
        slow = ClaudeCode(tree, sources[1], uses_client=False)
        git.commit()
        os.sync()
        rounds = 15 if files > 6000 else 41
        # Each commit is of the one edit that the agent has just made.
        for name, call, target in (
            ("a shell call", agent.shell, 1 / _TARGETS[files]),
            ("an edit call", agent.edit, 1 / _TARGETS[files]),
            ("a shell call, Python client", slow.shell, None),
        ):
            report(
                f"{label}: {name} / commit", *_medians(call, lambda: timed(git.commit), rounds=rounds), at_most=target
            )
        read, shell = _medians(agent.read, lambda: timed(lambda: _start_shell("true", tree).wait()), rounds=101)
        report(f"{label}: a read-only call / sh -c true", read, shell, at_most=4)
        report(f"{label}: a read-only call / sh -c true for each of its 3 hooks", read, 3 * shell)
        check_recorded(agent)
        check_recorded(slow)


def crowd(folder: Path) -> None:
    """Eight agents in one project, each with half reads and half edits."""
    with connected(tree := folder / "tree", 6000) as sources, ThreadPoolExecutor(8) as pool:
        git, agents = HiddenGit(tree), [ClaudeCode(tree, source) for source in sources[:8]]
        git.commit()
        (commit,) = side_by_side(git.commit, rounds=11)
        for pause, rounds in ((0.0, 40), (0.2, 20)):

            def work(agent: ClaudeCode, pause: float = pause, rounds: int = rounds) -> list[float]:
                chance, times = Random(agent.edited.name), []
                for call in (agent.read, agent.shell, agent.read, agent.edit) * rounds:
                    time.sleep(chance.uniform(0, 2 * pause))
                    times.append(call())
                return times

            percentiles = statistics.quantiles([one for some in pool.map(work, agents) for one in some], n=100)
            for which in (50, 99):
                report(
                    f"8 agents, {pause} s between calls: {which}th percentile / commit", percentiles[which - 1], commit
                )
        for agent in agents:
            check_recorded(agent)


if __name__ == "__main__":
    parts = [*map(str, _TARGETS), "crowd"]
    if not set(sys.argv[1:]) <= set(parts):
        sys.exit(__doc__)
    for part in sys.argv[1:] or parts:
        with scratch() as root:
            crowd(root) if part == "crowd" else steps(root, int(part))
