"""The tables of an export, and the queries that fill them."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from devs.core.store.store import Store

Row = tuple[Any, ...]


class Column(NamedTuple):
    name: str
    type: str  # text, integer, time, or the table whose id it holds


class Table(NamedTuple):
    name: str
    columns: list[Column]
    source: str  # its rows are `t`, and their steps `s`
    at: str  # the time that decides a row's day
    wanted: str = "1"  # ?1 is the earliest time, and ?2 the step after which to begin
    key: tuple[str, ...] = ("id",)
    searched: tuple[str, ...] = ()


def _columns(text: str) -> list[Column]:
    return [Column(name, kind or "text") for name, _, kind in (word.partition(":") for word in text.split())]


_BEGINNING = "(SELECT recorded_at FROM event_log WHERE id = 1)"
_RECENT = "s.at >= ?1 AND s.id > ?2"
_WITH_STEP = "t JOIN step_rows s ON s.id = t.step_id"
_ERASED = (
    "SELECT value FROM content_drops CROSS JOIN event_log e ON e.id = event_id, json_each(e.facts, '$.contents')"
    " WHERE NOT pruned"
)
# A hash would let someone guess a short private or erased file. An erasure and the plan of a write list hashes too.
_HIDDEN = {
    ("file_changes", "old_sha256"): f"iif(t.private OR t.old_sha256 IN ({_ERASED}), NULL, t.old_sha256)",
    ("file_changes", "sha256"): f"iif(t.private OR t.sha256 IN ({_ERASED}), NULL, t.sha256)",
    ("events", "facts"): "iif(instr(t.facts, 'contents'), json_remove(t.facts, '$.contents'), t.facts)",
    ("events", "payload"): "iif(t.kind = 'write.plan', NULL, t.payload)",
}

# Each comes after those that it refers to.
TABLES = (
    Table(
        "workspaces",
        _columns("id:workspaces name path parent_id:workspaces created_at:time removed_at:time"),
        "workspaces t",
        "t.created_at",
    ),
    Table(
        "sessions",
        _columns(
            "id:sessions agent external_id parent_id:sessions workspace host name description mode status"
            " started_at:time ended_at:time steps:integer"
        ),
        "sessions t",
        "t.started_at",
    ),
    Table(
        "steps",
        _columns(
            "id:steps at:time workspace session_id:sessions seq:integer prompt_id:steps kind agent author"
            " git_branch git_commit summary status imported:integer gap:integer"
        ),
        "steps t JOIN step_rows s ON s.id = t.id",
        "s.at",
        _RECENT,
        searched=("summary",),
    ),
    Table(
        "events",
        _columns("id:events at:time recorded_at:time origin kind session_id:sessions step_id:steps facts payload hash"),
        "events t LEFT JOIN step_rows s ON s.id = t.step_id",
        "coalesce(s.at, t.at)",
        "coalesce(s.at, t.at) >= ?1 AND coalesce(s.id, t.id) > ?2",
    ),
    Table(
        "messages",
        _columns("step_id:steps session_id:sessions at:time role text"),
        f"messages {_WITH_STEP}",
        "s.at",
        _RECENT,
        ("step_id",),
        ("text",),
    ),
    Table(
        "tool_calls",
        _columns(
            "step_id:steps session_id:sessions call_id tool command input output cwd permission_mode status"
            " started_at:time ended_at:time"
        ),
        f"tool_calls {_WITH_STEP}",
        "s.at",
        _RECENT,
        ("step_id",),
        ("command", "input", "output"),
    ),
    Table(
        "file_changes",
        _columns(
            "step_id:steps event_id:events workspace path change old_sha256 sha256 size:integer mode:integer"
            " certain:integer private:integer"
        ),
        f"file_changes {_WITH_STEP}",
        "s.at",
        _RECENT,
        ("event_id", "path"),
        ("path",),
    ),
    Table(
        "snapshots",
        _columns("step_id:steps name message author at:time"),
        f"snapshots {_WITH_STEP}",
        "s.at",
        _RECENT,
        ("step_id",),
    ),
    Table("plans", _columns("id:plans title status"), "plans t", _BEGINNING),
    Table(
        "tasks",
        _columns("plan_id:plans number:integer title status step_id:steps"),
        "tasks t",
        _BEGINNING,
        key=("plan_id", "number"),
    ),
    Table(
        "token_usage",
        _columns("session_id:sessions at:time model input_tokens:integer cached_tokens:integer output_tokens:integer"),
        "token_usage t",
        "t.at",
        "t.at >= ?1",
        (),
    ),
)


def value_of(table: Table, column: Column) -> str:
    return _HIDDEN.get((table.name, column.name), f"t.{column.name}")


def read(
    store: Store, table: Table, since: tuple[str, int], values: list[str] | None = None, order: str = ""
) -> Iterator[Row]:
    """A table's rows, with its own columns unless `values` gives other expressions."""
    selected = ", ".join(values or (value_of(table, column) for column in table.columns))
    query = f"SELECT {selected} FROM {table.source} WHERE {table.wanted} AND ?2 >= 0 {order}"
    for done, row in enumerate(store.stream(query, *since)):
        if store.progress and not done % 1000:
            store.progress(f"Exporting {table.name}", done, None)
        yield row
