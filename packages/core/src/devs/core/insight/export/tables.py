"""The tables of an export, and the queries that fill them."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from devs.core.insight.export.masking import masked, masked_json, masked_summary
from devs.core.insight.prices import Prices, Usage
from devs.core.store.store import Store

Row = tuple[Any, ...]
EVERY_ROW = "1"


class Column(NamedTuple):
    name: str
    type: str  # text (which is masked), word (one of devs's own), integer, real, time, or the table whose id it holds


class Table(NamedTuple):
    name: str
    columns: list[Column]
    source: str  # its rows are `t`, and their steps `s`
    at: str  # the time that decides a row's day
    wanted: str = EVERY_ROW  # ?1 is the earliest time, and ?2 the step after which to begin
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
_MASKED_FIELD = "(SELECT json_extract(masked_json(body), '$.{}') FROM event_payloads WHERE event_id = {})"
# A hash would let someone guess a short private or erased file. An erasure and the plan of a write list hashes too.
# The details of side effects describe what the vault holds.
_COMPUTED = {
    ("file_changes", "old_sha256"): f"iif(t.private OR t.old_sha256 IN ({_ERASED}), NULL, t.old_sha256)",
    ("file_changes", "sha256"): f"iif(t.private OR t.sha256 IN ({_ERASED}), NULL, t.sha256)",
    ("events", "facts"): "iif(instr(t.facts, 'contents'), json_remove(t.facts, '$.contents'), t.facts)",
    ("events", "payload"): "iif(t.kind IN ('write.plan', 'effects'), NULL, masked_json(t.payload))",
    ("steps", "summary"): "masked_summary(t.summary, (SELECT body FROM event_payloads WHERE event_id = t.id))",
    ("tool_calls", "input"): _MASKED_FIELD.format("input", "s.id"),
    ("tool_calls", "output"): _MASKED_FIELD.format("output", "s.result_event_id"),
    ("token_usage", "cost_usd"): f"cost_usd({', '.join(f't.{name}' for name in Usage._fields)})",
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
            "id:sessions agent external_id parent_id:sessions workspace host name description mode:word status:word"
            " started_at:time ended_at:time steps:integer"
        ),
        "sessions t",
        "t.started_at",
    ),
    Table(
        "steps",
        _columns(
            "id:steps at:time workspace session_id:sessions seq:integer prompt_id:steps kind:word agent author"
            " git_branch git_commit:word summary status:word imported:integer gap:integer"
        ),
        "steps t JOIN step_rows s ON s.id = t.id",
        "s.at",
        _RECENT,
        searched=("summary",),
    ),
    Table(
        "events",
        _columns(
            "id:events at:time recorded_at:time origin:word kind:word session_id:sessions step_id:steps facts payload"
            " hash:word"
        ),
        "events t LEFT JOIN step_rows s ON s.id = t.step_id",
        "coalesce(s.at, t.at)",
        "coalesce(s.at, t.at) >= ?1 AND coalesce(s.id, t.id) > ?2",
    ),
    Table(
        "messages",
        _columns("step_id:steps session_id:sessions at:time role:word text"),
        f"messages {_WITH_STEP}",
        "s.at",
        _RECENT,
        ("step_id",),
        ("text",),
    ),
    Table(
        "tool_calls",
        _columns(
            "step_id:steps session_id:sessions call_id tool command input output cwd permission_mode status:word"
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
            "step_id:steps event_id:events workspace path change:word old_sha256 sha256 size:integer mode:integer"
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
    Table("plans", _columns("id:plans title status:word"), "plans t", _BEGINNING),
    Table(
        "tasks",
        _columns("plan_id:plans number:integer title status:word step_id:steps"),
        "tasks t",
        _BEGINNING,
        key=("plan_id", "number"),
    ),
    Table(
        "token_usage",
        _columns(
            "session_id:sessions at:time model input_tokens:integer cached_tokens:integer output_tokens:integer"
            " cache_write_tokens:integer cache_write_1h_tokens:integer cost_usd:real"
        ),
        "usage_rows t",
        "t.at",
        "t.at >= ?1",
        (),
    ),
    Table(
        "side_effects",
        _columns("step_id:steps kind:word target change:word size:integer restorable:integer note"),
        f"side_effect_rows {_WITH_STEP}",
        "s.at",
        _RECENT,
        (),
    ),
)


def add_functions(store: Store, prices: Prices) -> None:
    """Give SQL the functions that `value_of` uses."""
    masker = store.masker
    added: dict[str, Any] = {each.__name__: partial(each, masker) for each in (masked, masked_json, masked_summary)}
    added["cost_usd"] = lambda *row: prices.cost(Usage._make(row))
    for name, function in added.items():
        store.db.create_scalar_function(name, function)


def value_of(table: Table, column: Column) -> str:
    stored = f"t.{column.name}"
    return _COMPUTED.get((table.name, column.name), f"masked({stored})" if column.type == "text" else stored)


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
