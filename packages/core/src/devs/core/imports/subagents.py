"""Joining a subagent to its parent where only the parent's call names the other, whichever is imported first."""

from devs.core.agents.events import AgentEvent
from devs.core.capture import sessions
from devs.core.store import chain, log, queries
from devs.core.store.events import sessions as session_events
from devs.core.store.store import Store


def started_by(event: AgentEvent) -> str | None:
    """The agent's id for the subagent that a call ran."""
    return event.details.get("started_subagent") if event.details else None


def claim(store: Store, call: AgentEvent, subagent: str) -> None:
    """Note whose subagent it is, and adopt it if it was imported first."""
    parent, orphan = sessions.session_id(call.agent, call.session), sessions.session_id(call.agent, subagent)
    key = _claim_key(call.agent, subagent)
    is_top = store.value("SELECT NOT is_subagent FROM session_rows WHERE id = ?", parent)
    if not is_top or parent == orphan or log.find_key(store, key):
        return
    log.append(store, session_events.update(), session=parent, key=key, at=call.at)
    for child in (orphan, sessions.session_id(call.agent, call.session, subagent)):
        if began := store.value("SELECT started_at FROM session_rows WHERE id = ? AND origin = 'import'", child):
            log.append(store, session_events.became_subagent(parent), session=child, at=began)


def parent_of(store: Store, agent: str, subagent: str, presumed: str | None) -> str | None:
    """The agent's id for the session under which to file a subagent. One that is stored already stays where it is."""
    if queries.session_status(store, sessions.session_id(agent, subagent)):
        return None
    parent = store.value(
        "SELECT parent_id FROM session_rows WHERE is_subagent AND agent = ? AND external_id = ?", agent, subagent
    ) or store.value("SELECT session_id FROM event_log WHERE key = ?", _claim_key(agent, subagent))
    known: str | None = store.value("SELECT external_id FROM session_rows WHERE id = ?", parent)
    return known or presumed


def _claim_key(agent: str, subagent: str) -> bytes:
    return chain.key_of("subagent", agent, subagent)
