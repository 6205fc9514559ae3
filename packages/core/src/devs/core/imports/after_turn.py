"""Starting the read of a transcript when a turn ends. The hook imports this, and does not wait for the read."""

import os
import sys

from devs.core.agents.events import AgentEvent
from devs.core.store.store import Store

AGENTS_WITH_TRANSCRIPTS = ("claude", "codex", "gemini")


def after_hook(store: Store, events: list[AgentEvent], can_inject: bool) -> None:
    for event in events:
        path = (event.details or {}).get("transcript")
        is_end = event.kind in ("turn_end", "session_end") and event.agent in AGENTS_WITH_TRANSCRIPTS
        if not (is_end and isinstance(path, str) and os.path.isabs(path) and os.path.isfile(path)):
            continue
        if not store.settings.watch:  # no process may be left running
            from devs.core.imports.catch_up import read_if_short

            read_if_short(store, path)
        else:
            # -P: a project's own `devs` folder or `json.py` must not be imported in place of the real one.
            _start_detached([sys.executable, "-P", "-m", "devs.core.imports.catch_up", store.location.root, path])


def _start_detached(command: list[str]) -> None:
    """Through a shell that leaves at once, so that the resident recorder has no child to collect later."""
    # An agent waits until its hook's output is closed, by children too.
    quiet = [(os.POSIX_SPAWN_OPEN, descriptor, os.devnull, os.O_RDWR, 0) for descriptor in (0, 1, 2)]
    shell = os.posix_spawn(
        "/bin/sh", ["sh", "-c", '"$@" &', "sh", *command], os.environ, file_actions=quiet, setsid=True
    )
    os.waitpid(shell, 0)
