"""Connecting the worktrees that git's own hook missed, as it does where `core.hooksPath` is set."""

from devs.core.agents.events import AgentEvent
from devs.core.store.store import Store


def after_hook(store: Store, events: list[AgentEvent], can_inject: bool) -> None:
    event = events[-1]
    if event.kind == "call_end" and "worktree" not in f"{event.tool} {event.command}".lower():
        return
    from devs.core.git.new_worktrees import has_unmarked

    if has_unmarked(store.location.project):
        from devs.core.connect import Connections

        Connections(store.location.project).connect_worktrees()
