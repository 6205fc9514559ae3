"""Starting the read of a transcript when a turn ends. The hook imports this, and does not wait for the read."""

import os
import sys

from devs.core.agents import IMPORTABLE
from devs.core.agents.events import AgentEvent
from devs.core.platform.spawn import start_detached
from devs.core.store.store import Store


def after_hook(store: Store, events: list[AgentEvent], can_inject: bool) -> None:
    for event in events:
        path = (event.details or {}).get("transcript")
        is_end = event.kind in ("turn_end", "session_end") and event.agent in IMPORTABLE
        if not (is_end and isinstance(path, str) and os.path.isabs(path) and os.path.isfile(path)):
            continue
        if not store.settings.watch:  # no process may be left running
            from devs.core.imports.catch_up import read_if_short

            read_if_short(store, path)
        else:
            start_detached("-m", __name__, store.location.root, os.path.abspath(path))


if __name__ == "__main__":
    from devs.core.imports.catch_up import main

    main(*sys.argv[1:])
