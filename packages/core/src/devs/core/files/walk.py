"""The first half of a scan: finding, from stats alone, which paths may have changed."""

import errno
import os
import stat
import time
from collections import Counter
from collections.abc import Collection
from hashlib import sha256
from typing import NamedTuple

from devs.core.base import paths
from devs.core.base.errors import BusyError
from devs.core.files import listing
from devs.core.files.file_limit import TooManyFilesError
from devs.core.files.ignore import Rules, Verdict
from devs.core.files.listing import CachedFolder, FolderCache, Listing, Seen
from devs.core.git.dirs import read_quietly
from devs.core.platform import folding
from devs.core.privacy.private_names import is_private_name
from devs.core.store.rows import Version
from devs.core.store.store import Dirty, Store

# What can be said of a path that the recorder does not have.
ABSENT = "absent"  # it was not there at the last scan
HIDDEN = "hidden"  # it was there, but ignored
UNSEEN = "unseen"  # nothing

_NAMED_FILES = b"\0named"  # the row of folder_cache for ignored files that a tool named
_NO_FILE = bytes(listing.STAT_SIZE)
_CURRENT = "SELECT path, sha256, mode, size, private, reason FROM current_files"


class Current(NamedTuple):
    """A row of current_files."""

    version: Version
    private: bool
    reason: str | None


class Finding(NamedTuple):
    path: bytes
    current: Current | None
    stat: bytes | None  # None if the path is gone
    before: str = ABSENT  # matters only without `current`
    private: bool = False  # by its name or by being ignored
    reason: str | None = None  # ignored, unreadable or named
    touched: bool = True  # False if only the rules changed


class _Visit(NamedTuple):
    folder: bytes
    rules_above: bytes
    deep: bool  # also visit subfolders that look unchanged
    before: str | None = None  # for a folder new to the recorder, what can be said of everything in it


class Walk:
    def __init__(self, store: Store, clock_ns: int, first: bool) -> None:
        self.store = store
        self.rules = Rules(store.root)
        self.cache = FolderCache(store)
        self.findings: dict[bytes, Finding] = {}
        self._clock_ns = clock_ns
        self._first = first
        self._visited: set[bytes] = set()
        self._left: set[bytes] = set()  # folders that are gone or out of view
        self.vanished_hidden: dict[tuple[int, int], bytes] = {}  # ignored paths that are gone, by identity
        self._new_files = 0

    def run(self, dirty: Dirty | None, named: Collection[bytes]) -> None:
        settings = self.store.settings
        top = self.rules.stamp + b"%d" % settings.max_file_size
        root = self.cache.get(b"")
        if dirty is None or root is None or root.rules_above != top:
            self.cache.load_all()
            self._descend(_Visit(b"", top, True, ABSENT if self._first else None))
        else:
            stale = self.cache.stale_for_index(self.rules.tracked.stamp)
            for folder in sorted({*dirty.folders, *dirty.trees, *stale}):  # parents come first
                cached = self.cache.get(folder)
                if cached and folder not in self._visited and self._left.isdisjoint([folder, *paths.ancestors(folder)]):
                    self._descend(_Visit(folder, cached.rules_above, False), dirty.trees)
        self._check_named(named)
        self._reveal_moved()
        self._check_file_limit()

    def _descend(self, start: _Visit, trees: Collection[bytes] = ()) -> None:
        pending = [start]
        while pending:
            visit = pending.pop()
            if visit.folder in trees:
                visit = visit._replace(deep=True)
            pending += self._visit(visit)
            check_deadline(self.store)

    def _visit(self, visit: _Visit) -> list[_Visit]:
        folder = visit.folder
        self._visited.add(folder)
        if self.store.watcher:
            self.store.watcher.entering(folder)
        try:
            listed = listing.list_folder(self.store.root + b"/" + folder)
        except OSError as error:
            if not folder or error.errno in (errno.EMFILE, errno.ENFILE, errno.ENOMEM):
                raise
            self._lose_folder(folder, gone=error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP))
            return []
        cached = None if visit.before else self.cache.get(folder)
        same_rules = (
            cached is not None
            and cached.rules_above == visit.rules_above
            and cached.tracked_stamp in (None, self.rules.tracked.stamp)
        )
        if cached and folder and listed.has_git:  # a nested repository has rules in files that no listing shows
            same_rules = same_rules and cached.rules_below == self._rules_below(visit, listing.split(listed.names))
        if cached and same_rules and cached.signature == listed.signature():
            children = listing.split(cached.children) if visit.deep else ()
            return [_Visit(paths.join(folder, name), cached.rules_below, True) for name in children]
        return self._compare(visit, listed, cached, same_rules)

    def _compare(self, visit: _Visit, listed: Listing, cached: CachedFolder | None, same_rules: bool) -> list[_Visit]:
        """Set a folder's entries against the cache and the record."""
        folder, entries = visit.folder, listed.entries()
        rules_below = self._rules_below(visit, listing.split(listed.names))
        new_rules_below = cached is None or cached.rules_below != rules_below
        same_rules = same_rules and not new_rules_below
        earlier = self.cache.entries(folder) if cached else None
        recorded = self._current("WHERE workspace_id = ? AND folder = ?", self.store.workspace_id, folder)
        needs_index = bool(cached and same_rules and cached.tracked_stamp is not None)  # empty while there is no index

        prefix, largest = paths.join(folder, b""), self.store.settings.max_file_size
        visits, children, stats, in_view = [], [], [], bytearray()
        for name, packed in entries:
            path = prefix + name
            mode, size = listing.mode_and_size(packed)
            is_folder = stat.S_ISDIR(mode)
            current = recorded.pop(path, None)
            seen = earlier.pop(name, None) if earlier else None
            touched = seen is None or seen.stat != packed
            before = visit.before or (UNSEEN if earlier is None else _said_of(seen))
            if seen and not touched and same_rules and seen.in_view == bool(current):
                visible = seen.in_view
            else:
                verdict = self.rules.verdict(path, is_folder)
                visible = verdict.in_view and listing.is_recordable(mode)
                needs_index |= verdict not in (Verdict.RECORD, Verdict.EXCLUDED) or before == HIDDEN
                # Git's index also says whether a file stays private, which a new one may turn out to be.
                needs_index |= (current.private if current else not self._first) or is_private_name(name)
                if visible:
                    self._arrive(Finding(path, current, packed, before, verdict is Verdict.PRIVATE, None, touched))
                elif current and current.reason != "named":
                    self._leave(path, current, packed if listing.is_recordable(mode) else None, "ignored")
            if visible and is_folder:
                children.append(name)
                is_new = not (current and current.version.is_folder and current.reason is None)
                if visit.deep or touched or new_rules_below or is_new:
                    inside = None if not is_new else before if not current else UNSEEN if current.reason else ABSENT
                    visits.append(_Visit(path, rules_below, visit.deep, inside))
            is_read = visible and size <= largest
            stats.append(listing.settled(packed, self._clock_ns) if is_read else packed)
            in_view.append(visible)

        for path, current in recorded.items():
            self._leave(path, current, None)
        self._note_vanished(folder, earlier or {})
        kept = Listing(listed.names, b"".join(stats))
        stamp = self.rules.tracked.stamp if needs_index else None
        signature = listed.signature() if kept == listed else b""
        row = CachedFolder(signature, visit.rules_above, rules_below, stamp, b"\0".join(children))
        self.cache.put(folder, row, kept, bytes(in_view))
        return visits

    def _rules_below(self, visit: _Visit, listed: list[bytes]) -> bytes:
        rules = visit.rules_above
        if b".gitignore" in listed:
            own = read_quietly(self.store.root + b"/" + paths.join(visit.folder, b".gitignore"), follow_symlinks=False)
            rules = sha256(rules + own).digest()[:8]
        if visit.folder and b".git" in listed:
            rules = sha256(rules + self.rules.nested_stamp(visit.folder)).digest()[:8]
        if b"pyvenv.cfg" in listed:  # such a folder is in view only for what git tracks in it
            rules = sha256(b"pyvenv.cfg" + rules).digest()[:8]
        return rules

    def _arrive(self, finding: Finding) -> None:
        assert finding.stat
        if finding.current is None:
            self._new_files += not stat.S_ISDIR(listing.mode_and_size(finding.stat)[0])
            if self._new_files > self.store.settings.max_files:
                self._refuse_size()
        elif finding.current.version.is_folder and not stat.S_ISDIR(listing.unpack(finding.stat).mode):
            self._leave_tree(finding.path, None)
        self.findings[finding.path] = finding

    def _leave(self, path: bytes, current: Current, packed: bytes | None, reason: str | None = None) -> None:
        """A recorded path is gone, or is still there but out of view."""
        self.findings[path] = Finding(path, current, packed, reason=reason if packed else None)
        if current.version.is_folder:
            self._leave_tree(path, reason if packed and stat.S_ISDIR(listing.unpack(packed).mode) else None)

    def _leave_tree(self, folder: bytes, reason: str | None) -> None:
        self._left.add(folder)
        self.cache.drop(folder)
        if reason is None:
            for inner, entries in self.cache.entries_under(folder):
                self._note_vanished(inner, entries)
        for path, current in self._current(f"WHERE {listing.TREE}", *listing.tree_bounds(self.store, folder)).items():
            if reason is None:
                self.findings[path] = Finding(path, current, None)
            elif current.reason != "named":
                packed = self._stat(path, current)
                self.findings[path] = Finding(path, current, packed, reason=reason if packed else None)

    def _lose_folder(self, folder: bytes, *, gone: bool) -> None:
        """A folder that its parent listed cannot be listed itself."""
        found = self.findings.pop(folder, None)
        current = found.current if found else self._current_of(folder)
        self._leave_tree(folder, None if gone else "unreadable")
        if gone:
            if current:
                self.findings[folder] = Finding(folder, current, None)
        elif packed := found.stat if found else self._stat(folder, current):
            self.findings[folder] = Finding(folder, current, packed, reason="unreadable", touched=False)

    def _check_named(self, named: Collection[bytes]) -> None:
        """Ignored files are recorded once an edit tool has named them."""
        recorded = self._current(
            "INDEXED BY unusual_files WHERE workspace_id = ? AND (private OR reason IS NOT NULL) AND reason = 'named'",
            self.store.workspace_id,
        )
        paths = [path for path in {*named, *recorded} if self._is_left_to_naming(path)]
        earlier = self.cache.entries(_NAMED_FILES) or {}
        stats = {}
        for path in paths:
            current, packed, seen = recorded.get(path), self._stat(path), earlier.get(path)
            if packed and stat.S_IFMT(listing.unpack(packed).mode) not in (stat.S_IFREG, stat.S_IFLNK):
                packed = None
            if packed and not (seen and seen.stat == packed) and folding.other_spelling(self.store.root, path):
                packed = None
            stats[path] = listing.settled(packed, self._clock_ns) if packed else _NO_FILE
            if (packed or current) and not (seen and current and seen.stat == packed):
                before = ABSENT if seen and seen.stat == _NO_FILE else HIDDEN
                self.findings[path] = Finding(path, current or self._current_of(path), packed, before, True, "named")
        if stats != {path: seen.stat for path, seen in earlier.items()}:
            kept = Listing(b"\0".join(stats), b"".join(stats.values()))
            self.cache.put(_NAMED_FILES, CachedFolder(b"", b"", b"", None, b""), kept, bytes(len(stats)))

    def _is_left_to_naming(self, path: bytes) -> bool:
        found = self.findings.get(path)
        return found.reason == "ignored" if found else not self.rules.in_view(path, False)

    def _note_vanished(self, folder: bytes, entries: dict[bytes, Seen]) -> None:
        for name, seen in entries.items():
            if _said_of(seen) == HIDDEN:
                self.vanished_hidden[_identity(seen.stat)] = paths.join(folder, name)

    def _reveal_moved(self) -> None:
        """An ignored file that was moved into view is not new, so no undo may delete it."""
        if not self.vanished_hidden:
            return
        new = [found for found in self.findings.values() if found.stat and not found.current]
        moved = {found.path for found in new if found.stat and self.vanished_hidden.pop(_identity(found.stat), None)}
        for found in new if moved else ():
            if not moved.isdisjoint([found.path, *paths.ancestors(found.path)]):
                self.findings[found.path] = found._replace(before=HIDDEN)

    def _check_file_limit(self) -> None:
        # Counting costs what exists, so only a scan that adds many files pays for it.
        limit = self.store.settings.max_files
        if self._new_files > min(1000, limit // 100):
            count = "SELECT count(*) FROM current_files WHERE workspace_id = ? AND sha256 IS NOT x''"
            gone = sum(1 for found in self.findings.values() if not found.stat or found.reason == "ignored")
            if self.store.value(count, self.store.workspace_id) + self._new_files - gone > limit:
                self._refuse_size()

    def _refuse_size(self) -> None:
        limit = self.store.settings.max_files
        folders = Counter(path.partition(b"/")[0] for path in self.findings if b"/" in path)
        largest = ", ".join(f"{paths.escape(name)}/" for name, _ in folders.most_common(3))
        raise TooManyFilesError(
            f"there are more than {limit:,} files to record" + (f", most of them in {largest}" if largest else ""),
            f"list what you do not need in .devsignore, or: devs config set --global max_files {limit * 2}",
        )

    def _stat(self, path: bytes, fallback: Current | None = None) -> bytes | None:
        """A path's stat, never through a symlinked folder. If it cannot be had, one made up from `fallback`."""
        absolute = self.store.root + b"/" + path
        try:
            status = listing.stat_or_none(absolute)
        except OSError:
            return listing.made_up(fallback.version.mode, fallback.version.size) if fallback else None
        folder = os.path.dirname(absolute)
        return listing.pack(status) if status and os.path.realpath(folder) == folder else None

    def _current(self, where: str, *arguments: object) -> dict[bytes, Current]:
        rows = self.store.rows(f"{_CURRENT} {where}", *arguments)
        return {row[0]: Current(Version(*row[1:4]), bool(row[4]), row[5]) for row in rows}

    def _current_of(self, path: bytes) -> Current | None:
        where = "WHERE workspace_id = ? AND folder = ? AND path = ?"
        return self._current(where, self.store.workspace_id, paths.parent(path), path).get(path)


def _said_of(seen: Seen | None) -> str:
    was_hidden = seen and not seen.in_view and listing.is_recordable(listing.unpack(seen.stat).mode)
    return HIDDEN if was_hidden else ABSENT


def _identity(packed: bytes) -> tuple[int, int]:
    """What a rename keeps. An inode alone is reused too soon."""
    status = listing.unpack(packed)
    return status.inode, status.mtime_ns


def check_deadline(store: Store) -> None:
    if store.scan_until is not None and time.monotonic() > store.scan_until:
        raise BusyError("the scan took too long for a hook", "devs snapshot")
