"""Reading the files that a hook had no time for.

Such a file is recorded at once as `skipped`, for the reason `pending`, and its stat stays in the folder cache. Its
content is added to the same step later, but only while it still has that stat. Any other content is a later change.
"""

import os
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from functools import cache

from devs.core import diagnostics
from devs.core.agents.events import AgentEvent
from devs.core.base import paths
from devs.core.base.atomic import locked
from devs.core.base.errors import BusyError
from devs.core.base.locate import Location, require_recorder
from devs.core.capture import privacy
from devs.core.capture.calls import OpenCall
from devs.core.files import listing, reader
from devs.core.files.reader import Wanted
from devs.core.platform.spawn import start_detached
from devs.core.store import contents, log, write_lock
from devs.core.store.events import files as file_events
from devs.core.store.rows import CHANGE_COLUMNS, PENDING, Change, Version, change_from_row
from devs.core.store.store import Store

_RESCUE_SECONDS = 15.0  # that a call waits for the pending files that it is about to destroy
_PENDING_FILES = (
    "SELECT path FROM current_files INDEXED BY unusual_files"
    f" WHERE workspace_id = ? AND (private OR reason IS NOT NULL) AND reason = '{PENDING}'"
)


def exists(store: Store) -> bool:
    return store.value(_PENDING_FILES, store.workspace_id) is not None


def finish(store: Store, among: Callable[[bytes], bool] = lambda _: True, until: float | None = None) -> int:
    """Read pending files, and return how many were completed. `until` is by time.monotonic."""
    with store.reading():
        stats = _cached_stats(store, filter(among, store.column(_PENDING_FILES, store.workspace_id)))
    completed, progress = 0, store.progress
    sizes = {path: listing.unpack(packed) for path, packed in stats.items()}
    wanted = [Wanted(path, status.mode, status.size, None) for path, status in sizes.items()]
    for batch in reader.batches(wanted):
        if until is not None and time.monotonic() > until:
            break
        # Another process may be at the same work.
        unread = {file.path: last for file in batch if (last := _pending_change(store, file.path))}
        batch = [
            file._replace(neighbour=old.sha256 or None if (old := unread[file.path][1].old) else None)
            for file in batch
            if file.path in unread and _has_stat(store, file.path, stats[file.path])
        ]
        with store.using(scan_until=None, progress=lambda *_: write_lock.give_way(store.location.recorder_dir)):
            outcomes = reader.read_all(store, batch)
        outcomes = {path: one for path, one in outcomes.items() if one and _has_stat(store, path, stats[path])}
        with store.lock():
            completed += _record(store, outcomes, unread)
        if progress:
            progress("Recording files", completed, len(wanted))
    return completed


def rescue(store: Store, starting: list[OpenCall]) -> None:
    """Read first what these calls say that they will delete, move or overwrite."""
    from fnmatch import fnmatchcase

    from devs.core.guard.lookahead import foresee

    targets = {store.root + b"/" + path for call in starting for path in call.paths}
    for call in starting:
        event = AgentEvent("call_start", "", "", command=call.command, cwd=call.cwd)
        targets.update(os.fsencode(target.path) for target in foresee(event, store.location.root).targets)
    patterns = [target for target in targets if b"*" in target]

    def is_target(path: bytes) -> bool:
        places = [store.root, *(store.root + b"/" + one for one in (path, *paths.ancestors(path)))]
        return not targets.isdisjoint(places) or any(fnmatchcase(places[1], pattern) for pattern in patterns)

    if targets:
        finish(store, is_target, time.monotonic() + _RESCUE_SECONDS)


def start_in_background(location: Location) -> None:
    """Unless a process is at it already."""
    with suppress(BusyError, OSError):
        with locked(_lock_path(location), 0):
            pass
        start_detached("-m", __name__, location.root)


def _cached_stats(store: Store, wanted: Iterable[bytes]) -> dict[bytes, bytes]:
    entries = cache(listing.FolderCache(store).entries)
    seen = {path: (entries(paths.parent(path)) or {}).get(os.path.basename(path)) for path in wanted}
    return {path: one.stat for path, one in seen.items() if one}


def _has_stat(store: Store, path: bytes, packed: bytes) -> bool:
    try:
        return listing.pack(os.lstat(store.root + b"/" + path)) == packed
    except OSError:
        return False


def _pending_change(store: Store, path: bytes) -> tuple[int, Change] | None:
    """The path's last change with its event, if that left it pending."""
    row = store.row(
        f"SELECT event_id, {CHANGE_COLUMNS} FROM change_log INDEXED BY change_by_path"
        " WHERE workspace_id = ? AND path = ? ORDER BY event_id DESC LIMIT 1",
        *(store.workspace_id, path),
    )
    change = change_from_row(row[1:]) if row else None
    return (row[0], change) if change and change.reason == PENDING else None


def _record(store: Store, outcomes: dict[bytes, reader.Outcome], unread: dict[bytes, tuple[int, Change]]) -> int:
    by_event: dict[int, list[Change]] = defaultdict(list)
    for path, outcome in outcomes.items():
        event_id, pending = unread[path]
        if _pending_change(store, path) != unread[path]:
            continue
        if isinstance(outcome, Version):
            by_event[event_id].append(pending._replace(change="revealed", old=pending.new, new=outcome, reason=None))
        else:
            by_event[event_id].append(pending._replace(old=pending.new, reason=outcome))
    with store.transaction():
        for event_id, changes in sorted(by_event.items()):
            changes = privacy.with_private_copies(store, changes)
            contents.confirm(store, (change.new.sha256 for change in changes if change.new))
            step, session = store.row("SELECT step_id, session_id FROM event_log WHERE id = ?", event_id)
            event = file_events.read_late(event_id, log.facts_of(store, event_id))
            log.append(store, event, step=step, session=session, changes=changes)
    return sum(map(len, by_event.values()))


def _lock_path(location: Location) -> str:
    return os.path.join(location.devs_dir, "backlog.lock")


def _main(location: Location) -> None:
    from devs.core.capture.opening import open_store

    try:
        # When a lock stays busy, the next hook starts this again.
        with (
            suppress(BusyError),
            locked(_lock_path(location), 0.1),
            closing(open_store(location, origin="watch")) as store,
        ):
            while finish(store):
                pass
    except Exception as error:
        if os.path.exists(location.state_path):
            diagnostics.report(location.recorder_dir, "backlog_failed", error=error)


if __name__ == "__main__":
    _main(require_recorder(sys.argv[1]))
