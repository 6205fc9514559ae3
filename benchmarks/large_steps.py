"""How long a step that writes 1 GB holds the agent, against the limit of 3 s; and how long the rest then takes.

scripts/bench large_steps [SHAPE]... [alone | resident]
"""

import json
import os
import sys
import time
from contextlib import nullcontext
from pathlib import Path

from benchmarks.harness import DEVS, report, run, scratch, timed
from benchmarks.protecting import wait_for_copies
from benchmarks.recording import resident
from devs.core import Recorder

TOTAL = 10**9
MAX_SECONDS = 3
# The number of files, and whether git ignores them. One file of this size is recorded only if max_file_size allows.
SHAPES = {
    "1": (1, False),
    "10": (10, False),
    "1000": (1000, False),
    "20000": (20_000, False),
    "100000": (100_000, False),
    "1-ignored": (1, True),
    "20000-ignored": (20_000, True),
}


def write_files(folder: Path, files: int) -> None:
    """Random bytes, which neither compress nor repeat."""
    for number in range(files):
        path = folder / str(number // 500) / f"{number}.bin"
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            for start in range(0, TOTAL // files, 1 << 24):
                file.write(os.urandom(min(1 << 24, TOTAL // files - start)))


def hook(root: Path, event: str, call: str) -> float:
    payload = {"session_id": "bench", "cwd": str(root), "hook_event_name": event, "tool_name": "Bash"}
    payload |= {"tool_use_id": call, "tool_input": {"command": f"./{call}"}, "tool_response": {"stdout": ""}}
    return timed(lambda: run(DEVS, "hook", "claude", cwd=root, input=json.dumps(payload).encode()))


def count(root: Path, rows: str) -> int:
    with Recorder.open(root) as recorder:
        return recorder.sql(f"SELECT count(*) FROM {rows}").rows[0][0]


def measure(root: Path, shape: str, way: str) -> None:
    files, is_ignored = SHAPES[shape]
    root.mkdir()
    (root / ".gitignore").write_text("data/\n" if is_ignored else "")
    run("git", "init", "-q", cwd=root)
    run(DEVS, "init", "--no-hooks", cwd=root)
    run(DEVS, "config", "set", "max_file_size", "2GB", cwd=root)
    with resident(root) if way == "resident" else nullcontext():
        hook(root, "PreToolUse", "generate")
        write_files(root / "data", files)
        began, held = time.perf_counter(), hook(root, "PostToolUse", "generate")
        following = hook(root, "PreToolUse", "edit")
        (root / "notes.txt").write_text("later\n")
        following += hook(root, "PostToolUse", "edit")
        report(f"{shape}, {way}: the hook after it / the limit", held, MAX_SECONDS, at_most=1)
        report("  both hooks of the next call / the limit", following, MAX_SECONDS, at_most=1)
        while count(root, "current_files WHERE reason = 'pending'"):
            assert time.perf_counter() - began < 300
            time.sleep(0.5)
        report("  until all is stored / the hook", time.perf_counter() - began, held)
    assert not count(root, "steps WHERE gap OR kind IN ('gap', 'outside')")
    first_call = "step_id = (SELECT min(step_id) FROM tool_calls)"
    assert count(root, f"change_log WHERE {first_call} AND length(sha256)") == (0 if is_ignored else files)
    wait_for_copies(root)


if __name__ == "__main__":
    ways = [way for way in ("alone", "resident") if way in sys.argv] or ["alone", "resident"]
    for one in [name for name in SHAPES if name in sys.argv] or SHAPES:
        for each in ways:
            with scratch() as scratch_folder:
                measure(scratch_folder / "project", one, each)
