"""Derives what each write to the files took back."""

import apsw

from devs.core.base.paths import unescape
from devs.core.store.rows import Event


def apply(db: apsw.Connection, event: Event) -> None:
    if event.kind != "write.end":
        return
    parts = (event.payload or {}).get("reversed_paths", {})
    db.executemany(
        "INSERT OR IGNORE INTO reversals VALUES (?,?,?)",
        [
            *((step, event.step_id, b"") for step in event.facts.get("reversed", ())),
            *((int(step), event.step_id, unescape(path)) for step, paths in parts.items() for path in paths),
        ],
    )
    if lines := (event.payload or {}).get("reversed_lines"):
        db.executemany(
            "INSERT OR IGNORE INTO line_reversals VALUES (?,?,?)",
            [(int(step), event.step_id, unescape(path)) for step, paths in lines.items() for path in paths],
        )
