"""What else happens once a hook's events are committed."""

from collections.abc import Callable

from devs.core import diagnostics
from devs.core.agents.events import AgentEvent, EventKind
from devs.core.store.store import Store

# It may return text for the agent to read, if the agent can be given any. It must leave slow work to another process.
_Followup = Callable[[Store, list[AgentEvent], bool], str | None]


def _briefing() -> _Followup:
    from devs.core.work.after_hook import after_hook

    return after_hook


def _transcript() -> _Followup:
    from devs.core.imports.after_turn import after_hook

    return after_hook


def _upkeep() -> _Followup:
    from devs.core.maintenance.routine import after_hook

    return after_hook


def _held_space() -> _Followup:
    from devs.core.hook.held_space import after_hook

    return after_hook


def _worktrees() -> _Followup:
    from devs.core.hook.worktrees import after_hook

    return after_hook


# Each is imported only for the kinds of event listed beside it.
_FOLLOWUPS: tuple[tuple[Callable[[], _Followup], tuple[EventKind, ...]], ...] = (
    (_briefing, ("session_start", "prompt", "call_end", "turn_end", "compaction")),
    (_transcript, ("turn_end", "session_end")),
    (_worktrees, ("session_start", "call_end", "turn_end")),
    (_held_space, ("call_end",)),
    (_upkeep, ("session_start", "turn_end")),
)


def run(store: Store, events: list[AgentEvent], can_inject: bool) -> str:
    texts = []
    for load, kinds in _FOLLOWUPS:
        if any(event.kind in kinds for event in events):
            try:
                texts.append(load()(store, events, can_inject))
            except Exception as error:
                diagnostics.report(
                    store.location.recorder_dir, "followup_failed", error=error, module=load.__name__.strip("_")
                )
    return "\n\n".join(filter(None, texts))
