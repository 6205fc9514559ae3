"""Derives current_files, and whether a workspace's files are known."""

import apsw

from devs.core.base.paths import parent
from devs.core.store.rows import Event


def apply(db: apsw.Connection, event: Event) -> None:
    workspace = event.workspace_id
    if event.changes:
        db.executemany(
            "DELETE FROM current_files WHERE workspace_id = ? AND folder = ? AND path = ?",
            [(workspace, parent(c.path), c.path) for c in event.changes if c.new is None or c.reason == "ignored"],
        )
        db.executemany(
            "INSERT OR REPLACE INTO current_files VALUES (?,?,?,?,?,?,?,?)",
            (
                (workspace, parent(c.path), c.path, *c.new, c.private, c.reason)
                for c in event.changes
                if c.new is not None and c.reason != "ignored"
            ),
        )
    if event.facts.get("first"):
        db.execute("UPDATE workspace_rows SET first_event_id = ?, in_gap = 0 WHERE id = ?", (event.id, workspace))
    elif event.facts.get("gap") or event.kind == "gap":
        db.execute("UPDATE workspace_rows SET in_gap = ? WHERE id = ?", (event.kind != "gap", workspace))
