"""Derives notice_rows."""

import apsw

from devs.core.store.rows import Event


def apply(db: apsw.Connection, event: Event) -> None:
    about = event.facts["about"]
    if about == "briefing":
        db.execute("DELETE FROM notice_rows WHERE session_id = ? AND about = 'compaction'", (event.session_id,))
    db.execute("INSERT OR REPLACE INTO notice_rows VALUES (?,?,?)", (event.session_id, about, event.facts["step"]))
