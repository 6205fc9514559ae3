"""A workspace's files at an event, and what changed between two."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from devs.core.base import paths
from devs.core.store import log
from devs.core.store.queries import StepRow
from devs.core.store.rows import CHANGE_COLUMNS, END, NOT_READ_LATE, PENDING, Change, Version, change_from_row
from devs.core.store.store import Store

OBSERVED_COLUMNS = f"event_id, step_id, change_log.workspace_id, {CHANGE_COLUMNS}"


class Observed(NamedTuple):
    event_id: int
    step_id: int
    change: Change


def files_at(store: Store, workspace_id: int, event_id: int) -> dict[bytes, Change]:
    """The last change of each path that existed and was in view, in the order of their paths."""
    rows = store.stream(
        f"SELECT {CHANGE_COLUMNS} FROM (SELECT path, max(event_id) AS event_id FROM change_log"
        " WHERE workspace_id = ? AND event_id <= ? GROUP BY path) CROSS JOIN change_log USING (event_id, path)"
        " WHERE mode IS NOT NULL AND reason IS NOT 'ignored'",
        workspace_id,
        event_id,
    )
    return {row[0]: _completed(store, workspace_id, change_from_row(row), event_id) for row in rows}


def last_change(store: Store, workspace_id: int, path: bytes, event_id: int = END) -> Change | None:
    row = store.row(
        f"SELECT {CHANGE_COLUMNS} FROM change_log INDEXED BY change_by_path"
        " WHERE workspace_id = ? AND path = ? AND event_id <= ? ORDER BY event_id DESC LIMIT 1",
        workspace_id,
        path,
        event_id,
    )
    return _completed(store, workspace_id, change_from_row(row), event_id) if row else None


def _completed(store: Store, workspace_id: int, change: Change, event_id: int) -> Change:
    """A path's last change as of an event, with the content that was read only afterwards."""
    if change.reason != PENDING:
        return change
    row = store.row(
        f"SELECT event_id, {CHANGE_COLUMNS} FROM change_log INDEXED BY change_by_path"
        " WHERE workspace_id = ? AND path = ? AND event_id > ? ORDER BY event_id LIMIT 1",
        *(workspace_id, change.path, event_id),
    )
    if row is None or "completes" not in log.facts_of(store, row[0]):
        return change
    later = change_from_row(row[1:])
    return between(change.path, change.old, later.new, later)


def changes_between(store: Store, workspace_id: int, after: int, until: int = END) -> list[Observed]:
    where = f"event_id > ? AND event_id <= ? AND +workspace_id = ? AND {NOT_READ_LATE}"
    return _observed(store, where, after, until, workspace_id)


def changes_of_step(store: Store, step: StepRow, limit: int = -1) -> list[Observed]:
    return _observed(
        store, "event_id BETWEEN ? AND ? AND step_id = ?", step.id, step.end_event_id, step.id, limit=limit
    )


def _observed(store: Store, where: str, *arguments: int, limit: int = -1) -> list[Observed]:
    select = f"SELECT {OBSERVED_COLUMNS} FROM change_log WHERE {where} ORDER BY event_id, path LIMIT ?"
    return [observed_from_row(store, row) for row in store.stream(select, *arguments, limit)]


def observed_from_row(store: Store, row: Sequence[Any]) -> Observed:
    return Observed(row[0], row[1], _completed(store, row[2], change_from_row(row[3:]), row[0]))


def before(change: Change) -> Version | None:
    """What was at the path before this change. For a revealed path, that is something not captured."""
    if change.change == "revealed" and change.old is None and change.new:
        return change.new._replace(sha256=None)
    return change.old


def net(changes: Iterable[Change]) -> list[Change]:
    """One change for each path, from its first state to its last, in the order of their paths."""
    merged: dict[bytes, Change] = {}
    for change in changes:
        if earlier := merged.get(change.path):
            change = between(change.path, before(earlier), change.new, change)._replace(
                private=earlier.private or change.private, certain=earlier.certain and change.certain
            )
        merged[change.path] = change
    return [change for _, change in sorted(merged.items()) if change.old != change.new or not change.alters_disk]


def between(path: bytes, old: Version | None, new: Version | None, like: Change) -> Change:
    """A change from one version to another, with the privacy and reason of `like`."""
    if new is None:
        word = "deleted"
    elif new.sha256 is None:
        word = "skipped"
    else:
        word = "added" if old is None else "revealed" if old.sha256 is None else "modified"
    return like._replace(path=path, change=word, old=old, new=new)


def runs(observed: list[Observed]) -> list[tuple[Version | None, Version | None]]:
    """A path's changes as (old, new), newest first, joined wherever one picks up where another left off."""
    found: list[tuple[Version | None, Version | None]] = []
    for _, _, change in sorted(observed, key=lambda o: o.event_id, reverse=True):
        if found and found[-1][0] == change.new:
            found[-1] = (change.old, found[-1][1])
        else:
            found.append((change.old, change.new))
    return found


def changes_of_path(store: Store, step_id: int, path: bytes) -> list[Observed]:
    within = "event_id BETWEEN ?1 AND (SELECT end_event_id FROM step_rows WHERE id = ?1)"
    rows = store.rows(
        f"SELECT {OBSERVED_COLUMNS} FROM change_log WHERE {within} AND step_id = ?1 AND path = ?2",
        step_id,
        path,
    )
    return [observed_from_row(store, row) for row in rows]


def is_folder_change(change: Change) -> bool:
    return all(side is None or side.is_folder for side in (change.old, change.new))


def without_implied_folders(changes: list[Change]) -> list[Change]:
    """A folder that came or went with its contents needs no line of its own."""
    implied = {folder for change in changes for folder in paths.ancestors(change.path)}
    return [c for c in changes if not (c.path in implied and is_folder_change(c) and c.change != "modified")]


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
