import os
import subprocess

import apsw
import pytest

from devs.core import (
    STATE_FILE_PATH,
    NoRecorderError,
    Recorder,
    close_database,
    create_database,
    get_database,
    resolve_state_path,
)
from devs.core.store import contents


def test_a_connection_is_configured_and_the_shared_one_lasts_until_closed(bare, monkeypatch):
    bare.git("init", "-q")
    monkeypatch.chdir(bare.root)
    shared = get_database()
    assert [shared.pragma(name) for name in ("journal_mode", "synchronous", "foreign_keys")] == ["wal", 1, 1]
    assert get_database() is shared
    close_database()
    assert get_database() is not shared
    close_database()
    assert bare.state.exists()


@pytest.mark.parametrize(
    ("files", "root"),
    [
        ({STATE_FILE_PATH: "", "a/.git/HEAD": ""}, "."),
        ({"a/.hg/x": "", "a/b/package.json": '{"private": true}'}, "a"),
        ({"a/pyproject.toml": "[tool.uv.workspace]", "a/b/package.json": "{}", "a/b/pyproject.toml": "oops"}, "a"),
        ({"a/b/package.json": '\ufeff{"private": true}'}, "a/b"),
    ],
)
def test_the_resolver_prefers_a_recorder_then_a_repository_then_a_monorepo(bare, files, root):
    bare.sound = False
    bare.write({**files, "a/b/c/file": ""})
    assert resolve_state_path(bare / "a/b/c") == bare / root / STATE_FILE_PATH


def test_the_resolver_never_takes_the_home_directory(home):
    (home / ".git").mkdir()
    with pytest.raises(NoRecorderError):
        resolve_state_path(home)


@pytest.mark.parametrize("table", ["event_log", "event_payloads", "change_log"])
def test_the_record_refuses_update_delete_and_replace(bare, table):
    db = create_database(bare.init({"a": "1"}).state)
    column = "id" if table == "event_log" else "event_id"
    for statement in (
        f"UPDATE {table} SET {column} = {column}",
        f"DELETE FROM {table}",
        f"REPLACE INTO {table} SELECT * FROM {table}",
    ):
        with pytest.raises(apsw.ConstraintError, match="append-only"):
            db.execute(statement)
    db.close()


def test_small_edits_are_stored_as_small_differences_in_chains_of_bounded_depth(project):
    lines, versions = [os.urandom(40).hex() + "\n" for _ in range(2500)], {}
    with Recorder.open(project.root) as recorder:
        for number in range(70):
            lines[number * 30] = f"edit {number}\n"
            project.write({"f": "".join(lines)})
            versions[recorder.history.snapshot().step] = "".join(lines).encode()
        assert all(recorder.timeline.read(step, "f") == data for step, data in versions.items())
    assert project.sql("SELECT sum(length(data) > 300), max(depth) FROM contents") == [(3, contents.MAX_DEPTH)]


def test_appending_to_a_large_file_stores_only_its_last_piece_again(bare):
    data = os.urandom(contents.PIECE_SIZE * 3 + 1000)
    project = bare.init({"big": data})
    project.write({"big": data + b"more"})
    project.devs("snapshot")
    assert project.sql("SELECT sum(length(data)) FROM contents")[0][0] < len(data) + 200
    assert project.devs("show", "now:big").data == data + b"more"


def test_a_home_made_agent_records_through_the_python_api(project):
    with Recorder.open(project.root) as recorder:
        with recorder.session("mine", name="trial") as session:
            session.prompt("Write a")
            with session.tool("write", {"path": "a"}, effect="edit", paths=["a"]) as call:
                project.write({"a": "1", "not-mine": "1"})
                call.output = "written"
            with pytest.raises(ZeroDivisionError), session.tool("divide", effect="read"):
                _ = 1 / 0
            session.usage("model", 10, 5, cached_tokens=2)
            session.reply("Done")
        assert recorder.history.undo().steps == [call.step]
    assert sorted(project.tree()) == ["not-mine"]
    query = "SELECT tool, status FROM tool_calls; SELECT agent, name, status, steps FROM sessions;"
    query += "SELECT sum(input_tokens) FROM token_usage"
    shown = subprocess.run(["sqlite3", project.state, query], capture_output=True, text=True, check=True).stdout
    assert shown.split() == ["write|ok", "divide|error", "mine|trial|completed|4", "10"]
