"""What this release's schema holds. The first comment in each table says its kind."""

from contextlib import closing
from functools import cache
from typing import NamedTuple

import apsw

from devs.core.store.migrations import migrate
from devs.core.store.store import Store


class Definition(NamedTuple):
    type: str  # table, index, view or trigger
    name: str
    table: str
    sql: str

    @property
    def kind(self) -> str:
        """Of a table: Record, Contents, Derived or Cache."""
        return self.sql.partition("--")[2].partition(":")[0].strip()


@cache
def definitions() -> tuple[Definition, ...]:
    with closing(apsw.Connection(":memory:")) as db:
        migrate(db)
        rows = db.execute(
            "SELECT type, name, tbl_name, sql FROM sqlite_master WHERE sql IS NOT NULL AND name NOT LIKE 'sqlite%'"
            " AND name NOT IN (SELECT name FROM pragma_table_list WHERE type = 'shadow') ORDER BY rowid"
        )
        return tuple(map(Definition._make, rows))


def of_kind(kind: str) -> list[str]:
    return [one.name for one in definitions() if one.type == "table" and one.kind == kind]


def missing(store: Store) -> list[Definition]:
    """Those that were dropped or redefined. A release may reword a comment without a migration."""
    present = {name: _words(sql or "") for name, sql in store.rows("SELECT name, sql FROM main.sqlite_master")}
    return [one for one in definitions() if present.get(one.name) != _words(one.sql)]


def _words(sql: str) -> list[str]:
    return [word for line in sql.splitlines() for word in line.partition("--")[0].split()]
