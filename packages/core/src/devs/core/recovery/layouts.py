"""Telling which table a carved row is from, and naming its values, in every format.

A migration only ever adds columns at the end of these tables, and SQLite leaves the older rows short.
"""

from contextlib import closing
from functools import cache
from typing import Any, NamedTuple

import apsw

from devs.core.store import migrations

TABLES = ("event_log", "event_payloads", "change_log", "contents", "content_pieces")
_TYPES = {"INTEGER": int, "TEXT": str, "BLOB": bytes, "REAL": float}


class Column(NamedTuple):
    name: str
    types: tuple[type, ...]  # as it is stored
    default: Any


class Layout(NamedTuple):
    table: str
    has_rowid: bool  # which is then its first column, and is stored there as NULL
    columns: tuple[Column, ...]  # in the order in which they are stored
    first_width: int  # how many of them the first format had

    def values(self, rowid: int | None, row: list[Any]) -> list[Any] | None:
        """One for each of today's columns, or None if the row cannot be from this table."""
        if self.has_rowid != (rowid is not None) or not self.first_width <= len(row) <= len(self.columns):
            return None
        if not all(type(value) in column.types for value, column in zip(row, self.columns, strict=False)):
            return None
        return [row[0] if rowid is None else rowid, *row[1:], *(one.default for one in self.columns[len(row) :])]


@cache
def layouts() -> tuple[Layout, ...]:
    with closing(apsw.Connection(":memory:")) as first, closing(apsw.Connection(":memory:")) as db:
        first.execute(migrations.schema_text(1)).fetchall()
        migrations.migrate(db)
        width = "SELECT count(*) FROM pragma_table_info(?)"
        return tuple(_layout(db, table, first.execute(width, (table,)).get) for table in TABLES)


def _layout(db: apsw.Connection, table: str, first_width: int) -> Layout:
    has_rowid = not db.execute("SELECT wr FROM pragma_table_list(?)", (table,)).get
    select = 'SELECT name, type, "notnull", dflt_value, pk FROM pragma_table_info(?) ORDER BY pk = 0, pk, cid'
    rows: list[Any] = db.execute(select, (table,)).fetchall()
    columns = []
    for name, declared, required, default, key in rows:
        stored = () if key and has_rowid else (_TYPES[declared],)
        types = stored if required and stored else (*stored, type(None))
        columns.append(Column(name, types, default and db.execute(f"SELECT {default}").get))
    return Layout(table, has_rowid, tuple(columns), first_width)
