"""Keeping the derived tables in step with the record.

Each function here depends on the event and on earlier derived rows alone, never on the clock or the disk, so that
replaying the record gives the same tables. Each must cope with a payload that was erased.
"""

import apsw

from devs.core.store.derive import files, steps
from devs.core.store.rows import Event


def apply(db: apsw.Connection, event: Event) -> None:
    family = event.kind.partition(".")[0]
    if event.step_id is not None:
        steps.apply(db, event, family)
    if event.changes or event.facts or family == "gap":
        files.apply(db, event)
    # Each is imported on first use, since a hook needs few of them.
    match family:
        case "background":
            from devs.core.store.derive.background import apply as derive
        case "erase" | "prune" | "recover":
            from devs.core.store.derive.drops import apply as derive
        case "effects":
            from devs.core.store.derive.side_effects import apply as derive
        case "git" | "workspace":
            from devs.core.store.derive.workspaces import apply as derive
        case "notice":
            from devs.core.store.derive.notices import apply as derive
        case "plan":
            from devs.core.store.derive.plans import apply as derive
        case "session" | "usage":
            from devs.core.store.derive.sessions import apply as derive
        case "snapshot":
            from devs.core.store.derive.snapshots import apply as derive
        case "state":
            from devs.core.store.derive.state import apply as derive
        case "write":
            from devs.core.store.derive.reversals import apply as derive
        case _:
            return
    derive(db, event)
