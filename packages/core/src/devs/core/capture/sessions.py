"""Sessions: their ids, their beginnings and ends, and whether their agent is still there."""

import os

from devs.core.base import clock
from devs.core.platform import processes
from devs.core.store import chain, log, queries
from devs.core.store.events import sessions as session_events
from devs.core.store.store import Store

Process = session_events.Process


def session_id(agent: str, external_id: str, subagent: str | None = None) -> str:
    """Made from the agent's own ids, so that hooks, imports and MCP calls meet in one session."""
    return chain.key_of("session", agent, external_id, subagent).hex()[:16]


def new_id() -> str:
    """For a session that has no id from its agent."""
    return os.urandom(8).hex()


def begin(
    store: Store,
    session: str,
    details: session_events.SessionDetails,
    *,
    parent: str | None = None,
    process: Process | None = None,
    at: str | None = None,
    key: bytes | None = None,
) -> None:
    """Make a session, or reopen it. `parent` makes it a subagent's."""
    host = None if store.origin == "import" else os.uname().nodename
    start = session_events.start(details, parent=parent, host=host, process=process)
    log.append(store, start, session=session, at=at, key=key)


def end(
    store: Store, session: str, status: session_events.EndStatus, reason: str | None = None, at: str | None = None
) -> None:
    """End a session and the subagents that it left running."""
    for member in reversed(queries.with_subagents(store, session)):
        was, plan = store.row("SELECT status, plan_id FROM session_rows WHERE id = ?", member) or (None, None)
        if was == "active" or (was == "interrupted" and status == "completed" and member == session):
            log.append(store, session_events.end(status, reason if member == session else None), session=member, at=at)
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
        from devs.core.store.events import work as work_events

        log.append(store, work_events.plan_interrupted(plan))


def dead(store: Store, sparing: str | None = None, workspace_id: int | None = None) -> list[str]:
    """A workspace's active sessions whose process is gone or, where that is unknown, that have long been silent."""
    host, found = os.uname().nodename, []
    for session, session_host, pid, started in store.rows(
        "SELECT id, host, pid, process_started FROM session_rows INDEXED BY active_sessions"
        " WHERE workspace_id = ? AND status = 'active' AND NOT is_subagent AND id IS NOT ?",
        workspace_id or store.workspace_id,
        sparing,
    ):
        alive = processes.is_alive(pid, started) if pid and session_host == host else None
        if alive is None:
            alive = queries.last_heard(store, session) >= clock.ago(store.settings.session_silence_minutes * 60)
        if not alive:
            found.append(session)
    return found
