"""Counting calls, failures, time, files and tokens."""

from collections import defaultdict
from typing import Any

from devs.core.base.errors import DevsError
from devs.core.history import lookup
from devs.core.history.lookup import StepRef
from devs.core.history.times import parse_time
from devs.core.insight.models import Grouping, StatsRow
from devs.core.store import queries
from devs.core.store.store import Store

# A subagent's work counts for the session that started it. `s` is a step or a response, and `x` its session.
_TOP_SESSION = "iif(x.is_subagent, x.parent_id, x.id)"
_KEYS = {
    "session": _TOP_SESSION,
    "agent": "x.agent",
    "tool": "coalesce((SELECT json_extract(body, '$.tool') FROM event_payloads WHERE event_id = s.id), '[erased]')",
    "day": "date(s.at, 'localtime')",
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
    key = _KEYS[by]
    found: dict[str, dict[str, Any]] = defaultdict(dict)

    def gather(fields: str, query: str, *arguments: object) -> None:
        for name, *values in store.rows(query, *arguments):
            found[str(name)].update(zip(fields.split(), values, strict=True))

    with store.reading():
        at, after = since_bounds(store, since)
        filters = (
            *(at, session and lookup.find_session(store, session), agent and lookup.as_text(agent)),
            None if session and not workspace else lookup.find_workspace(store, workspace),
        )
        kinds = "('tool')" if by == "tool" else "('tool', 'prompt')"
        gather(
            "prompts calls failures denied seconds",
            f"SELECT {key}, sum(s.kind = 'prompt'), sum(s.kind = 'tool'), sum(s.status IS 'error'),"
            " sum(s.status IS 'denied'), round(total(iif(s.status IN ('ok', 'error'),"
            " max(0, julianday(e.at) - julianday(s.at)) * 86400, 0)), 3)"
            " FROM step_rows s JOIN session_rows x ON x.id = s.session_id"
            " LEFT JOIN event_log e ON e.id = s.result_event_id"
            f" WHERE {_WANTED} AND s.id > ?5 AND +s.kind IN {kinds} GROUP BY 1 ORDER BY min(s.at)",
            *(*filters, after),
        )
        gather(
            "files",
            f"SELECT {key}, count(DISTINCT c.path) FROM step_rows s INDEXED BY changing_steps"
            " CROSS JOIN session_rows x ON x.id = s.session_id"
            " CROSS JOIN change_log c ON c.event_id BETWEEN s.id AND s.end_event_id AND c.step_id = s.id"
            f" WHERE {_WANTED} AND s.id > ?5 AND s.changed AND s.kind = 'tool' AND c.change != 'revealed'"
            " AND c.reason IS NOT 'ignored' AND (c.mode & 61440 != 16384 OR c.old_mode & 61440 != 16384) GROUP BY 1",
            *(*filters, after),
        )
        if by != "tool":
            gather(
                "input_tokens cached_tokens output_tokens",
                f"SELECT {key}, sum(input_tokens), sum(cached_tokens), sum(output_tokens)"
                f" FROM usage_rows s JOIN session_rows x ON x.id = s.session_id WHERE {_WANTED} GROUP BY 1",
                *filters,
            )
        rows = [StatsRow(key=name, **values) for name, values in found.items()]
        if by == "session":
            for row in rows:
                row.agent = queries.session_agent(store, row.key)
                row.title = queries.session_title(store, row.key)
            return rows
    return sorted(rows, key=lambda row: (0 if by == "day" else -row.calls, row.key))
