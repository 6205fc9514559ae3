"""Deciding whether an agent has anything to be told. Most hooks cost one query here, and load nothing more."""

import os

from devs.core.agents import spec_of
from devs.core.agents.events import AgentEvent
from devs.core.agents.plan_tools import PLAN_TOOLS
from devs.core.capture.sessions import session_id
from devs.core.store.store import Store

# The writes that a session has yet to hear of; 0 if it is owed a briefing, and -1 if a notice of shared files.
_OWED = """
SELECT id FROM step_rows INDEXED BY steps_by_kind
WHERE kind IN ('undo', 'redo', 'restore') AND workspace_id = ?2 AND session_id IS NOT ?1 AND status != 'running'
    AND id > coalesce(
        (SELECT step_id FROM notice_rows WHERE session_id = ?1 AND about = 'undo'),
        (SELECT id FROM step_rows WHERE session_id = ?1 AND seq = 1)
    )
UNION ALL SELECT 0 FROM notice_rows WHERE session_id = ?1 AND about = 'compaction'
UNION ALL SELECT DISTINCT -1 FROM notice_rows WHERE session_id = ?1 AND about GLOB 'shared *' AND step_id
"""
# Whether one of a session's last steps changed files while another session is open.
_HAS_COMPANY = """
SELECT 1 FROM session_rows INDEXED BY active_sessions
WHERE workspace_id = ?3 AND status = 'active' AND NOT is_subagent AND id != ?2 AND origin != 'import'
    AND 1 IN (SELECT changed FROM step_rows WHERE session_id = ?1 ORDER BY seq DESC LIMIT 5)
"""


def after_hook(store: Store, events: list[AgentEvent], can_inject: bool) -> str | None:
    event, settings = events[-1], store.settings
    session = session_id(event.agent, event.session, event.subagent)
    # The turn's end makes up for a plan that changed by way of the spool.
    may_be_stale = event.kind == "turn_end" or (event.tool in PLAN_TOOLS and not event.late)
    if may_be_stale and os.path.exists(store.root + b"/TODO.md"):
        from devs.core.work.plans import todo

        todo.refresh(store)

    top = session_id(event.agent, event.session, None)
    has_edited = settings.notify_shared and event.kind == "call_end"
    if has_edited and store.value(_HAS_COMPANY, session, top, store.workspace_id):
        from devs.core.work.briefing.shared_files import note_edits

        note_edits(store, session, top)

    owed = store.column(_OWED, session, store.workspace_id) if can_inject else []
    writes = sorted(one for one in owed if one > 0) if settings.notify_undo else []
    may_brief = settings.brief_on_start and not event.subagent
    if event.kind == "session_start" and not event.subagent:
        from devs.core.work.briefing import launches

        if launches.claim(store, session, event.agent):
            may_brief = False  # its first prompt is the briefing
    is_new = can_inject and _is_first_heard_reply(store, event, session)
    is_briefed = may_brief and can_inject and (event.kind == "session_start" or is_new or 0 in owed)
    is_compacted = may_brief and event.kind == "compaction" and not spec_of(event.agent).restarts_after_compaction
    may_loop = settings.notify_loops and can_inject and (event.status == "error" or event.kind == "prompt")
    if not (writes or is_briefed or is_compacted or may_loop or -1 in owed):
        return None

    from devs.core.work.briefing import notices, shared_files

    if is_compacted:
        notices.owe_briefing(store, session)
    texts = (
        notices.briefing(store, session, event, is_owed=0 in owed, is_new=is_new) if is_briefed else None,
        notices.taken_back(store, session, writes) if writes else None,
        notices.loop(store, session) if may_loop else None,
        shared_files.notice(store, session) if -1 in owed else None,
    )
    return "\n\n".join(filter(None, texts)) or None


def _is_first_heard_reply(store: Store, event: AgentEvent, session: str) -> bool:
    """Whether this ends the first call of an agent that could not be briefed at its start, nor was at its launch."""
    if event.kind != "call_end" or not spec_of(event.agent).ignores_start_reply:
        return False
    ended = "SELECT 1 FROM step_rows WHERE session_id = ? AND kind = 'tool' AND status != 'running' LIMIT 2"
    told = "SELECT 1 FROM notice_rows WHERE session_id = ? AND about IN ('launch', 'briefing')"
    return len(store.column(ended, session)) == 1 and not store.value(told, session)
