"""Derives session_rows and usage_rows."""

import apsw

from devs.core.store.rows import Event

_TEXTS = ("name", "description", "host")
_FACTS = ("mode", "parent_id", "pid", "process_started", "plan_id", "continues", "discarded_event_id")


def apply(db: apsw.Connection, event: Event) -> None:
    facts, payload = event.facts, event.payload or {}
    if event.kind == "usage":
        # A response can be reported again with a higher count, as it streams.
        db.execute(
            "INSERT INTO usage_rows VALUES (?1,?2,?3,?4,?5,?6,?7,?8,?9,?10,?11) ON CONFLICT DO UPDATE"
            " SET input_tokens = ?5, cached_tokens = ?6, output_tokens = ?7, cache_write_tokens = ?8,"
            " cache_write_1h_tokens = ?9 WHERE ?7 > output_tokens",
            (
                *(facts["response"], event.session_id, event.at, payload.get("model"), *facts["tokens"]),
                *(*facts.get("cache_writes", (None, None)), bool(facts.get("total")), event.id),
            ),
        )
        return
    if event.kind == "session.start":
        db.execute(
            "INSERT INTO session_rows (id, agent, external_id, is_subagent, workspace_id, origin, status, started_at,"
            " event_id) VALUES (?1,?2,?3,?4,?5,?6,'active',?7,?8) ON CONFLICT DO UPDATE"
            " SET status = 'active', ended_at = NULL, workspace_id = ?5, event_id = ?8"
            ", started_at = min(started_at, ?7), origin = iif(origin = 'import', ?6, origin)",
            (
                *(event.session_id, payload.get("agent", "unknown"), payload.get("external_id")),
                *(bool(facts.get("subagent")), event.workspace_id, event.origin, event.at, event.id),
            ),
        )
    elif event.kind == "session.end":
        db.execute(
            "UPDATE session_rows SET status = ?, ended_at = ? WHERE id = ?",
            (facts["status"], event.at, event.session_id),
        )
        if facts["status"] == "completed":  # an interrupted session may yet reconnect
            db.execute("DELETE FROM state_rows WHERE owner = ?", (event.session_id,))
    elif facts.get("subagent"):
        _adopt(db, event)
    updates = {
        name: given[name] for given, names in ((payload, _TEXTS), (facts, _FACTS)) for name in names if name in given
    }
    if updates:
        columns = ", ".join(f"{name} = ?" for name in updates)
        db.execute(f"UPDATE session_rows SET {columns} WHERE id = ?", (*updates.values(), event.session_id))


def _adopt(db: apsw.Connection, event: Event) -> None:
    """The session turns out to be a subagent, so its steps go under the prompts of its parent."""
    db.execute("UPDATE session_rows SET is_subagent = 1 WHERE id = ?", (event.session_id,))
    db.execute(
        "UPDATE step_rows SET prompt_id = (SELECT id FROM step_rows p WHERE kind = 'prompt' AND session_id = ?"
        " AND p.at <= step_rows.at ORDER BY at DESC, id DESC) WHERE session_id = ? AND prompt_id IS NULL",
        (event.facts["parent_id"], event.session_id),
    )
