"""Comparing a workspace with its record."""

import stat
from collections.abc import Collection, Mapping
from typing import NamedTuple

from devs.core.files import file_limit, listing, reader
from devs.core.files.ignore import Rules
from devs.core.files.listing import FolderCache
from devs.core.files.sqlite_files import SIDECARS
from devs.core.files.walk import ABSENT, HIDDEN, Finding, Walk
from devs.core.store.rows import PENDING, Change, Version
from devs.core.store.store import Dirty, Store

_NEVER_MISSED = (b"__pycache__", b".pyc", b"_cache", b".DS_Store", b".devs-writing", *SIDECARS)
_SECONDS_PER_CHANGE = 30e-6  # that recording it takes after the scan


class Written(NamedTuple):
    """A path that devs has just written, which spares the scan from reading it."""

    version: Version
    stat: bytes


class Scan(NamedTuple):
    changes: list[Change]
    cache: FolderCache  # to be saved in the transaction that records the changes
    first: bool
    lost: list[bytes]  # ignored paths that were deleted, and that no undo can bring back
    rules: Rules
    touched: list[bytes]  # the paths in view whose stat has changed


def scan(
    store: Store,
    *,
    dirty: Dirty | None = None,
    named: Collection[bytes] = (),
    written: Mapping[bytes, Written] | None = None,
    keep: bool = True,
    read_until: float | None = None,
) -> Scan:
    """Find what changed since the last scan, looking everywhere unless `dirty` says where.

    `named` files are recorded even if they are ignored. With `keep`, new contents are stored, and the caller holds the
    workspace lock; without it nothing is written. Files that cannot be read by `read_until`, by time.monotonic, are
    skipped as pending.
    """
    written = written or {}
    first = store.value("SELECT first_event_id FROM workspace_rows WHERE id = ?", store.workspace_id) is None
    clock_ns = listing.file_system_clock(store.location.devs_dir) if keep else 0
    walk = Walk(store, clock_ns, first)
    if store.origin in ("hook", "watch"):  # a command that a person waits for always looks
        file_limit.refuse_if_unchanged(store, walk.rules.stamp)
    try:
        walk.run(dirty, [*named, *(path for path, file in written.items() if not file.version.is_folder)])
    except file_limit.TooManyFilesError as error:
        file_limit.remember(store, walk.rules.stamp, error, [path for path, one in walk.findings.items() if one.stat])
        raise
    file_limit.forget(store)

    outcomes: dict[bytes, reader.Outcome] = {}
    wanted = []
    for path, found in walk.findings.items():
        outcome = _without_reading(store, found, written.get(path))
        if isinstance(outcome, reader.Wanted):
            wanted.append(outcome)
        else:
            outcomes[path] = outcome
    if read_until is None or first:
        outcomes.update(reader.read_all(store, wanted, keep=keep))
    else:
        can_wait = {
            file.path: file for file in wanted if file.path not in named and _can_wait(walk.findings[file.path])
        }
        outcomes.update(reader.read_all(store, [file for file in wanted if file.path not in can_wait]))
        outcomes.update(
            reader.read_until(store, list(can_wait.values()), read_until - len(wanted) * _SECONDS_PER_CHANGE)
        )
        unread = {path: walk.findings[path].stat or b"" for path in can_wait if path not in outcomes}
        walk.cache.trust(unread, clock_ns)
        outcomes.update(dict.fromkeys(unread, PENDING))

    changes = []
    for path, found in walk.findings.items():
        if path in written:
            found = found._replace(before=ABSENT)
        if change := _change(walk, found, outcomes[path], first):
            changes.append(change)
    lost = [path for path in walk.vanished_hidden.values() if path not in walk.findings]
    lost = sorted(path for path in lost if not path.endswith(_NEVER_MISSED))
    return Scan(changes, walk.cache, first, lost, walk.rules, [p for p, one in walk.findings.items() if one.stat])


def _can_wait(found: Finding) -> bool:
    """A private file cannot, since masking needs its values."""
    is_private = found.private or bool(found.current and found.current.private)
    return bool(found.stat and stat.S_ISREG(listing.mode_and_size(found.stat)[0]) and not (is_private or found.reason))


def _without_reading(store: Store, found: Finding, written: Written | None) -> reader.Outcome | reader.Wanted:
    if found.stat is None:
        return None
    if found.reason in ("ignored", "unreadable"):
        return found.reason
    mode, size = listing.mode_and_size(found.stat)
    old = found.current.version if found.current else None
    if stat.S_ISDIR(mode):
        return Version(b"", mode, 0)
    if written and written.stat == found.stat:
        return written.version
    if size > store.settings.max_file_size:
        return "too_large"
    if old and old.sha256 and not found.touched:
        return old
    if found.current and found.current.reason == PENDING and not found.touched:
        return PENDING
    mode = reader.LINK_MODE if stat.S_ISLNK(mode) else mode
    return reader.Wanted(found.path, mode, size, old.sha256 or None if old else None)


def _change(walk: Walk, found: Finding, outcome: reader.Outcome, first: bool) -> Change | None:
    path, current = found.path, found.current
    old = current.version if current else None
    if outcome is None:
        return Change(path, "deleted", old, None, current.private) if current else None

    if current:
        private = current.private or found.private
    else:
        private = found.private or found.before == HIDDEN or (not first and bool(walk.store.was_private(path)))
    private = private and not walk.rules.made_public(path)

    if isinstance(outcome, str):
        assert found.stat
        if current and current.reason == outcome and not (found.touched and outcome in ("too_large", PENDING)):
            return None
        mode, size = listing.mode_and_size(found.stat)
        if outcome == PENDING and current is None and found.before != ABSENT:
            old = Version(None, mode, size)  # it was there before, out of view, so no undo may delete it
        return Change(path, "skipped", old, Version(None, mode, 0 if stat.S_ISDIR(mode) else size), private, outcome)

    private = private and not outcome.is_folder
    if current is None:
        word = "added" if found.before == ABSENT else "revealed"
    elif current.version.sha256 is None:
        word = "modified" if current.reason == PENDING else "revealed"
    elif outcome != old:
        word = "modified"
    elif (private, found.reason) != (current.private, current.reason):
        word = "revealed"  # the same bytes, seen under other terms
    else:
        return None
    return Change(path, word, old, outcome, private, found.reason)
