import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from hashlib import sha256

import duckdb
import pytest

from devs.core import Recorder
from devs.core.agents.events import AgentEvent
from devs.core.capture import intake
from devs.core.store import side_effects
from devs.core.store.events.side_effects import SideEffect
from support import Project

SECRET = "SETTING=a-value-nobody-may-see\n"
TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


@pytest.fixture
def worked(project, recorder, session, act):
    session.prompt(f"Repair the parsers with {TOKEN}")
    act({"parser.py": "x = 1\n", ".env": SECRET, b"caf\xe9": "1"})
    with session.tool("Bash", command="cat .env") as call:
        call.output = SECRET
    with session.tool("Count", 7) as call:
        call.output = 42
    act("rm .env")
    recorder.history.undo()
    session.usage("model", 10, 2)
    return call.step


def query(path, sql):
    with closing(sqlite3.connect(path)) as db:
        return db.execute(sql).fetchall()


def test_the_sqlite_export_has_tables_keys_and_search(project, worked, tmp_path):
    path = tmp_path / "out.db"
    project.devs("export", path)
    for table in ("steps", "sessions", "messages", "tool_calls", "file_changes", "token_usage", "events"):
        assert query(path, f"SELECT count(*) FROM {table}") == project.sql(f"SELECT count(*) FROM {table}") != [(0,)]
    assert query(path, "SELECT name FROM sqlite_master WHERE type = 'view'") == []
    keys = query(path, """SELECT "from", "table" FROM pragma_foreign_key_list('tool_calls') ORDER BY 1""")
    assert keys == [("session_id", "sessions"), ("step_id", "steps")]
    assert query(path, "PRAGMA foreign_key_check") == []
    assert query(path, "SELECT rowid FROM messages_fts('parser')") == [(project.last_step("prompt"),)]
    assert path.stat().st_mode & 0o777 == 0o600


def test_since_leaves_out_what_came_before_and_no_key_dangles(project, worked, tmp_path):
    project.devs("export", tmp_path / "out.db", "--since", worked)
    assert query(tmp_path / "out.db", "SELECT command FROM tool_calls") == [("rm .env",)]
    assert query(tmp_path / "out.db", "PRAGMA foreign_key_check") == []


def test_json_lines_name_their_table(project, worked, tmp_path):
    counts = project.json("export", tmp_path / "out.jsonl")["rows"]
    rows = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert len(rows) == sum(counts.values())
    assert "caf\\xe9" in [row["path"] for row in rows if row["table"] == "file_changes"]


FORMATS = ["sqlite", "jsonl", "parquet", "atif", "otlp"]


def everything_in(path):
    if not path.is_dir():
        return path.read_bytes().decode("latin-1")
    with duckdb.connect() as db:
        rows = [db.sql(f"SELECT columns(*)::TEXT FROM '{f}'").fetchall() for f in path.rglob("*.parquet")]
    return str(rows) + "".join(file.read_text() for file in path.glob("*.json"))


def files_in(folder):
    return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("format", FORMATS)
def test_a_value_that_became_a_secret_later_is_masked(project, session, act, tmp_path, format):
    value = "quiet-harbour-lantern"
    session.prompt("word " * 29 + value)  # its summary ends within the value
    with session.tool("Bash", {value: [value]}, command=f"echo {value}") as call:
        call.output = f'{{"said": "{value}"}}'
        project.write({f"{value}.txt": "x"})
    session.usage(value, 1, 1)
    project.devs("snapshot", "-m", value)
    act({".env": f"PASSPHRASE={value}\n"})
    act({".env": "PASSPHRASE=another-one-by-now\n"})
    project.devs("export", tmp_path / "out", "--format", format)
    text = everything_in(tmp_path / "out")
    assert "said" in text and value[:12] not in text


def test_side_effects_are_exported_and_nothing_of_the_vault(project, recorder, session, tmp_path):
    with session.tool("Bash", command="rm -r data") as call:
        effect = SideEffect("ignored", "data", "deleted", 7, details={"checksum": "of-a-saved-file"})
        with recorder._store.transaction():
            side_effects.record(recorder._store, call.step, [effect])
    for format in FORMATS:
        project.devs("export", tmp_path / format, "--format", format)
        assert "of-a-saved-file" not in everything_in(tmp_path / format)
    query = f"SELECT kind, target, size FROM '{tmp_path}/parquet/side_effects/*/*/*.parquet'"
    assert duckdb.connect().sql(query).fetchall() == [("ignored", "data", 7)]


def test_repeating_a_parquet_export_adds_only_what_is_new(project, recorder, session, tmp_path):
    old = AgentEvent("prompt", "codex", "old", id="1", text="Go", at="2026-03-01T10:00:00.000Z")
    intake.take(recorder._store, old)
    session.usage("claude-sonnet-4-5", 100_000, 0)
    lake = tmp_path / "lake.parquet"
    project.devs("export", lake)
    before = files_in(lake)
    for path in before:
        path.chmod(0o640)
    assert project.json("export", lake)["files_written"] == 0 and files_in(lake) == before
    session.usage("homemade", 5, 5)
    project.devs("export", lake)
    changed = [path for path, stamp in files_in(lake).items() if before.get(path) != stamp]
    assert {path.relative_to(lake).parts[0] for path in changed} == {"events", "token_usage"}
    assert not [path for path in changed if "2026-03-01" in str(path) or path.stat().st_mode & 0o777 != 0o640]
    query = f"SELECT cache_write_tokens, cost_usd FROM '{lake}/token_usage/*/*/*.parquet' ORDER BY model"
    assert duckdb.connect().sql(query).fetchall() == [(0, 0.3), (0, None)]


@pytest.mark.parametrize("since", [(), ("--since", "yesterday")])
def test_a_session_whose_start_moves_to_an_earlier_day_is_there_once(project, tmp_path, since):
    lake, log = tmp_path / "lake.parquet", tmp_path / "s.jsonl"
    for day, options in ((2, ()), (1, since)):
        record = {"type": "user", "sessionId": "s", "uuid": f"u{day}", "cwd": str(project.root)}
        record |= {"timestamp": f"2025-01-0{day}T10:00:00.000Z", "message": {"role": "user", "content": "Go"}}
        log.write_text(json.dumps(record) + "\n")
        project.devs("import", log)
        project.devs("export", lake, *options)
    days = duckdb.connect().sql(f"SELECT day::TEXT FROM '{lake}/sessions/*/*/*.parquet'").fetchall()
    assert days == [("2025-01-01",)]
    assert duckdb.connect().sql(f"SELECT 1 FROM '{lake}/messages/*/day=2025-01-02/*.parquet'").fetchall() == [(1,)]
    assert project.json("export", lake, *since)["files_written"] == 0


@pytest.mark.parametrize("format", ["jsonl", "atif"])
def test_the_next_export_clears_what_a_killed_one_left(project, worked, tmp_path, format):
    (theirs := tmp_path / "out/.devs-export-of-another-machine").mkdir(parents=True)
    target = theirs.parent / "copy" if format == "jsonl" else theirs.parent
    dying = "import os, sys, devs.core; os.replace = lambda *_: os._exit(9); "
    dying += "devs.core.Recorder.open(sys.argv[1]).insight.export(*sys.argv[2:])"
    assert subprocess.run([sys.executable, "-c", dying, project.root, target, format], check=False).returncode == 9
    assert len(list(theirs.parent.glob(".*"))) == len(list(theirs.parent.iterdir())) == 2
    project.devs("export", target, "--format", format)
    assert list(theirs.parent.glob(".*")) == [theirs]


def test_an_export_that_fails_leaves_nothing_half_written(project, worked, tmp_path):
    (lake := tmp_path / "out/lake").mkdir(parents=True)
    (lake / "token_usage").write_text("in the way")
    error = project.devs("export", lake, "--format", "parquet", status=1).err
    assert "token_usage" in error and "hint:" in error
    (project / ".devs/config.toml").write_text('prices = "model input=cheap output=1"')
    for format in FORMATS:
        assert "cheap" in project.devs("export", tmp_path / "out" / format, "--format", format, status=1).err
    assert sorted((tmp_path / "out").rglob("*")) == [lake, lake / "token_usage"]


@pytest.mark.parametrize("format", FORMATS)
def test_an_export_holds_nothing_private_and_is_noted(project, worked, tmp_path, format):
    path = tmp_path.resolve() / "out"
    project.devs("export", path, "--format", format)
    text = everything_in(path)
    assert "Repair the parsers" in text
    assert not [word for word in ("nobody-may-see", TOKEN, sha256(SECRET.encode()).hexdigest()) if word in text]
    noted = "SELECT json_extract(payload, '$.path'), step_id FROM events WHERE kind = 'export'"
    assert project.sql(noted) == [(str(path), None)]


def test_an_export_holds_no_hash_of_what_was_erased(project, worked, act, tmp_path):
    act({"pin.py": "pin = 471147\n"})
    act("rm pin.py")
    project.devs("erase", "--path", ".env", "--yes")
    project.devs("erase", "--text", "471147", "--yes")
    project.devs("export", tmp_path / "out.jsonl")
    text = (tmp_path / "out.jsonl").read_text()
    held = [sha256(version.encode()).hexdigest() in text for version in ("x = 1\n", SECRET, "pin = 471147\n")]
    assert held == [True, False, False]


def test_duckdb_reads_two_projects_from_one_folder(tmp_path):
    lake = tmp_path / "lake"
    for place in ("ana/shop", "ben/shop", "ben/my blog"):
        project = Project(tmp_path.resolve() / place).init()
        with Recorder.open(project.root) as recorder:
            for number, at in enumerate(("2026-03-01T23:59:59.999Z", "2026-03-02T08:00:00.000Z")):
                for kind in ("prompt", "call_start", "call_end"):
                    event = AgentEvent(kind, "claude", "same", id=str(number), text="Go", tool="Bash", at=at)
                    intake.take(recorder._store, event)
        project.devs("export", lake, "--format", "parquet")
        project.devs("export", lake, "--format", "parquet", "--since", "2026-03-02T20:00Z")
    with duckdb.connect() as db:
        for table in ("steps", "sessions", "tool_calls"):
            db.sql(f"CREATE VIEW {table} AS FROM read_parquet('{lake}/{table}/*/*/*.parquet', hive_partitioning = 1)")
        joined = "tool_calls c JOIN steps s ON s.id = c.step_id JOIN sessions x ON x.id = s.session_id"
        assert db.sql(
            f"SELECT c.project, c.day::TEXT, count(*) FROM {joined} GROUP BY ALL ORDER BY ALL"
        ).fetchall() == [
            ("my blog", "2026-03-01", 1),
            ("my blog", "2026-03-02", 1),
            ("shop", "2026-03-01", 2),
            ("shop", "2026-03-02", 2),
        ]
        assert db.sql("SELECT count(*), count(DISTINCT id) FROM steps").fetchall() == [(15, 15)]
        assert db.sql("SELECT epoch_ms(min(started_at)) FROM tool_calls").fetchall() == [(1772409599999,)]


def test_it_replaces_nothing_unasked(project, tmp_path):
    path = tmp_path / "mine"
    path.write_text("mine")
    assert "--force" in project.devs("export", path, status=1).err
    assert "is a file" in project.devs("export", path, "--format", "parquet", status=1).err
    assert "cannot write" in project.devs("export", path / "below.db", status=1).err
    assert "not a file" in project.devs("export", tmp_path, "--force", status=1).err
    assert "standard output" in project.devs("export", "-", status=2).err
    (tmp_path / "link").symlink_to(project.state)
    for target in (project.state, tmp_path / "link"):
        assert "recorder's folder" in project.devs("export", target, "--force", status=1).err
    assert path.read_text() == "mine"
    project.devs("export", path, "--force")
    assert query(path, "SELECT kind FROM steps") == [("snapshot",)]
