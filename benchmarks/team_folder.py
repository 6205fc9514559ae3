"""The team's questions in docs/auditing.md, on Spark and on DuckDB, over 200 projects and ten million events.

scripts/bench team_folder [PROJECTS EVENTS]

It needs Java 17, and installs PySpark into .tools/spark. Four made-up histories are imported and exported, one of them
by the first release. The projects are copies of those exports under new ids: recording each would take an hour.
"""

import json
import os
import random
import re
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import duckdb
import pyarrow.compute
import pyarrow.parquet

from benchmarks.harness import CACHE, DEVS, report, run, scratch
from devs.core import Recorder
from devs.core.protect import stops
from devs.core.store import side_effects
from devs.core.store.events.side_effects import SideEffect

REPOSITORY = Path(__file__).resolve().parents[1]
SPARK = CACHE.parent / "spark"
FIRST_RELEASE = "1844c90"
HISTORIES, DAYS = 4, 10
TABLES = ("events", "token_usage", "tool_calls", "side_effects")
MODELS = ("claude-sonnet-4-5", "claude-opus-4-5", "claude-haiku-4-5", "homemade")
ONE_DAY = "SELECT count(*) FROM events WHERE project = 'project-1' AND day = '2026-03-02'"
CALLS_IN_A_SESSION = 100


def write_transcripts(folder: Path, events: int, seed: int) -> None:
    """Sessions in Claude Code's format, spread over the days. A call makes three events."""
    chance = random.Random(seed)
    folder.mkdir()
    for session in range(-(-events // (3 * CALLS_IN_A_SESSION))):
        messages = [{"role": "user", "content": f"Look into problem {session}"}]
        for number in range(CALLS_IN_A_SESSION):
            command, output, is_error = f"pytest tests/test_{chance.randrange(40)}.py", "12 passed\n" * 20, False
            if (luck := chance.random()) < 0.01:
                command, output, is_error = f"dropdb shop_{number % 3}", "PreToolUse:Bash hook error: stopped", True
            elif luck < 0.1:
                output, is_error = "Exit code 1\n1 failed", True
            name = f"{seed}-{session}-{number}"
            usage = {"input_tokens": 5, "output_tokens": chance.randrange(900)}
            usage |= {"cache_read_input_tokens": 900 * number, "cache_creation_input_tokens": chance.randrange(2000)}
            call = {"type": "tool_use", "id": name, "name": "Bash", "input": {"command": command}}
            result = {"type": "tool_result", "tool_use_id": name, "content": output, "is_error": is_error}
            model = MODELS[session % len(MODELS)]
            messages.append({"role": "assistant", "id": name, "model": model, "usage": usage, "content": [call]})
            messages.append({"role": "user", "content": [result]})
        start = datetime(2026, 3, 1, 8, tzinfo=UTC) + timedelta(days=session % DAYS, minutes=session // DAYS)
        with open(folder / f"{session}.jsonl", "w") as file:
            for number, message in enumerate(messages):
                record = {"type": message["role"], "uuid": f"{session}-{number}", "sessionId": f"{seed}-{session}"}
                record |= {"timestamp": (start + timedelta(seconds=number)).isoformat(), "cwd": "/project"}
                file.write(json.dumps(record | {"message": message}) + "\n")


def record_history(root: Path, events: int, seed: int, devs: tuple[object, ...] = (DEVS,)) -> None:
    root.mkdir()
    write_transcripts(transcripts := root.with_suffix(".transcripts"), events, seed)
    run("git", "init", "-q", cwd=root)
    run(*devs, "init", "--no-hooks", cwd=root)
    run(*devs, "import", *transcripts.iterdir(), cwd=root)


def first_release(folder: Path) -> tuple[object, ...]:
    """The command that runs it."""
    folder.mkdir()
    run("tar", "-x", cwd=folder, input=subprocess.check_output(["git", "archive", FIRST_RELEASE], cwd=REPOSITORY))
    sources = os.pathsep.join(map(str, folder.glob("packages/*/src")))
    return ("env", f"PYTHONPATH={sources}", sys.executable, "-m", "devs.cli")


def add_stakes(root: Path) -> None:
    """What the guard records when it stops a call. A transcript does not hold that."""
    with Recorder.open(root) as recorder, (store := recorder._store).transaction():
        for step, command in store.rows("SELECT step_id, command FROM tool_calls WHERE status = 'denied'"):
            side_effects.record(store, step, [SideEffect(stops.KIND, command.split()[1], "stopped")])


def export_history(folder: Path, events: int, seed: int) -> Path:
    devs = (DEVS,) if seed else first_release(folder / "release")
    record_history(root := folder / f"history-{seed}", events, seed, devs)
    if seed:
        add_stakes(root)
    run(*devs, "export", exported := root.with_suffix(".parquet"), cwd=root)
    assert (exported / "side_effects").exists() == bool(seed)
    return exported


def copy_export(exported: Path, shared: Path, numbers: range) -> None:
    for path in exported.rglob("*.parquet"):
        table, _, day, name = path.relative_to(exported).parts
        original = pyarrow.parquet.ParquetFile(path).read()
        ids = [column for column in original.column_names if column == "id" or column.endswith("_id")]
        for number in numbers:
            copy = original
            for column in ids:
                renamed = pyarrow.compute.binary_replace_slice(original[column], 0, 4, f"{number:04x}")
                copy = copy.set_column(original.column_names.index(column), original.field(column), renamed)
            (partition := shared / table / f"project=project-{number}" / day).mkdir(parents=True)
            pyarrow.parquet.write_table(copy, partition / name, compression="zstd")


def documented(language: str) -> str:
    return re.search(rf"(?ms)^```{language}\n(.*?)^```", (REPOSITORY / "docs/auditing.md").read_text())[1]


def views(language: str, shared: Path) -> list[str]:
    return [documented(language).replace("token_usage", one).replace("/shared/agents", str(shared)) for one in TABLES]


def compare(folder: Path, shared: Path) -> None:
    questions = dict(re.findall(r"(?s)-- (.*?)\n(.*?);", documented("team")))
    questions |= {"All events": "SELECT count(*), count(DISTINCT id) FROM events", "One project's day": ONE_DAY}
    statements = json.dumps([*views("spark", shared), *questions.values()]).encode()
    run(SPARK / "bin/python", REPOSITORY / "benchmarks/spark_cluster.py", cwd=folder, input=statements)
    spark = json.loads((folder / "answers.json").read_text())
    opening, answers = spark["all"][: len(TABLES)], spark["all"][len(TABLES) :]
    assert spark["executors"] == 2
    print(f"Spark {spark['version']} with 2 executors opened the tables in {sum(x['seconds'] for x in opening):.0f} s")
    with duckdb.connect() as db:
        for view in views("duckdb", shared):
            db.execute(view)
        for (name, query), answer in zip(questions.items(), answers, strict=True):
            started = time.perf_counter()
            rows = [list(row) for row in db.execute(query).fetchall()]
            seconds = time.perf_counter() - started
            assert rows and rows == answer["rows"], f"{name}: the rows differ"
            report(f"{name}, the same {len(rows)} rows: Spark / DuckDB", answer["seconds"], seconds)
    everything, one_day = answers[-2:]
    print(f"{everything['rows'][0][0]:,} events, with {everything['rows'][0][1]:,} different ids")
    report("read for one project's day / for all events", one_day["files"], everything["files"], unit="files")
    assert one_day["files"] == 1


def main(projects: int = 200, events: int = 10_000_000) -> None:
    if not (SPARK / "bin/spark-submit").exists():
        run(sys.executable, "-m", "venv", SPARK)
        run(SPARK / "bin/python", "-m", "pip", "install", "pyspark>=4,<5")
    with scratch() as folder:
        for seed in range(HISTORIES):
            exported = export_history(folder, events // projects, seed)
            copy_export(exported, folder / "shared", range(seed, projects, HISTORIES))
        compare(folder, folder / "shared")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
