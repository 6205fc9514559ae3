"""`verify` and `gc` at ten times the history, and what the survivor costs a hook and a commit.

Usage: scripts/bench upkeep [STEPS], the steps of the shorter history.
"""

import json
import os
import sys
from hashlib import sha256
from pathlib import Path
from unittest import mock

from benchmarks.harness import DEVS, measured, report, run, scratch, side_by_side
from devs.core import Recorder
from devs.core.base import clock
from devs.core.store import contents, log
from devs.core.store.events import files as file_events
from devs.core.store.events import work as work_events
from devs.core.store.rows import Change, Version

FILES = 200


def make_history(root: Path, steps: int) -> None:
    """A month ago, each step changed a line in one of the files."""
    root.mkdir()
    with mock.patch.object(clock, "now", lambda: clock.ago(30 * 86400)):
        Recorder.init(root)
        with Recorder.open(root) as recorder, recorder._store.transaction():
            store, versions = recorder._store, {}
            writer = contents.Writer(store)
            for number in range(steps):
                path = b"file-%d.py" % (number % FILES)
                data = b"step = %d\n" % number + b"".join(b"%s_%d = 0\n" % (path, line) for line in range(100))
                old, new = versions.get(path), Version(sha256(data).digest(), 0o100644, len(data))
                writer.put(data, old and old.sha256)
                writer.flush()
                change, versions[path] = Change(path, "modified" if old else "added", old, new), new
                log.append(store, file_events.outside("Someone"), step=log.NEW_STEP, changes=[change])


def measure(root: Path, command: str) -> tuple[float, float]:
    result, seconds, peak = measured(command, "--json", cwd=root)
    assert json.loads(result)["ok" if command == "verify" else "versions"]
    return seconds, peak


def growth(folder: Path, steps: int) -> None:
    short, long = folder / "short", folder / "long"
    make_history(short, steps)
    make_history(long, steps * 10)
    for command in ("verify", "gc"):
        (seconds, memory), (base_seconds, base_memory) = measure(long, command), measure(short, command)
        report(f"{command}: {steps * 10:,} steps / {steps:,}", seconds, base_seconds, at_most=12)
        report(f"{command}: peak memory, likewise", memory, base_memory, at_most=1.5, unit="KB")


def survivor_costs(folder: Path) -> None:
    (root := folder / "empty").mkdir()
    payload = json.dumps({"session_id": "s", "cwd": str(root), "hook_event_name": "Stop"}).encode()

    def hook(disabled: str) -> None:
        with mock.patch.dict(os.environ, DEVS_DISABLE=disabled):
            run(DEVS, "hook", "claude", cwd=root, input=payload)

    report("a hook with no recorder / a disabled hook", *side_by_side(lambda: hook("0"), lambda: hook("1")))

    Recorder.init(root)
    with Recorder.open(root) as kept, Recorder.open(root) as unkept:
        unkept._store._survivor = None

        def commits(recorder: Recorder) -> None:
            for _ in range(200):
                with recorder._store.transaction():
                    log.append(recorder._store, work_events.note("note", "a line", None), step=log.NEW_STEP)

        report("200 commits with the survivor / without", *side_by_side(lambda: commits(kept), lambda: commits(unkept)))


if __name__ == "__main__":
    with scratch() as scratch_folder:
        growth(scratch_folder, int(sys.argv[1]) if len(sys.argv) > 1 else 5000)
        survivor_costs(scratch_folder)
