"""A recorder of the first release comes through its migration, whatever happens before, during or after."""

import os
import signal
import subprocess
import sys
from contextlib import closing
from random import Random

import apsw
import pytest

from devs.core import DevsError, Recorder
from devs.core.base.atomic import locked
from devs.core.recovery.layouts import layouts
from devs.core.store import migrations, upgrade
from devs.core.store.migrations import FORMAT_VERSION
from support.formats import format_of, plant
from support.quick import QuickAgent
from support.released_recorder import described
from support.resident import eventually

PAGE = 4096


@pytest.fixture
def expected(bare):
    return plant(bare, 1)


@pytest.fixture
def backup(bare):
    return bare / ".devs/state.sqlite.format-1"


def assert_whole(project, expected):
    project.devs("verify", "--expect", expected["head"])
    for query, rows in expected["queries"].items():
        assert [list(row) for row in project.sql(query)] == rows, query
    step, tree = list(expected["trees"].items())[-1]
    project.devs("restore", step)
    assert described(project.tree()) == tree


def dump(path):
    return subprocess.run(["sqlite3", path, ".dump"], capture_output=True, check=True).stdout


def overwrite(project, page):
    with open(project.state, "r+b") as file:
        file.seek((page - 1) * PAGE)
        file.write(Random(page).randbytes(PAGE))


def test_a_private_backup_is_made_first_and_can_be_gone_back_to(bare, expected, backup):
    before = dump(bare.state)
    bare.devs("log")
    assert (format_of(bare.state), format_of(backup), dump(backup)) == (FORMAT_VERSION, 1, before)
    assert backup.stat().st_mode & 0o777 == 0o600
    bare.devs("recover", "--from", backup)
    assert_whole(bare, expected)


def test_the_backup_goes_after_a_week_or_with_an_erasure(bare, expected, backup, monkeypatch):
    bare.devs("recover")
    kept = backup.read_bytes()
    os.utime(backup, (0, 0))
    bare.devs("recover")
    assert not backup.exists()
    backup.write_bytes(kept)
    bare.devs("erase", "--text", "Keep prices whole", "--yes")
    assert not backup.exists()


@pytest.mark.parametrize("moment", ["upgrade.sync_file = die", "migrations.schema_text = die_within"])
def test_a_killed_migration_leaves_the_old_format_and_runs_again(bare, expected, moment):
    program = f"""
import os, sys, apsw
from devs.core.store import connection, migrations, upgrade
die = lambda *_: os.kill(os.getpid(), 9)
apsw.connection_hooks.append(lambda db: db.create_scalar_function("die", die))
text = migrations.schema_text
die_within = lambda version: text(version) + "CREATE TABLE spilled AS SELECT zeroblob(9000000); SELECT die();"
{moment}
connection.connect(sys.argv[1])
"""
    before = dump(bare.state)
    assert subprocess.run([sys.executable, "-c", program, bare.state], check=False).returncode == -signal.SIGKILL
    assert (format_of(bare.state), dump(bare.state)) == (1, before)
    assert_whole(bare, expected)
    assert not list(bare.state.parent.glob("*.part"))


def test_a_hook_migrates_a_small_recorder_itself(bare, expected):
    QuickAgent(bare).prompt("hello")
    assert format_of(bare.state) == FORMAT_VERSION and not (bare / ".devs/spool").exists()


def test_a_hook_spools_while_another_process_migrates_a_large_recorder(bare, expected, monkeypatch):
    monkeypatch.setattr(upgrade, "MAX_SIZE_IN_A_HOOK", 0)
    with locked(f"{bare.state}.migration-lock", 0):  # stands for a migration that takes long
        assert QuickAgent(bare).prompt("typed meanwhile") == ""
        assert format_of(bare.state) == 1
    eventually(lambda: format_of(bare.state) == FORMAT_VERSION)
    assert bare.sql("SELECT text FROM messages")[-1] == ("typed meanwhile",)


def test_an_older_process_that_has_the_file_open_can_no_longer_append(bare, expected):
    as_released = "INSERT INTO event_log VALUES (9999, NULL, '', '', 'hook', 'usage', 1, NULL, NULL, NULL, NULL, x'')"
    with closing(apsw.Connection(str(bare.state))) as older:
        older.execute(f"BEGIN; {as_released}; ROLLBACK")
        bare.devs("log")
        with pytest.raises(apsw.SQLError):
            older.execute(as_released)


def test_a_read_only_recorder_is_read_and_left_as_it_is(bare, expected, monkeypatch):
    before = bare.state.read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr(os, "access", lambda path, mode, **_: mode != os.W_OK)  # root may write whatever the modes say
        bare.devs("verify", "--expect", expected["head"])
        with Recorder.open(bare.root) as recorder, pytest.raises(DevsError, match="cannot write"):
            recorder.history.snapshot()
    assert bare.state.read_bytes() == before


def test_migrated_then_damaged_then_recovered(bare, expected, backup):
    QuickAgent(bare).prompt("after the migration")
    events = bare.sql("SELECT id, hash, format FROM event_log")
    assert {row[2] for row in events} == {1, FORMAT_VERSION}
    backup.unlink()
    overwrite(bare, 1)
    assert bare.json("recover")["action"] == "salvaged"
    assert bare.sql("SELECT id, hash, format FROM event_log")[: len(events)] == events
    assert_whole(bare, expected)


def test_the_backup_fills_in_what_a_truncation_took(bare, expected):
    bare.devs("log")
    os.truncate(bare.state, 2 * PAGE)
    bare.devs("recover")
    assert_whole(bare, expected)


@pytest.mark.parametrize("harm", ["header", "index", "dropped table"])
def test_damaged_then_recovered_into_the_new_format(bare, expected, harm):
    with closing(apsw.Connection(str(bare.state))) as db:
        index = db.execute("SELECT rootpage FROM sqlite_master WHERE name = 'change_by_path'").get
        if harm == "dropped table":
            db.execute("DROP TABLE step_rows")
    if harm != "dropped table":
        overwrite(bare, 1 if harm == "header" else index)
    assert "devs recover" in bare.devs("verify", status=1).text
    assert bare.json("recover")["action"] == "salvaged"
    assert format_of(bare.state) == FORMAT_VERSION
    assert_whole(bare, expected)


def test_salvage_keeps_a_column_that_a_later_format_adds_to_the_record(monkeypatch):
    text, added = migrations.schema_text, "ALTER TABLE event_payloads ADD COLUMN tongue TEXT NOT NULL DEFAULT 'en';"
    monkeypatch.setattr(migrations, "schema_text", lambda version: text(version) + added * (version == 2))
    (payloads,) = (one for one in layouts.__wrapped__() if one.table == "event_payloads")
    assert payloads.values(7, [None, b"salt", "{}"]) == [7, b"salt", "{}", "en"]
    assert payloads.values(7, [None, b"salt", "{}", "fr"]) == [7, b"salt", "{}", "fr"]
    assert payloads.values(7, [None, b"salt", "{}", 5]) is None
