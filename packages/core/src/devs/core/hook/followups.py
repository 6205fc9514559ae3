"""What else happens once a hook's events are committed."""

from importlib import import_module

from devs.core.agents.events import AgentEvent
from devs.core.base import diagnostics
from devs.core.store.store import Store

# Each module has `after_hook(store, events, can_inject) -> str | None`, which may return text for the agent to read.
# It is imported only for the kinds of event listed beside it, and must leave slow work to another process.
_FOLLOWUPS: tuple[tuple[str, tuple[str, ...]], ...] = (
    ("devs.core.work.after_hook", ("session_start", "prompt", "call_end", "turn_end", "compaction")),
    ("devs.core.imports.after_turn", ("turn_end", "session_end")),
    ("devs.core.maintenance.routine", ("session_start", "turn_end")),
)


def run(store: Store, events: list[AgentEvent], can_inject: bool) -> str:
    texts = []
    for module, kinds in _FOLLOWUPS:
        if any(event.kind in kinds for event in events):
            try:
                texts.append(import_module(module).after_hook(store, events, can_inject))
            except Exception as error:
                diagnostics.report(store.location.recorder_dir, "followup_failed", error=error, module=module)
    return "\n\n".join(filter(None, texts))
