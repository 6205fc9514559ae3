"""Sessions as trajectories and traces tell them: masked, in the order of time, with their subagents."""

import heapq
import json
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from devs.core.insight.costs import USAGE_COLUMNS
from devs.core.insight.export.masking import masked
from devs.core.insight.prices import Prices, Usage
from devs.core.store.rows import Json
from devs.core.store.store import Store

_SESSIONS = "SELECT id, agent, name, status, started_at, ended_at, external_id FROM session_rows x"
_CHILDREN = "is_subagent AND parent_id = ?"
_STEPS = """
    SELECT s.at, s.id, iif(s.kind = 'message', json_extract(e.facts, '$.role'), s.kind), s.status, ending.at,
        s.git_branch, start.body, result.body
    FROM step_rows s JOIN event_log e ON e.id = s.id
    LEFT JOIN event_payloads start ON start.event_id = s.id
    LEFT JOIN event_log ending ON ending.id = s.result_event_id
    LEFT JOIN event_payloads result ON result.event_id = s.result_event_id
    WHERE s.session_id = ? AND +s.kind IN ('prompt', 'message', 'tool') ORDER BY s.at, s.id
"""
_OPEN_CALLS = """
    SELECT s.id, instr(p.body, ?3) > 0 FROM step_rows s LEFT JOIN event_log e ON e.id = s.result_event_id
    LEFT JOIN event_payloads p ON p.event_id = e.id
    WHERE s.session_id = ?1 AND +s.kind = 'tool' AND s.at <= ?2 AND (e.at >= ?2 OR s.status = 'running')
"""
ERASED = "[erased]"


class Session(NamedTuple):
    id: str
    agent: str
    name: str | None
    status: str
    started_at: str
    ended_at: str | None
    external_id: str | None


class Entry(NamedTuple):
    at: str
    step: int
    kind: str  # prompt, assistant, system or tool
    status: str | None
    ended_at: str | None
    branch: str | None
    payload: Json  # empty if it was erased
    output: Any
    subagents: list[Session]  # those that this call started


class Response(NamedTuple):
    at: str
    event: int
    usage: Usage
    cost: float | None
    provider: str | None


class Delegation(NamedTuple):
    """The start of a subagent that cannot be put down to one call."""

    at: str
    order: int
    session: Session


class Conversations:
    def __init__(self, store: Store, prices: Prices, since: tuple[str, int], session: str | None) -> None:
        self._store, self._prices, self._since, self._session = store, prices, since, session
        self.recorder_id = store.recorder_id
        self.counts = Counter(sessions=0, steps=0, token_usage=0)

    def sessions(self) -> Iterator[Session]:
        """Each comes whole, if it or a subagent has a step since the given moment."""
        is_top = "NOT (is_subagent AND EXISTS (SELECT 1 FROM session_rows WHERE id = x.parent_id))"
        is_recent = (
            "EXISTS (SELECT 1 FROM step_rows WHERE at >= ?1 AND id > ?2 AND session_id IN"
            " (SELECT x.id UNION SELECT id FROM session_rows WHERE is_subagent AND parent_id = x.id))"
        )
        query = f"{_SESSIONS} WHERE coalesce(id = ?3, {is_top}) AND {is_recent} ORDER BY started_at, id"
        return map(self._masked_session, self._store.stream(query, *self._since, self._session))

    def subagents(self, session: Session) -> list[Session]:
        rows = self._store.rows(f"{_SESSIONS} WHERE {_CHILDREN} ORDER BY started_at, id", session.id)
        return [self._masked_session(row) for row in rows]

    def entries(self, session: Session) -> Iterator[Entry | Response | Delegation]:
        self.counts["sessions"] += 1
        by_call: dict[int | None, list[Session]] = {}
        for subagent in self.subagents(session):
            by_call.setdefault(self._starting_call(session, subagent), []).append(subagent)
        # After a prompt of the same moment.
        others = [Delegation(one.started_at, 1 << 62, one) for one in by_call.get(None, ())]
        return heapq.merge(self._steps(session, by_call), self._responses(session), others, key=lambda one: one[:2])

    def _starting_call(self, session: Session, subagent: Session) -> int | None:
        """The call that was open when it began; of several, the one whose result names it."""
        name = subagent.external_id or subagent.id
        calls = self._store.rows(_OPEN_CALLS, session.id, subagent.started_at, name)
        calls = calls if len(calls) == 1 else [call for call in calls if call[1]]
        return calls[0][0] if len(calls) == 1 else None

    def _steps(self, session: Session, by_call: dict[int | None, list[Session]]) -> Iterator[Entry]:
        store = self._store
        for at, step, kind, status, ended_at, branch, start, result in store.stream(_STEPS, session.id):
            if store.progress and not self.counts["steps"] % 1000:
                store.progress("Exporting steps", self.counts["steps"], None)
            self.counts["steps"] += 1
            payload = masked(store.masker, json.loads(start or "{}"))
            output = masked(store.masker, json.loads(result or "{}").get("output"))
            branch = masked(store.masker, branch)
            yield Entry(at, step, kind, status, ended_at, branch, payload, output, by_call.get(step, []))

    def _responses(self, session: Session) -> Iterator[Response]:
        query = f"SELECT {USAGE_COLUMNS} FROM usage_rows s WHERE session_id = ? ORDER BY at, event_id"
        for usage in map(Usage._make, self._store.stream(query, session.id)):
            self.counts["token_usage"] += 1
            shown = usage._replace(model=masked(self._store.masker, usage.model))
            yield Response(
                usage.at, usage.event_id, shown, self._prices.cost(usage), self._prices.provider(usage.model)
            )

    def _masked_session(self, row: tuple[Any, ...]) -> Session:
        found = Session._make(row)
        agent, name = masked(self._store.masker, [found.agent, found.name])
        return found._replace(agent=agent, name=name)


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
