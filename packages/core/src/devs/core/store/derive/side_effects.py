"""Derives side_effect_rows."""

import json

import apsw

from devs.core.store.events.side_effects import SideEffect
from devs.core.store.rows import Event

_DROP = (
    "UPDATE side_effect_rows SET entry = NULL, restorable = 0, note = 'its copy is no longer in the vault'"
    " WHERE entry = ?"
)


def apply(db: apsw.Connection, event: Event) -> None:
    if event.kind == "effects.drop":
        db.executemany(_DROP, [(entry,) for entry in event.facts["entries"]])
        return
    if event.facts["changed"]:
        db.execute("UPDATE step_rows SET changed = 1 WHERE id = ?", (event.step_id,))
    for position, fields in enumerate((event.payload or {}).get("effects", ())):
        # An erasure can redact the name of a field.
        known = {name: value for name, value in fields.items() if name in SideEffect._fields}
        *effect, details = SideEffect(**{"kind": "", "target": "", "change": "", **known})
        db.execute(
            f"INSERT INTO side_effect_rows (step_id, event_id, position, {', '.join(SideEffect._fields)})"
            " VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?)",
            (event.step_id, event.id, position, *effect, json.dumps(details) if details else None),
        )
