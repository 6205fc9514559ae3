"""Keeping the derived tables in step with the record.

Each function here depends on the event and on earlier derived rows alone, never on the clock or the disk, so that
replaying the record gives the same tables. Each must cope with a payload that was erased.
"""

from collections.abc import Callable
from importlib import import_module

import apsw

from devs.core.store.derive import files, steps
from devs.core.store.rows import Event

# For an event kind up to its dot, the module of this package whose `apply(db, event)` it needs.
_MODULES = {
    "erase": "drops",
    "git": "workspaces",
    "prune": "drops",
    "recover": "drops",
    "notice": "notices",
    "plan": "plans",
    "session": "sessions",
    "snapshot": "snapshots",
    "state": "state",
    "usage": "sessions",
    "workspace": "workspaces",
    "write": "reversals",
}
_loaded: dict[str, Callable[[apsw.Connection, Event], None]] = {}


def apply(db: apsw.Connection, event: Event) -> None:
    family = event.kind.partition(".")[0]
    if event.step_id is not None:
        steps.apply(db, event, family)
    if event.changes or event.facts or family == "gap":
        files.apply(db, event)
    if name := _MODULES.get(family):
        if name not in _loaded:
            _loaded[name] = import_module(f"{__name__}.{name}").apply
        _loaded[name](db, event)
