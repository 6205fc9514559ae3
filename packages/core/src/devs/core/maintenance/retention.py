"""Dropping the file versions that are too old or too many, beside writers that keep recording."""

import time
from collections.abc import Iterator
from typing import NamedTuple

from devs.core.base import clock
from devs.core.maintenance.replay import sibling
from devs.core.search import writer as search_index
from devs.core.store import contents, intents, log
from devs.core.store.events import upkeep as upkeep_events
from devs.core.store.store import Store
from devs.core.work.plans import checkpoints
from devs.core.workspaces import bases

GRACE_SECONDS = 86400.0  # nothing replaced this recently is dropped, or counted
_NEVER = 2**62
_LOCK_SECONDS = 0.1  # the longest that one transaction keeps a hook waiting
_PAGES_AT_ONCE = 2000
_MAX_ROUNDS = 4

# For each content, the last event that replaced it anywhere: _NEVER if it is current or protected, 0 if none had it.
_DATE_CONTENTS = """
    INSERT INTO replaced SELECT c.id, iif(until IS NULL OR EXISTS (
        SELECT 1 FROM protected p WHERE p.workspace_id = v.workspace_id AND p.event_id >= v.event_id
        AND p.event_id < until
    ), :never, until)
    FROM (
        SELECT sha256, workspace_id, coalesce( -- a file that was read late has been there since it was left pending
            (SELECT json_extract(facts, '$.completes') FROM event_log WHERE l.change = 'revealed' AND id = l.event_id),
            event_id
        ) AS event_id, coalesce(
            (SELECT min(event_id) FROM change_log later INDEXED BY change_by_path
             WHERE later.workspace_id = l.workspace_id AND later.path = l.path AND later.event_id > l.event_id),
            (SELECT event_id FROM removed WHERE id = l.workspace_id)
        ) AS until FROM change_log l WHERE length(sha256) LIMIT -1 -- keeps `until` from being worked out at each use
    ) v CROSS JOIN contents c ON c.sha256 = v.sha256
    WHERE true ON CONFLICT DO UPDATE SET event_id = max(event_id, excluded.event_id);

    INSERT OR IGNORE INTO replaced SELECT id, iif(stored_at > :recently, :never, 0) FROM contents
    WHERE id NOT IN (SELECT id FROM replaced) AND id NOT IN (SELECT piece_id FROM content_pieces);

    INSERT INTO replaced SELECT piece_id, event_id FROM content_pieces JOIN replaced ON id = content_id
    WHERE true ON CONFLICT DO UPDATE SET event_id = max(event_id, excluded.event_id);
"""


class Pruned(NamedTuple):
    versions: int = 0
    stored_bytes: int = 0
    through: int = 0  # the last event whose replaced versions went


def prune(store: Store, *, dry_run: bool = False, until: float | None = None) -> Pruned:
    """Apply retention. Call it under the upkeep lock. Past `until`, by time.monotonic, it raises InterruptError."""
    total = Pruned()
    # A version whose base went is stored whole, which can pass the size limit again.
    for _ in range(_MAX_ROUNDS):
        with sibling(store) as other:
            if until is not None:
                other.db.set_progress_handler(lambda: time.monotonic() > until, 10_000)
            with other.reading():
                planned, seen = _choose(other), log.last_event_id(other)
            if dry_run or not planned.versions:
                return planned if dry_run else total
            versions, size = _drop(other, planned, seen)
        total = Pruned(total.versions + versions, total.stored_bytes + size, max(total.through, planned.through))
    return total


def give_space_back(store: Store) -> None:
    """Shrink the file a little at a time, then the WAL if no reader is using it."""
    while store.db.pragma("auto_vacuum") == 2 and store.db.pragma("freelist_count"):
        with store.transaction():
            store.db.execute(f"PRAGMA incremental_vacuum({_PAGES_AT_ONCE})").fetchall()
        _yield_write_lock()
    empty_wal(store, wait_seconds=_LOCK_SECONDS)


def empty_wal(store: Store, *, wait_seconds: float) -> bool:
    """Checkpoint and truncate the WAL. Writers are blocked meanwhile."""
    store.db.set_busy_timeout(int(wait_seconds * 1000))
    store.db.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
    return not store.value("PRAGMA wal_checkpoint(TRUNCATE)")


def _choose(store: Store) -> Pruned:
    """Fill the temporary table `doomed`."""
    db, settings = store.db, store.settings
    db.execute(
        "CREATE TEMP TABLE protected (workspace_id, event_id, PRIMARY KEY (workspace_id, event_id)) WITHOUT ROWID;"
        " CREATE TEMP TABLE removed (id INTEGER PRIMARY KEY, event_id INTEGER);"
        " CREATE TEMP TABLE replaced (id INTEGER PRIMARY KEY, event_id INTEGER);"
        " CREATE TEMP TABLE doomed (id INTEGER PRIMARY KEY, event_id INTEGER);"
        " INSERT INTO removed SELECT workspace_id, max(id) FROM event_log WHERE kind = 'workspace.remove' GROUP BY 1"
    )
    db.executemany("INSERT OR IGNORE INTO protected VALUES (?,?)", _protected_events(store))
    db.execute(_DATE_CONTENTS, {"never": _NEVER, "recently": clock.ago(GRACE_SECONDS)})
    _spare(store, "replaced", _being_written(store))

    counted = _last_event_before(store, GRACE_SECONDS)
    through = _last_event_before(store, max(GRACE_SECONDS, settings.retention_days * 86400))
    room = settings.retention_size
    for event_id, size in store.stream(
        "SELECT event_id, sum(length(data)) FROM replaced JOIN contents USING (id) WHERE event_id BETWEEN ? AND ?"
        " GROUP BY event_id ORDER BY event_id DESC",
        through + 1,
        counted,
    ):
        if (room := room - size) < 0:
            through = event_id
            break
    db.execute("INSERT INTO doomed SELECT * FROM replaced WHERE event_id <= ?", (through,))
    return Pruned._make(
        store.row(
            "SELECT count(*), coalesce(sum(length(data)), 0), coalesce(max(event_id), 0)"
            " FROM doomed JOIN contents USING (id)"
        )
    )


def _drop(store: Store, planned: Pruned, seen: int) -> tuple[int, int]:
    versions, size, is_announced = 0, 0, False
    while store.value("SELECT 1 FROM doomed"):
        with store.transaction():
            # Whatever was recorded since the choice was made may have brought a version back into use.
            _spare(store, "doomed", _used_after(store, seen))
            _spare(store, "doomed", _being_written(store))
            if not is_announced:
                log.append(store, upkeep_events.prune(planned.through))
            seen, is_announced, stop = log.last_event_id(store), True, time.monotonic() + _LOCK_SECONDS
            while time.monotonic() < stop and (content_id := store.value("SELECT max(id) FROM doomed")):
                if not contents.is_piece(store, content_id):
                    versions += 1
                    size += store.value("SELECT length(data) FROM contents WHERE id = ?", content_id) or 0
                    search_index.forget_content(store, content_id)
                    contents.drop(store, content_id)
                store.db.execute("DELETE FROM doomed WHERE id = ?", (content_id,))
        if store.progress:
            store.progress("Dropping old versions", versions, planned.versions)
        _yield_write_lock()
    return versions, size


def _yield_write_lock() -> None:
    time.sleep(0.02)  # SQLite's lock has no queue: a waiting writer gets it only if it is free when it looks


def _protected_events(store: Store) -> list[tuple[int, int]]:
    named = store.rows("SELECT workspace_id, step_id FROM snapshot_rows WHERE name IS NOT NULL")
    return [*named, *checkpoints.protected_events(store), *bases.protected_events(store)]


def _being_written(store: Store) -> Iterator[bytes]:
    for workspace_id in store.column("SELECT id FROM workspace_rows"):
        if intent := intents.unfinished(store, workspace_id):
            yield from (side.sha256 for write in intent.writes for side in write[1:] if side and side.sha256)


def _used_after(store: Store, event_id: int) -> Iterator[bytes]:
    for sides in store.stream("SELECT old_sha256, sha256 FROM change_log WHERE event_id > ?", event_id):
        yield from filter(None, sides)


def _spare(store: Store, table: str, digests: Iterator[bytes]) -> None:
    store.db.executemany(
        f"DELETE FROM {table} WHERE id IN (SELECT id FROM contents WHERE sha256 = ?1 UNION ALL"
        " SELECT piece_id FROM contents JOIN content_pieces ON content_id = id WHERE sha256 = ?1)",
        ((digest,) for digest in digests),
    )


def _last_event_before(store: Store, seconds: float) -> int:
    """The last event that, with all before it, is at least this old.

    A time in the future says nothing: its clock was ahead, or this one is behind. Such an event counts as old only
    once a later one is.
    """
    then = clock.ago(seconds)
    newer = "SELECT id FROM event_log WHERE recorded_at > ? AND recorded_at <= ? ORDER BY id LIMIT 1"
    older = "SELECT id FROM event_log WHERE id < ? AND recorded_at <= ? ORDER BY id DESC LIMIT 1"
    return store.value(older, store.value(newer, then, clock.now()) or _NEVER, then) or 0
