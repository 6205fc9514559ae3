"""Making up for what some agents' hooks leave out: a prompt, a call's id or its end, the end of the session."""

from devs.core.agents import spec_of
from devs.core.agents.events import AgentEvent
from devs.core.capture import calls
from devs.core.store import log, queries
from devs.core.store.events.sessions import EndStatus
from devs.core.store.store import Store


def is_redundant(store: Store, event: AgentEvent, session: str, pair: str | None) -> bool:
    """Whether a late report that has no id is of something that a hook did report."""
    if not event.late or event.id:
        return False
    if event.kind == "prompt":
        prompt = _last_step(store, session, "kind = 'prompt'")
        return prompt is not None and not _has_ended_turn(store, session, prompt)
    return paired_call(store, event, session, pair) is None


def paired_call(store: Store, end: AgentEvent, session: str, pair: str | None) -> int | None:
    """The step of the open call that an end without an id belongs to."""
    ours = [call for call in calls.open_calls(store) if call.session_id == session]
    if same := [call for call in ours if call.pairing == pair]:
        return same[0].step_id
    # Another hook may have rewritten the input since the start.
    newest = ours[-1].step_id if ours and ours[-1].pairing and not end.late else None
    is_last = newest is not None and newest == _last_step(store, session, "kind = 'tool'")
    return newest if newest and is_last and log.payload_of(store, newest).get("tool") == end.tool else None


def status_of_departed(store: Store, session: str) -> EndStatus:
    """An agent that never announces its end has not been cut short if it finished its last turn."""
    if not spec_of(queries.session_agent(store, session) or "").omits_session_end:
        return "interrupted"
    last = _last_step(store, session, "kind IN ('prompt', 'tool')")
    return "completed" if last is None or _has_ended_turn(store, session, last) else "interrupted"


def _last_step(store: Store, session: str, condition: str) -> int | None:
    query = f"SELECT id FROM step_rows WHERE session_id = ? AND NOT imported AND {condition} ORDER BY seq DESC LIMIT 1"
    step: int | None = store.value(query, session)
    return step


def _has_ended_turn(store: Store, session: str, since: int) -> bool:
    query = (
        "SELECT 1 FROM event_log WHERE id > ? AND session_id = ?"
        " AND (kind = 'turn.end' OR json_extract(facts, '$.turn_end'))"
    )
    return bool(store.value(query, since, session))
