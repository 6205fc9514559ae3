"""Telling an agent that what it deleted still takes space, since it may have been trying to free some."""

from devs.core.agents.events import AgentEvent
from devs.core.base.sizes import format_size
from devs.core.capture.sessions import session_id
from devs.core.protect.vault import LARGE
from devs.core.store.store import Store

# Of the call that has just ended.
_HELD = """
SELECT total(size) FROM side_effect_rows WHERE entry IS NOT NULL AND destructive AND step_id = (
    SELECT id FROM (SELECT id, result_event_id FROM step_rows WHERE session_id = ? ORDER BY seq DESC LIMIT 20)
    ORDER BY result_event_id DESC LIMIT 1
)
"""


def after_hook(store: Store, events: list[AgentEvent], can_inject: bool) -> str | None:
    event = events[-1]
    if not (can_inject and event.effect == "any"):
        return None
    held = store.value(_HELD, session_id(event.agent, event.session, event.subagent))
    if held <= LARGE:
        return None
    return (
        f"devs: the {format_size(held)} that this call deleted are kept for undo, so that space is not free yet."
        " If the space is needed, ask the user to run `devs gc`, which frees it for good."
    )
