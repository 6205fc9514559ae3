"""Importing a 200 MB transcript, against `json.loads` on its lines; and the memory that it takes.

    scripts/bench importing [MEGABYTES]

The first transcript is made up, in Claude Code's format, from Python's own sources. The second repeats the public
Claude Code transcripts in ../shared/data with fresh ids, where that folder exists.
"""

import json
import os
import random
import re
import subprocess
import sys
import uuid
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from benchmarks.harness import DEVS, report, run, scratch, timed

PUBLIC = Path(__file__).resolve().parents[2] / "shared" / "data" / "transcripts" / "claude-code"
MAX_MEGABYTES = 300


def made_up() -> Iterator[str]:
    """Turns of ten calls, whose results run from a line to a long file with a median of 1 KB."""
    chance = random.Random(1)
    source = "".join(path.read_text("utf-8") for path in sorted(Path(os.__file__).parent.glob("*.py")))
    common = {"isSidechain": False, "cwd": "/project", "sessionId": "bench", "version": "2.1.0", "gitBranch": "main"}

    def text(size: float) -> str:
        start = chance.randrange(len(source) - 60_000)
        return source[start : start + min(int(size), 50_000)]

    def line(kind: str, message: dict, **fields: object) -> str:
        ids = {"parentUuid": str(uuid.uuid4()), "uuid": str(uuid.uuid4()), "timestamp": "2026-03-01T10:00:00.000Z"}
        return json.dumps({**common, **ids, "type": kind, "message": {"role": kind, **message}, **fields}) + "\n"

    for number in count():
        if number % 10 == 0:
            yield line("user", {"content": text(200)})
        usage = {"input_tokens": 4, "cache_creation_input_tokens": 900, "cache_read_input_tokens": 40_000}
        response = {"id": f"msg_{number}", "model": "model", "usage": {**usage, "output_tokens": 200}}
        output = text(chance.lognormvariate(7, 1.5))
        if number % 2:
            call = {"name": "Read", "input": {"file_path": f"/project/src/module_{number % 500}.py"}}
            result = {"type": "text", "file": {"filePath": call["input"]["file_path"], "content": output}}
        else:
            call = {"name": "Bash", "input": {"command": f"grep -rn name_{number} src", "description": "Search"}}
            result = {"stdout": output, "stderr": "", "interrupted": False}
            yield line("assistant", {**response, "content": [{"type": "text", "text": text(200)}]})
        yield line("assistant", {**response, "content": [{"type": "tool_use", "id": f"toolu_{number}", **call}]})
        block = {"type": "tool_result", "tool_use_id": f"toolu_{number}", "content": output}
        yield line("user", {"content": [block]}, toolUseResult=result)


def public() -> Iterator[str]:
    text = "".join(path.read_text().rstrip() + "\n" for path in sorted(PUBLIC.glob("v*/**/*.jsonl")))
    pieces = re.split(r'(?<="toolu_)|(?<="msg_)|(?<=[uU]uid":")|(?<=[uU]uid": ")', text)
    for number in count():
        yield f"{number}-".join(pieces)


def parse(path: Path) -> None:
    with path.open("rb") as file:
        for line in file:
            json.loads(line)


def measure(name: str, pieces: Iterator[str], megabytes: int) -> None:
    with scratch() as root:
        path, project = root / "transcript.jsonl", root / "project"
        with path.open("w") as file:
            while file.tell() < megabytes * 1e6:
                file.write(next(pieces))
        project.mkdir()
        run(DEVS, "init", "--no-hooks", cwd=project)
        usages = []

        def import_it() -> None:
            child = subprocess.Popen([DEVS, "import", path], cwd=project, stdout=subprocess.DEVNULL)
            _, child.returncode, usage = os.wait4(child.pid, 0)
            assert child.returncode == 0
            usages.append(usage)

        before, ours, after = timed(lambda: parse(path)), timed(import_it), timed(lambda: parse(path))
        report(f"import {megabytes} MB, {name} / json.loads", ours, (before + after) / 2, at_most=10)
        report("  the CPU time of its two processes", usages[0].ru_utime + usages[0].ru_stime, (before + after) / 2)
        # The system gives the peak of the larger process, so twice that bounds the two together.
        peak = 2 * usages[0].ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
        report("  their peak memory, at most / the limit", peak, MAX_MEGABYTES, at_most=1, unit="MB")


if __name__ == "__main__":
    size = int(sys.argv[1]) if sys.argv[1:] else 200
    measure("made up", made_up(), size)
    if PUBLIC.is_dir():
        measure("public transcripts repeated", public(), size)
