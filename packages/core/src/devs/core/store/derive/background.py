"""Derives background_rows."""

import apsw

from devs.core.store.rows import Event


def apply(db: apsw.Connection, event: Event) -> None:
    facts = event.facts
    if event.kind == "background.start":
        row = (facts["step"], event.workspace_id, event.at, facts.get("task"))
        db.execute("INSERT OR REPLACE INTO background_rows VALUES (?,?,?,?)", row)
    else:
        db.executemany("DELETE FROM background_rows WHERE step_id = ?", [(step,) for step in facts["steps"]])
