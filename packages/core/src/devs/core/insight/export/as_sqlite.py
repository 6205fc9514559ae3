"""An export with real tables, foreign keys and full-text search, as Datasette likes them.

This file is opened through `sqlite3`, by sqlite-utils, and the recorder through apsw. Neither may open the other's.
"""

import sqlite3
from contextlib import closing

from sqlite_utils import Database

from devs.core.insight.export import tables
from devs.core.insight.export.tables import TABLES, Table
from devs.core.store.store import Store

_TYPES = {"text": str, "word": str, "time": str, "sessions": str, "real": float}
_TARGETS = {table.name for table in TABLES}


def write_sqlite(store: Store, path: str, since: tuple[str, int]) -> dict[str, int]:
    try:
        with closing(Database(path)) as db:
            db.execute("PRAGMA journal_mode = OFF")  # the file is given its name only once it is whole
            db.execute("PRAGMA synchronous = OFF")
            counts = {table.name: _copy(store, db, table, since) for table in TABLES}
            if since != ("", 0):
                _drop_loose_references(db)
            db.index_foreign_keys()
            return counts
    except sqlite3.OperationalError as error:
        raise OSError(0, str(error)) from error


def _copy(store: Store, db: Database, table: Table, since: tuple[str, int]) -> int:
    made = db.table(table.name).create(
        {column.name: _TYPES.get(column.type, int) for column in table.columns},
        pk=table.key[0] if len(table.key) == 1 else table.key or None,
        foreign_keys=[(name, kind, "id") for name, kind in table.columns if kind in _TARGETS and name != "id"],
    )
    with db.conn:
        marks = ", ".join("?" * len(table.columns))
        # Masking can make two paths of one event alike.
        db.conn.executemany(f"INSERT OR IGNORE INTO {table.name} VALUES ({marks})", tables.read(store, table, since))
    if table.searched:
        made.enable_fts(table.searched, tokenize="porter")
    return made.count


def _drop_loose_references(db: Database) -> None:
    """Clear the references to steps from before the export begins."""
    with db.conn:
        for table, column in (("steps", "prompt_id"), ("tasks", "step_id")):
            db.conn.execute(f"UPDATE {table} SET {column} = NULL WHERE {column} NOT IN (SELECT id FROM steps)")
