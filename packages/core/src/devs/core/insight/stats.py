"""Counting calls, failures, time, files, tokens and cost."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from devs.core.base.errors import DevsError
from devs.core.history import lookup
from devs.core.history.lookup import StepRef
from devs.core.history.times import parse_time
from devs.core.insight.costs import UNKNOWN_MODEL, USAGE_COLUMNS, Tally, cost_note, placed
from devs.core.insight.models import Grouping, StatsRow
from devs.core.insight.prices import Prices, Usage
from devs.core.store import queries
from devs.core.store.store import Store

# A subagent's work counts for the session that started it. `s` is a step or a response, and `x` its session.
_TOP_SESSION = "iif(x.is_subagent, x.parent_id, x.id)"
_NONE = "(none)"
_KEYS = {
    "session": _TOP_SESSION,
    "agent": "x.agent",
    "tool": "coalesce((SELECT json_extract(body, '$.tool') FROM event_payloads WHERE event_id = s.id), '[erased]')",
    "day": "date(s.at, 'localtime')",
    "model": f"coalesce(s.model, '{UNKNOWN_MODEL}')",  # of responses only: few agents say which model made a call
    "branch": f"coalesce(s.git_branch, '{_NONE}')",
    "prompt": f"coalesce(s.prompt_id, '{_NONE}')",
}
_WANTED = f"s.at >= ?1 AND (?2 IS NULL OR ?2 IN (x.id, {_TOP_SESSION})) AND coalesce(x.agent = ?3, 1)"
_WANTED += " AND coalesce(x.workspace_id = ?4, 1)"


def since_bounds(store: Store, since: StepRef | None) -> tuple[str, int]:
    """The earliest time, and the step after which to begin."""
    if since is None or str(since) == "0":
        return "", 0
    if at := parse_time(str(since)):
        return at, 0
    step = lookup.find_step(store, since)
    return step.at, step.id


def count(
    store: Store, by: Grouping, *, since: StepRef | None, session: str | None, agent: str | None, workspace: str | None
) -> list[StatsRow]:
    if by not in _KEYS:
        raise DevsError(f"cannot count by {by!r}", f"choose one of: {', '.join(_KEYS)}")
    with store.reading():
        at, after = since_bounds(store, since)
        filters = (
            *(at, session and lookup.find_session(store, session), agent and lookup.as_text(agent)),
            None if session and not workspace else lookup.find_workspace(store, workspace),
        )
        found = {} if by == "model" else _count_steps(store, by, (*filters, after))
        tallies = {} if by == "tool" else _count_responses(store, by, filters)
        rows = [StatsRow(key=key, **found.get(key, {}), **_fields(tallies.get(key))) for key in {**found, **tallies}]
        for row in rows:
            if by == "session":
                row.agent = queries.session_agent(store, row.key)
                row.title = queries.session_title(store, row.key)
            elif by == "prompt" and row.key != _NONE:
                row.agent, row.title = store.rows("SELECT agent, summary FROM step_rows WHERE id = ?", int(row.key))[0]
    if by in ("session", "prompt"):
        return rows
    return sorted(rows, key=lambda row: (0, 0, row.key) if by == "day" else (-row.calls, -(row.cost_usd or 0), row.key))


def total(rows: list[StatsRow]) -> StatsRow:
    """Their sum. One file can count in several rows, so files have none."""
    fields = "prompts calls failures denied seconds input_tokens cached_tokens output_tokens responses"
    sums: dict[str, Any] = {}
    for name in (*fields.split(), "cache_write_tokens", "cost_usd", "unknown_cache_writes"):
        if known := [value for row in rows if (value := getattr(row, name)) is not None]:
            sums[name] = sum(known)
    row = StatsRow(key="total", **sums, unpriced_models=sorted({one for row in rows for one in row.unpriced_models}))
    row.cost_note = cost_note(row.unpriced_models, row.unknown_cache_writes)
    return row


def _count_steps(store: Store, by: Grouping, filters: tuple[object, ...]) -> dict[str, dict[str, Any]]:
    found: dict[str, dict[str, Any]] = defaultdict(dict)

    def gather(fields: str, query: str) -> None:
        for name, *values in store.rows(query, *filters):
            found[str(name)].update(zip(fields.split(), values, strict=True))

    key, kinds = _KEYS[by], "('tool')" if by == "tool" else "('tool', 'prompt')"
    gather(
        "prompts calls failures denied seconds",
        f"SELECT {key}, sum(s.kind = 'prompt'), sum(s.kind = 'tool'), sum(s.status IS 'error'),"
        " sum(s.status IS 'denied'), round(total(iif(s.status IN ('ok', 'error'),"
        " max(0, julianday(e.at) - julianday(s.at)) * 86400, 0)), 3)"
        " FROM step_rows s JOIN session_rows x ON x.id = s.session_id"
        " LEFT JOIN event_log e ON e.id = s.result_event_id"
        f" WHERE {_WANTED} AND s.id > ?5 AND +s.kind IN {kinds} GROUP BY 1 ORDER BY min(s.at), min(s.id)",
    )
    gather(
        "files",
        f"SELECT {key}, count(DISTINCT c.path) FROM step_rows s INDEXED BY changing_steps"
        " CROSS JOIN session_rows x ON x.id = s.session_id"
        " CROSS JOIN change_log c ON c.event_id BETWEEN s.id AND s.end_event_id AND c.step_id = s.id"
        f" WHERE {_WANTED} AND s.id > ?5 AND s.changed AND s.kind = 'tool' AND c.change != 'revealed'"
        " AND c.reason IS NOT 'ignored' AND (c.mode & 61440 != 16384 OR c.old_mode & 61440 != 16384) GROUP BY 1",
    )
    return found


def _count_responses(store: Store, by: Grouping, filters: tuple[object, ...]) -> dict[str, Tally]:
    source = f"usage_rows s JOIN session_rows x ON x.id = s.session_id WHERE {_WANTED}"
    keyed: Iterator[tuple[object, Usage]]
    if by in ("branch", "prompt"):
        rows = store.stream(f"SELECT {USAGE_COLUMNS} FROM {source} ORDER BY s.session_id", *filters)
        keyed = ((getattr(place, by) or _NONE, usage) for usage, place in placed(store, map(Usage._make, rows)))
    else:
        rows = store.stream(f"SELECT {_KEYS[by]}, {USAGE_COLUMNS} FROM {source}", *filters)
        keyed = ((row[0], Usage._make(row[1:])) for row in rows)
    tallies: dict[str, Tally] = defaultdict(Tally)
    prices = Prices(store)
    for key, usage in keyed:
        tallies[str(key)].add(usage, prices.cost(usage))
    return tallies


def _fields(tally: Tally | None) -> dict[str, Any]:
    if tally is None:
        return {}
    note = cost_note(tally.unpriced_models, tally.unknown_cache_writes)
    return vars(tally) | {"unpriced_models": sorted(tally.unpriced_models), "cost_note": note}
