import json
import sqlite3
from contextlib import closing
from hashlib import sha256

import duckdb
import pytest

from devs.core import Recorder
from devs.core.agents.events import AgentEvent
from devs.core.capture import intake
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


@pytest.mark.parametrize("name", ["out.db", "out.jsonl", "out.parquet"])
def test_an_export_holds_nothing_private_and_is_noted(project, worked, tmp_path, name):
    path = tmp_path.resolve() / name
    project.devs("export", path)
    if path.is_dir():
        with duckdb.connect() as db:
            text = str([db.sql(f"SELECT columns(*)::TEXT FROM '{f}'").fetchall() for f in path.rglob("*.parquet")])
    else:
        text = path.read_bytes().decode("latin-1")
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
