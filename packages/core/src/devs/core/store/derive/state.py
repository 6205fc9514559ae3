"""Derives state_rows."""

import apsw

from devs.core.store.rows import Event


def apply(db: apsw.Connection, event: Event) -> None:
    owner = event.session_id if event.facts["scope"] == "session" else str(event.workspace_id)
    db.execute("INSERT INTO state_rows VALUES (?,?,?)", (owner, event.facts["slot"], event.id))
