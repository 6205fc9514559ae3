"""A SQLite database is one thing with its journals, and comes back sound, also under a running server."""

import os

import pytest

from devs.core.protect import databases
from support.databases import dump, execute, make_database, server
from support.vaults import effects, started

COUNT = "SELECT count(*) FROM users"
IGNORED = {".gitignore": "*.db\n"}
either_way = pytest.mark.parametrize("files", [IGNORED, {}], ids=["ignored", "in view"])


@either_way
@pytest.mark.parametrize("journal", ["delete", "wal"])
@pytest.mark.parametrize(
    "damage", ["DELETE FROM users", "UPDATE users SET name = upper(name)", "DROP TABLE users", "rm", "overwrite"]
)
def test_a_closed_database_comes_back_byte_for_byte(bare, files, journal, damage):
    path = bare / "dev.db"
    make_database(path, journal=journal)
    agent = started(bare, files)
    before = bare.tree()
    with agent.call():
        assert bare.tree() == before
        path.unlink() if damage == "rm" else path.write_text("x") if damage == "overwrite" else execute(path, damage)
    after = bare.tree()

    bare.devs("undo")
    assert bare.tree() == before
    bare.devs("redo")
    assert bare.tree() == after


@either_way
@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_a_running_server_sees_the_old_rows_and_goes_on_writing(both_ways, bare, files, journal):
    make_database(bare / "dev.db", journal=journal)
    with server(bare / "dev.db") as ask:
        agent = started(bare, files)
        ask("INSERT INTO users (name) VALUES ('only in the WAL')")
        with agent.call():
            execute(bare / "dev.db", "DELETE FROM users")
        assert effects(bare, bare.last_step()) == [("database", "dev.db", "modified", 1)]

        bare.devs("undo")
        assert ask(COUNT) == "[(4,)]"
        bare.devs("redo")
        assert ask(COUNT) == "[(0,)]"
        bare.devs("undo")
        ask("INSERT INTO users (name) VALUES ('afterwards')")
    assert sum("INSERT" in line for line in dump(bare / "dev.db")) == 5
    assert bare.sql("SELECT path FROM file_changes WHERE path LIKE 'dev.db-%'") == []


@either_way
def test_a_database_that_only_gained_rows_is_left_and_mentioned(bare, files):
    make_database(bare / "dev.db")
    agent = started(bare, {**files, "a": "1"})
    with agent.call():
        bare.write({"a": "2"})
        execute(bare / "dev.db", "INSERT INTO users (name) VALUES ('new')")
    rows = dump(bare / "dev.db")

    assert "dev.db only gained rows" in bare.devs("undo").out
    assert (bare.read("a"), dump(bare / "dev.db")) == ("1", rows)


def test_a_checkpoint_is_no_change_but_new_rows_are(bare):
    make_database(bare / "dev.db", journal="wal")
    rows = dump(bare / "dev.db")
    with server(bare / "dev.db") as ask:
        agent = started(bare, IGNORED)
        with agent.call():
            ask("DELETE FROM users")
    bare.devs("undo")
    assert dump(bare / "dev.db") == rows

    with agent.call():
        execute(bare / "dev.db", "DELETE FROM users")
    execute(bare / "dev.db", "INSERT INTO users (name) VALUES ('mine')")
    mine, step = dump(bare / "dev.db"), bare.last_step()
    assert f"devs undo {step} --force" in bare.devs("undo", status=3).out
    assert dump(bare / "dev.db") == mine
    bare.devs("undo", step, "--force")
    assert dump(bare / "dev.db") == rows


def test_a_turn_that_wiped_and_reseeded_is_undone_whole(bare):
    make_database(bare / "dev.db")
    rows, agent = dump(bare / "dev.db"), started(bare, IGNORED)
    for script in ("DELETE FROM users", "INSERT INTO users (name) VALUES ('seed')"):
        with agent.call():
            execute(bare / "dev.db", script)
    assert bare.json("undo", "--turn")["notes"] == []
    assert dump(bare / "dev.db") == rows


def test_rows_that_a_crashed_server_left_in_its_wal_come_back_with_the_folder(bare):
    make_database(bare / "data/dev.db", journal="wal")
    with server(bare / "data/dev.db") as ask:
        ask("INSERT INTO users (name) VALUES ('only in the WAL')")
        ask.process.kill()
    agent = started(bare, {".gitignore": "data/\n"})
    agent.shell("rm -rf data")

    bare.devs("undo")
    assert os.listdir(bare / "data") == ["dev.db"]
    assert "only in the WAL" in str(dump(bare / "data/dev.db"))
    bare.devs("redo")
    assert not (bare / "data").exists()


def test_a_locked_database_is_named_and_comes_back_once_it_is_free(bare, monkeypatch):
    monkeypatch.setattr(databases, "_LOCK_WAIT_MS", 10)
    make_database(bare / "dev.db")
    agent = started(bare, IGNORED)
    with agent.call():
        execute(bare / "dev.db", "DELETE FROM users")
    with server(bare / "dev.db") as ask:
        ask("BEGIN EXCLUSIVE")
        assert "locked by another process" in bare.devs("undo", status=3).out
        ask("COMMIT")
        bare.devs("undo")
        assert ask(COUNT) == "[(3,)]"


def test_a_damaged_database_is_kept_as_it_is(bare):
    make_database(bare / "dev.db", rows=500)
    with open(bare / "dev.db", "r+b") as file:
        file.seek(100)
        file.write(b"\xff" * 5000)
    agent = started(bare, IGNORED)
    before = bare.tree()
    agent.shell("rm dev.db")
    bare.devs("undo")
    assert bare.tree() == before


def test_restore_never_puts_a_file_under_a_wal(bare):
    make_database(bare / "dev.db", journal="wal")
    agent = started(bare, {})
    with agent.call():
        execute(bare / "dev.db", "CREATE TABLE more (x)")
    with server(bare / "dev.db") as ask:
        ask("INSERT INTO more VALUES ('kept')")
        ask.process.kill()
    assert "dev.db" in bare.devs("restore", bare.last_step(), "--before", status=3).out
    assert "kept" in str(dump(bare / "dev.db"))


@pytest.mark.parametrize(
    ("command", "is_blamed"),
    [
        ("cd src && grep -rn 'a|b' . 2>&1 | head", False),
        ("git status", False),
        ("cat wipe.sql | sqlite3 dev.db", True),
        ('echo "$(./wipe)"', True),
        ("ls; sleep 5", True),
        ("cat old > $DB", True),
    ],
)
def test_a_command_that_only_reads_is_not_blamed_for_what_a_server_wrote(bare, command, is_blamed):
    make_database(bare / "dev.db")
    agent = started(bare, IGNORED)
    with agent.call(command=command):
        execute(bare / "dev.db", "UPDATE users SET name = upper(name)")
    assert bool(effects(bare, bare.last_step())) is is_blamed
