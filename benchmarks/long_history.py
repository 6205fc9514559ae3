"""A long history: how soon it can be searched after an import, the room that it takes, and the cost of masking it.

    scripts/bench long_history [search] [size] [masking]

`search` imports 32,000 made-up steps. `size` repeats the public transcripts, and scales to six months of calls.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from benchmarks.harness import DEVS, report, run, scratch, side_by_side, timed
from benchmarks.importing import PUBLIC, made_up, public
from benchmarks.search_quality import use_cached_model
from devs.core import STATE_FILE_PATH, Masker, Recorder
from devs.memory import Memory
from devs.memory.vectors.fetching import fetch_model

LINES_FOR_32000_STEPS = 52_000
SIX_MONTHS_OF_CALLS = 182 * 2000
LAST_PROMPT, ITS_PARAPHRASE = "Resize each uploaded image to a thumbnail", "make photos smaller"


def imported(project: Path, pieces: Iterator[str], **variables: str) -> float:
    """The seconds that the import took."""
    project.mkdir()
    path = project.with_suffix(".jsonl")
    with path.open("w") as file:
        file.writelines(pieces)
    run("git", "init", "-q", cwd=project)
    run(DEVS, "init", "--no-hooks", cwd=project)
    command, environment = [DEVS, "import", path], os.environ | variables
    return timed(lambda: subprocess.run(command, cwd=project, env=environment, stdout=subprocess.DEVNULL, check=True))


def search(project: Path) -> None:
    last = json.loads(next(made_up())) | {"message": {"role": "user", "content": LAST_PROMPT}}
    lines = iter([*islice(made_up(), LINES_FOR_32000_STEPS), json.dumps(last) + "\n"])
    importing, memory = imported(project, lines, DEVS_WATCH="1"), Memory(project)
    with Recorder.open(project) as recorder:
        steps = recorder.sql("SELECT count(*) FROM steps").rows[0][0]
    began = time.perf_counter()
    while memory.status().steps < steps:
        assert time.perf_counter() - began < 600
        time.sleep(1)
    report(f"the text index of {steps:,} steps, in the background / the import", time.perf_counter() - began, importing)
    first, second = (timed(lambda: run(DEVS, "search", "thumbnail", cwd=project)) for _ in range(2))
    report("the first search after that / the second", first, second)

    fetch_model(memory.status().model, project)
    began = time.perf_counter()
    with subprocess.Popen([DEVS, "index"], cwd=project, stdout=subprocess.DEVNULL) as indexing:
        try:
            while not (memory.status().vectors and _is_found_by_meaning(memory)):
                assert indexing.poll() is None and time.perf_counter() - began < 600
                time.sleep(1)
            waited = time.perf_counter() - began
        finally:
            indexing.terminate()
    report("from `index` to finding the last prompt by meaning / the limit", waited, 60, at_most=1)


def _is_found_by_meaning(memory: Memory) -> bool:
    return any(hit.text == LAST_PROMPT for hit in memory.search(ITS_PARAPHRASE, scope="history", limit=5).hits)


def size(project: Path) -> None:
    imported(project, islice(public(), 40) if PUBLIC.is_dir() else islice(made_up(), 15_000))
    with Recorder.open(project) as recorder:
        calls = recorder.sql("SELECT count(*) FROM tool_calls").rows[0][0]

    def megabytes(*options: str) -> float:
        """Scaled to six months."""
        run(DEVS, "gc", *options, cwd=project)
        return (project / STATE_FILE_PATH).stat().st_size / calls * SIX_MONTHS_OF_CALLS / 1e6

    record = megabytes()
    run(DEVS, "search", "anything", cwd=project)
    indexed = megabytes()
    report(f"six months, scaled from {calls:,} calls: with the index / without", indexed, record, unit="MB")
    megabytes("--output-days", "0")
    run(DEVS, "search", "anything", cwd=project)
    report("  with all bulky output aged out / before", megabytes(), indexed, unit="MB")
    run(DEVS, "verify", cwd=project)


def masking() -> None:
    source = "".join(path.read_text("utf-8") for path in sorted(Path(os.__file__).parent.glob("*.py")))
    texts, masker = [source[start : start + 1000] for start in range(0, len(source), 1000)], Masker()
    times = side_by_side(lambda: list(map(masker.text, texts)), lambda: list(map(json.dumps, texts)), rounds=5)
    report(f"masking {len(source) / 1e6:.1f} MB of Python in texts of 1 KB / json.dumps", *times)


if __name__ == "__main__":
    use_cached_model()
    model = os.environ.get("DEVS_EMBEDDING_MODEL")
    parts = sys.argv[1:] or ["search", "size", "masking"]
    with scratch() as folder:
        os.environ.update({"DEVS_EMBEDDING_MODEL": model} if model else {})
        if "search" in parts:
            search(folder / "searched")
        if "size" in parts:
            size(folder / "sized")
        if "masking" in parts:
            masking()
