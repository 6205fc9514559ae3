"""What the benchmarks share: scratch projects, a real source tree, a long history, and side-by-side timing."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from devs.core import Recorder
from devs.core.capture import intake, sessions
from devs.core.store import log
from devs.core.store.events import NewEvent, conversation
from devs.core.store.store import Store

DEVS = os.path.join(os.path.dirname(sys.executable), "devs")
CACHE = Path(__file__).resolve().parents[1] / ".tools" / "bench"
_BATCH = 100_000
_INHERITED = ("DEVS_", "XDG_", "GIT_", "CLAUDE", "CODEX", "GEMINI", "CURSOR", "PYTHONDONTWRITEBYTECODE")


@contextmanager
def scratch() -> Iterator[Path]:
    """A folder to work in, with this process and its children moved to a scratch home. No resident starts by itself."""
    saved = dict(os.environ)
    with tempfile.TemporaryDirectory(prefix="devs-bench-") as folder:
        root = Path(folder).resolve()
        (root / "home").mkdir()
        for name in [name for name in saved if name.startswith(_INHERITED)]:
            del os.environ[name]
        os.environ.update(HOME=str(root / "home"), DEVS_WATCH="0", GIT_CONFIG_NOSYSTEM="1")
        try:
            yield root
        finally:
            os.environ.clear()
            os.environ.update(saved)


def linux_tree() -> Path:
    """Debian's linux-source, fetched once with apt. Copy it before changing it."""
    tree = CACHE / "linux"
    if not tree.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:
            script = """
                apt-get download $(apt-cache depends linux-source | awk '/Depends: linux-source-/ {print $2}')
                dpkg-deb -x linux-source-*.deb package
                mkdir tree && tar -xf package/usr/src/linux-source-*.tar.xz -C tree --strip-components 1
            """
            subprocess.run(["sh", "-ec", script], cwd=folder, check=True, stdout=sys.stderr)
            ignore = Path(folder, "tree", ".gitignore")
            # Debian ends it with lines that ignore the whole tree.
            ignore.write_text(ignore.read_text().partition("\n/*\n")[0] + "\n")
            os.rename(Path(folder, "tree"), tree)
    return tree


def copy_tree(destination: Path, *, large: bool) -> Path:
    """The whole kernel (78,000 files), or its tools folder (6,000)."""
    source = linux_tree() if large else linux_tree() / "tools"
    subprocess.run(["cp", "-a", source, destination], check=True)
    return destination


def add_history(root: Path, events: int, *, session_size: int = 1000) -> None:
    """Append about this many events: sessions of replies and read-only calls, each begun by a prompt.

    They go straight to the log, in large transactions. The API would scan the tree three times for each session.
    """
    with Recorder.open(root) as recorder:
        store = recorder._store
        store.db.pragma("cache_size", -100_000)  # keys are random, so each transaction touches all of their index
        for batch in range(0, events, _BATCH):
            end = min(batch + _BATCH, events)
            with store.transaction():
                for start in range(batch, end, session_size):
                    _add_session(store, start, min(session_size, end - start) // 3)


def _add_session(store: Store, start: int, calls: int) -> None:
    external_id = os.urandom(8).hex()
    session = sessions.session_id("claude", external_id)

    def append(event: NewEvent, step: int = log.NEW_STEP, key: bytes | None = None) -> int:
        return log.append(store, event._replace(verbatim=True), session=session, step=step, key=key)  # skips masking

    sessions.begin(store, session, {"agent": "claude", "external_id": external_id})
    append(conversation.text("user", f"Look into problem {start}"))
    for number in range(calls):
        call = conversation.call_start("Grep", "read", call_id=str(number), input={"pattern": f"name_{number}"})
        keys = [intake.call_key(session, kind, str(number)) for kind in ("call_start", "call_end")]
        step = append(call, key=keys[0])
        output = f"src/module_{number}.py:{start}: a line that matched"
        append(conversation.call_end("ok", output), step=step, key=keys[1])
        append(conversation.text("assistant", f"That is in module {number}."))
    sessions.end(store, session, "completed")


def run(*command: object, cwd: Path | None = None, input: bytes | None = None) -> None:
    subprocess.run([str(word) for word in command], cwd=cwd, input=input, check=True, stdout=subprocess.DEVNULL)


def bare_python() -> None:
    run(sys.executable, "-c", "pass")


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def measured(*arguments: object, cwd: Path) -> tuple[str, float, int]:
    """devs's output, seconds and peak kilobytes. A child inherits its parent's peak, so a small one starts it."""
    launcher = "import os, sys; print(os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[2].ru_maxrss)"
    started = time.perf_counter()
    output = subprocess.check_output([sys.executable, "-c", launcher, DEVS, *map(str, arguments)], cwd=cwd, text=True)
    result, _, peak = output.strip().rpartition("\n")
    return result, time.perf_counter() - started, int(peak)


def side_by_side(*contenders: Callable[[], object], rounds: int = 21) -> list[float]:
    """The median seconds of each, run in turn after one round to warm up."""
    times = [[timed(work) for work in contenders] for _ in range(rounds + 1)][1:]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def report(name: str, ours: float, baseline: float, *, at_most: float | None = None, unit: str = "s") -> None:
    """Print one ratio, and whether it meets its target."""
    ratio = ours / baseline
    shown = [f"{value * 1000:,.2f} ms" if unit == "s" else f"{value:,.0f} {unit}" for value in (ours, baseline)]
    verdict = "" if at_most is None else f"  target {at_most:.3g}x: {'met' if ratio <= at_most else 'MISSED'}"
    print(f"{name:<64} {shown[0]:>13} / {shown[1]:>13} = {ratio:6.3g}x{verdict}", flush=True)
