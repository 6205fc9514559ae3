"""The speed of indexing and searching. With `--large`, keyword indexing and search of 78,000 files instead."""

import itertools
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy

from benchmarks.harness import DEVS, bare_python, copy_tree, report, run, scratch, side_by_side
from benchmarks.search_quality import use_cached_model
from devs.memory import Memory
from devs.memory.vectors.fetching import fetch_model
from devs.memory.vectors.model import Embedder, Embedding

QUERIES = ("where are perf events opened for each cpu", "parse_events", "retry when the socket is busy", "btf dedup")
HYBRID_CHUNKS = 20_000
MB = 1 << 20


def measured(*command: object, cwd: Path) -> tuple[float, float]:
    """The seconds that a command takes, and the megabytes of its largest process."""
    started = time.perf_counter()
    with subprocess.Popen([str(word) for word in command], cwd=cwd, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - started, usage.ru_maxrss / (MB if sys.platform == "darwin" else 1024)


def keyword(project: Path, *, large: bool) -> None:
    files = "78,000" if large else "6,000"
    state = project / ".devs" / "state.sqlite"
    snapshot, _ = measured(DEVS, "init", "--no-hooks", cwd=project)
    before = state.stat().st_size
    indexing, megabytes = measured(DEVS, "search", "anything", cwd=project)
    report(f"keyword indexing / first snapshot, {files} files", indexing, snapshot, at_most=None if large else 10)
    report("  recorder with the index / without", state.stat().st_size / MB, before / MB, unit="MB")
    print(f"  {Memory(project).status().chunks:,} chunks; largest process {megabytes:,.0f} MB")
    queries = itertools.cycle(QUERIES)
    times = side_by_side(lambda: run(DEVS, "search", next(queries), cwd=project), bare_python, rounds=12)
    report(f"devs search / python -c pass, {files} files", *times, at_most=None if large else 25)


def hybrid(project: Path) -> None:
    """Stored vectors are random, since embedding 20,000 chunks takes minutes and a flat search costs the same."""
    import lancedb

    memory, embed = Memory(project), Embedder.embed
    random = numpy.random.default_rng(0)
    embedder = Embedder(fetch_model(memory.status().model, project))
    centre = sum(embedder.embed(query).vector for query in QUERIES)

    def made_up(_: Embedder, text: str) -> Embedding:
        vector = centre + random.normal(scale=0.1, size=len(centre)).astype(numpy.float32)
        return Embedding(vector / numpy.linalg.norm(vector), vector[None])

    Embedder.embed = made_up
    try:
        chunks = memory.index().chunks
    finally:
        Embedder.embed = embed
    assert chunks >= HYBRID_CHUNKS
    table = lancedb.connect(project / ".devs" / "memory.lance").open_table("chunks")
    ours, theirs = itertools.cycle(QUERIES), itertools.cycle(QUERIES)

    def search() -> None:
        assert memory.search(next(ours), scope="code").mode == "hybrid"

    times = side_by_side(search, lambda: table.search(embedder.embed(next(theirs))[0]).limit(10).to_arrow(), rounds=40)
    report(f"warm hybrid search / embedding and LanceDB query, {chunks:,} chunks", *times, at_most=3)
    imports = "import lancedb, onnxruntime, tokenizers"
    times = side_by_side(
        lambda: run(DEVS, "search", next(ours), cwd=project), lambda: run(sys.executable, "-c", imports), rounds=5
    )
    report("cold hybrid search / importing its libraries", *times)


if __name__ == "__main__":
    use_cached_model()
    is_large = "--large" in sys.argv
    with scratch() as folder:
        tree = copy_tree(folder / "tree", large=is_large)
        keyword(tree, large=is_large)
        if not is_large:
            subprocess.run(["cp", "-a", tree / "testing", folder / "testing"], check=True)
            run(DEVS, "init", "--no-hooks", cwd=folder / "testing")
            hybrid(folder / "testing")
