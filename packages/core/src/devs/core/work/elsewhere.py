"""The sessions of the other workspaces that are worth a mention here."""

import shlex

from devs.core.store import queries
from devs.core.store.store import Store
from devs.core.work.models import OtherSession
from devs.core.work.others import AGENTS_SESSIONS, live

_MAX_SEARCHED = 20


def sessions_elsewhere(store: Store) -> list[OtherSession]:
    """The live sessions of the other workspaces, and the interrupted ones that nobody has followed or discarded."""
    found = []
    workspaces = "SELECT id, name, path FROM workspace_rows WHERE removed_at IS NULL AND id != ?"
    for workspace_id, name, path in store.rows(workspaces, store.workspace_id):
        running = live(store, workspace_id)
        for session in [*running, *_interrupted(store, workspace_id, running)]:
            other = OtherSession(
                id=session,
                agent=queries.session_agent(store, session) or "",
                status="live" if session in running else "interrupted",
                title=queries.session_title(store, session),
                last_heard=queries.last_heard(store, session),
                workspace=name,
                command=f"devs -C {shlex.quote(path)} resume {session[:8]}",
            )
            found.append(other)
    return sorted(found, key=lambda other: other.last_heard, reverse=True)


def _interrupted(store: Store, workspace_id: int, running: list[str]) -> list[str]:
    rows = store.rows(
        "SELECT id, status, coalesce(discarded_event_id, 0), (SELECT id FROM step_rows WHERE session_id = s.id"
        f" AND seq = 1) {AGENTS_SESSIONS} ORDER BY event_id DESC LIMIT ?",
        workspace_id,
        _MAX_SEARCHED,
    )
    latest_start = max((first or 0 for *_, first in rows), default=0)
    return [
        session
        for session, status, discarded, first in rows
        if first
        and status != "completed"
        and session not in running
        and queries.last_step(store, session)[1] >= max(discarded, latest_start)
    ]
