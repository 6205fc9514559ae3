"""Derives snapshot_rows."""

import apsw

from devs.core.store.rows import Event


def apply(db: apsw.Connection, event: Event) -> None:
    payload = event.payload or {}
    db.execute(
        "INSERT INTO snapshot_rows VALUES (?,?,?,?)",
        (event.id, event.workspace_id, payload.get("name"), payload.get("message")),
    )
