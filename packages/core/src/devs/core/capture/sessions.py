"""Sessions: their ids, their beginnings and ends, and whether their agent is still there."""

import os

from devs.core.base import clock
from devs.core.platform import processes
from devs.core.store import chain, log
from devs.core.store.rows import Json
from devs.core.store.store import Store

Process = tuple[int, int]

# The steps of session ?1 that say how far it has got. What a transcript adds to a live session is numbered after
# steps that it came before.
FIRST_HAND = "session_id = ?1 AND (NOT imported OR (SELECT origin FROM session_rows WHERE id = ?1) = 'import')"


def session_id(agent: str, external_id: str, subagent: str | None = None) -> str:
    """Made from the agent's own ids, so that hooks, imports and MCP calls meet in one session."""
    return chain.key_of("session", agent, external_id, subagent).hex()[:16]


def new_id() -> str:
    """For a session that has no id from its agent."""
    return os.urandom(8).hex()


def begin(
    store: Store,
    session: str,
    payload: Json,
    *,
    parent: str | None = None,
    process: Process | None = None,
    at: str | None = None,
    key: bytes | None = None,
) -> None:
    """Make a session, or reopen it. `parent` makes it a subagent's."""
    facts: Json = {"subagent": True, "parent_id": parent} if parent else {}
    if store.origin != "import":
        payload = {**payload, "host": os.uname().nodename}
        facts |= process_facts(process)
    log.append(store, "session.start", payload, session=session, facts=facts, at=at, key=key)


def process_facts(process: Process | None) -> Json:
    pid, started = process or (None, None)
    return {"pid": pid, "process_started": started}


def end(store: Store, session: str, status: str, payload: Json | None = None, at: str | None = None) -> None:
    """End a session and the subagents that it left running."""
    for member in reversed(with_subagents(store, session)):
        was, plan = store.row("SELECT status, plan_id FROM session_rows WHERE id = ?", member) or (None, None)
        if was == "active" or (was == "interrupted" and status == "completed" and member == session):
            details = payload if member == session else None
            log.append(store, "session.end", details, session=member, facts={"status": status}, at=at)
            if plan and status == "interrupted":
                _interrupt_plan(store, member, plan)


def _interrupt_plan(store: Store, session: str, plan: int) -> None:
    """Unless it is another session that runs the plan, or a person's, which has no process to lose."""
    running = store.value(
        "SELECT 1 FROM plan_rows p JOIN session_rows s ON s.id = p.session_id"
        " WHERE p.id = ? AND p.status = 'running' AND s.id = ? AND s.agent != 'cli'",
        plan,
        session,
    )
    if running:
        log.append(store, "plan.update", facts={"plan": plan, "status_now": "interrupted"})


def status_of(store: Store, session: str | None) -> str | None:
    status: str | None = store.value("SELECT status FROM session_rows WHERE id = ?", session)
    return status


def agent_of(store: Store, session: str | None) -> str | None:
    agent: str | None = store.value("SELECT agent FROM session_rows WHERE id = ?", session)
    return agent


def active(store: Store) -> list[str]:
    """This workspace's sessions that have not ended, without their subagents."""
    select = "SELECT id FROM session_rows WHERE workspace_id = ? AND status = 'active' AND NOT is_subagent"
    return store.column(select, store.workspace_id)


def among(family: list[str]) -> str:
    """The SQL test for steps of these sessions, which are its arguments."""
    return f"session_id IN ({','.join('?' * len(family))})"


def with_subagents(store: Store, session: str) -> list[str]:
    return [session, *store.column("SELECT id FROM session_rows WHERE parent_id = ? AND is_subagent", session)]


def departed(store: Store, sparing: str | None = None) -> list[str]:
    """This workspace's active sessions whose process is gone or, where that is unknown, that have long been silent."""
    host, found = os.uname().nodename, []
    for session, session_host, pid, started in store.rows(
        "SELECT id, host, pid, process_started FROM session_rows INDEXED BY active_sessions"
        " WHERE workspace_id = ? AND status = 'active' AND NOT is_subagent AND id IS NOT ?",
        store.workspace_id,
        sparing,
    ):
        if pid and session_host == host:
            gone = not processes.is_alive(pid, started)
        else:
            gone = last_heard(store, session) < clock.ago(store.settings.session_silence_minutes * 60)
        if gone:
            found.append(session)
    return found


def last_step(store: Store, session: str) -> tuple[str, int]:
    """Its time and number; empty and 0 if there is none."""
    newest = f"SELECT at, id FROM step_rows WHERE {FIRST_HAND} ORDER BY seq DESC LIMIT 1"
    at, step = store.row(newest, session) or ("", 0)
    return at, step


def last_heard(store: Store, session: str) -> str:
    """When a session, or one of its subagents, last did anything."""
    latest = (
        "SELECT at FROM event_log WHERE id = (SELECT max(event_id, coalesce((SELECT end_event_id FROM step_rows"
        f" WHERE {FIRST_HAND} ORDER BY seq DESC LIMIT 1), 0)) FROM session_rows WHERE id = ?1)"
    )
    return str(max(store.value(latest, member) for member in with_subagents(store, session)))
