"""Each kind of export at ten times the history.

scripts/bench exporting [EVENTS], the events of the shorter history.
"""

import json
import sys

from benchmarks.harness import measured, report, scratch
from benchmarks.team_folder import record_history


def main(events: int = 10_000) -> None:
    with scratch() as folder:
        roots = {folder / "long": events * 10, folder / "short": events}
        for root, size in roots.items():
            record_history(root, size, seed=1)
        for format in ("sqlite", "jsonl", "parquet", "atif", "otlp"):
            long, short = (measured("export", f"{x}.{format}", "--format", format, "--json", cwd=x) for x in roots)
            assert json.loads(long[0])["rows"]["steps"] > 9 * json.loads(short[0])["rows"]["steps"]
            report(f"{format}: {events * 10:,} events / {events:,}", long[1], short[1], at_most=12)
            report(f"{format}: peak memory, likewise", long[2], short[2], at_most=1.5, unit="KB")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
