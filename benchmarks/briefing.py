"""The briefing after 1,000,000 events, against the same briefing after 1,000. Usage: briefing [EVENTS]"""

import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from benchmarks.harness import DEVS, add_history, report, run, scratch, side_by_side
from devs.core import Recorder


def unfinished_project(root: Path, events: int) -> Path:
    """A history, and then a session that stops half-way through its plan."""
    root.mkdir()
    Recorder.init(root)
    add_history(root, events)
    with Recorder.open(root) as recorder:
        session = recorder.session("claude")
        recorder.sessions.use(session.id)
        session.prompt("Split the module")
        recorder.plans.new("Split the module", [f"Move part {number}" for number in range(20)])
        recorder.notes.add("Keep the old imports working", "decision")
        for number in range(10):
            with session.tool("Write", effect="edit", paths=[f"part_{number}.py"]):
                (root / f"part_{number}.py").write_text(f"PART = {number}\n")
            with session.tool("Bash", command="pytest") as call:
                call.status, call.output = "error", f"{10 - number} failed"
            recorder.plans.done()
    (root / "by_hand.txt").write_text("An edit made since.\n")
    return root


def main(events: int) -> None:
    with scratch() as folder, ExitStack() as stack:
        roots = [unfinished_project(folder / "long", events), unfinished_project(folder / "short", 1000)]
        recorders = [stack.enter_context(Recorder.open(root)) for root in roots]
        assert all("11. [pending]" in recorder.briefing.read().text for recorder in recorders)
        sizes = f"{events:,} events / 1,000"
        long, short = side_by_side(*(recorder.briefing.read for recorder in recorders))
        report(f"briefing in process, {sizes}", long, short, at_most=2)
        long, short = side_by_side(*(partial(run, DEVS, "resume", cwd=root) for root in roots), rounds=9)
        report(f"devs resume, {sizes}", long, short, at_most=2)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
