"""Copilot keeps its todo list in a table, which the model changes with SQL. Running that SQL again gives the list."""

from collections.abc import Iterable
from contextlib import closing, suppress
from typing import Any

import apsw

from devs.core.agents.fields import member, string

_SCHEMA = """
CREATE TABLE todos (
    id TEXT PRIMARY KEY, title TEXT NOT NULL, description TEXT, status TEXT DEFAULT 'pending', created_at, updated_at
);
CREATE TABLE todo_deps (todo_id, depends_on);
"""
# The model wrote the SQL, so it may reach nothing but these two tables, and not for long.
_ALLOWED = (
    *(apsw.SQLITE_INSERT, apsw.SQLITE_UPDATE, apsw.SQLITE_DELETE, apsw.SQLITE_SELECT, apsw.SQLITE_READ),
    *(apsw.SQLITE_FUNCTION, apsw.SQLITE_TRANSACTION),
)
_MAX_INSTRUCTIONS = 100_000  # of one statement
_MAX_VALUE_LENGTH = 100_000


def todo_list(input: Any, earlier: Iterable[Any]) -> dict[str, Any] | None:
    if not _changes_todos(input):
        return None
    with closing(apsw.Connection(":memory:")) as db:
        db.execute(_SCHEMA)
        db.limit(apsw.SQLITE_LIMIT_LENGTH, _MAX_VALUE_LENGTH)
        db.authorizer = lambda action, *_: apsw.SQLITE_OK if action in _ALLOWED else apsw.SQLITE_DENY
        db.set_progress_handler(lambda: True, _MAX_INSTRUCTIONS)
        for given in filter(_changes_todos, [*earlier, input]):
            with suppress(apsw.Error, ValueError):
                db.execute(given["query"]).fetchall()
        rows = db.execute("SELECT id, title, status FROM todos ORDER BY rowid")
        return {"todos": [{"id": key, "content": title, "status": status} for key, title, status in rows]}


def _changes_todos(input: Any) -> bool:
    query = (string(input, "query") or "").lower()
    is_write = any(verb in query for verb in ("insert", "update", "delete", "replace"))
    return is_write and "todos" in query and member(input, "database") in (None, "session")
