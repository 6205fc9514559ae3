"""What `status` and `log` say about upkeep."""

import os

from devs.core.base import clock, diagnostics, survivors
from devs.core.store.store import Store

_RECENT_SECONDS = 7 * 86400


def warnings(store: Store) -> list[str]:
    location, folder, since = store.location, store.survivor_folder, clock.ago(_RECENT_SECONDS)
    found = [
        f"At step {step}, devs {summary}."
        for step, summary in store.rows(
            "SELECT id, summary FROM step_rows WHERE kind = 'recover' AND at >= ? ORDER BY id DESC LIMIT 1", since
        )
    ]
    if survivors.read_note(folder, survivors.MISSED_HEAD):
        found.append("The record lacks events that it once had. See `devs verify`, then `devs recover`.")
    if not os.path.isdir(folder):
        found.append(f"The recorder has no survivor in {survivors.survivors_dir()}, so deleting .devs/ would lose it.")
    elif os.stat(location.state_path).st_nlink == 1:
        found.append(
            f"The survivor in {survivors.survivors_dir()} cannot be hard-linked to the recorder, so it is only a"
            " periodic backup. Set XDG_STATE_HOME to a folder on the project's file system."
        )
    failures = diagnostics.recent(location.recorder_dir, event="upkeep_failed", since=clock.ago(86400))
    return found + [f"Retention or the periodic backup failed: {failure.get('error')}" for failure in failures[-1:]]


def is_pruned(store: Store, workspace_id: int, step_id: int, end_event_id: int) -> bool:
    """Whether a version is gone that restoring a step's files, or undoing it, would need."""
    through = store.value("SELECT max(through) FROM content_drops") or 0
    return step_id <= through and bool(
        store.value(
            "SELECT 1 FROM change_log c WHERE event_id BETWEEN ?2 AND ?4 AND +workspace_id = ?1 AND length(old_sha256)"
            " AND NOT EXISTS (SELECT 1 FROM contents WHERE sha256 = c.old_sha256)"
            " AND (step_id = ?2 OR event_id > ?3 AND NOT EXISTS (SELECT 1 FROM change_log INDEXED BY change_by_path"
            "   WHERE workspace_id = ?1 AND path = c.path AND event_id > ?3 AND event_id < c.event_id))",
            workspace_id,
            step_id,
            end_event_id,
            through,
        )
    )
