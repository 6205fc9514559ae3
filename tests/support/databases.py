"""SQLite databases as a user's programs leave them, and a server that keeps one open."""

import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

_SERVER = """
import sqlite3, sys
db = sqlite3.connect(sys.argv[1], isolation_level=None)
for line in sys.stdin:
    print(db.execute(line).fetchall(), flush=True)
"""


def make_database(path, rows=3, journal="delete"):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute(f"PRAGMA journal_mode = {journal}")
        db.execute("CREATE TABLE users (id INTEGER PRIMARY KEY, name TEXT)")
        db.execute("BEGIN")
        db.executemany("INSERT INTO users (name) VALUES (?)", [(f"user {n}",) for n in range(rows)])
        db.execute("COMMIT")


def execute(path, script):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.executescript(script)


def dump(path):
    """Every row of a sound database."""
    with closing(sqlite3.connect(f"file:{path}?mode=rw", uri=True)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return list(db.iterdump())


@contextmanager
def server(path):
    """Yields a function that runs a statement in another process, and returns its rows as text."""
    command = [sys.executable, "-S", "-c", _SERVER, str(path)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def ask(statement):
            process.stdin.write(statement + "\n")
            process.stdin.flush()
            return process.stdout.readline().strip()

        ask.process = process
        ask("SELECT count(*) FROM sqlite_master")
        yield ask
