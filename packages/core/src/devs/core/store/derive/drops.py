"""Derives content_drops."""

import apsw

from devs.core.store.rows import Event


def apply(db: apsw.Connection, event: Event) -> None:
    if event.kind == "prune":
        db.execute("INSERT INTO content_drops VALUES (?, 1, ?)", (event.id, event.facts["through"]))
    elif event.facts.get("contents"):
        db.execute("INSERT INTO content_drops VALUES (?1, 0, ?1)", (event.id,))
