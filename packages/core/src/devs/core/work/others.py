"""The agents that are at work beside a session."""

from devs.core.capture import sessions
from devs.core.store.derive.plans import PlanRow
from devs.core.store.store import Store
from devs.core.work.briefing import gather

AGENTS_SESSIONS = (
    "FROM session_rows s WHERE workspace_id = ? AND origin != 'import' AND NOT is_subagent AND agent != 'run'"
    " AND agent != 'cli'"
)


def live(store: Store, workspace_id: int | None = None) -> list[str]:
    """The agents' sessions that are still running, by default in this workspace."""
    workspace_id = workspace_id or store.workspace_id
    gone = sessions.dead(store, workspace_id=workspace_id)
    active = store.column(f"SELECT id {AGENTS_SESSIONS} AND status = 'active'", workspace_id)
    return [session for session in active if session not in gone]


def working_on(store: Store, plan: PlanRow | None, *, but: str) -> str | None:
    """The live session that last changed this plan, unless it is `but`, has handed off, or stopped on an error."""
    session = plan.session_id if plan else None
    if session is None or session == but or session not in live(store) or gather.turn_error(store, session):
        return None
    handoffs = (note for note in gather.recent_notes(store, limit=20) if note.kind == "handoff")
    return None if plan and any(note.step > plan.event_id for note in handoffs) else session
