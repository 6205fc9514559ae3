"""Bringing the inventory up to date with the disk, and telling what changed.

The scan has already listed the folders in view, so only folders of ignored data are listed here.
"""

import errno
import os
import stat
from contextlib import suppress
from typing import NamedTuple

from devs.core.base import paths
from devs.core.files import listing, sqlite_files
from devs.core.files.listing import CachedFolder, Seen
from devs.core.files.rebuildable import LOG_FOLDERS, is_log, is_rebuildable
from devs.core.files.scan import Scan
from devs.core.platform.watcher import Dirty
from devs.core.protect import sqlite_copies
from devs.core.protect.inventory import PENDING, SLOW, TOO_MANY, Inventory, Row
from devs.core.store.store import Store

MAX_TREE_ENTRIES = 50_000  # without a watcher, every scan looks at each of them
_UNCOUNTED = 100  # a tree is counted only when it gains more than this
_MAX_CROWDED = 3  # folders of one tree that a scan gives up on, before it gives up on the tree
_MAX_LOG_SIZE = 1 << 20  # each line that a log gains costs a new copy


class Difference(NamedTuple):
    top: bytes  # the ignored path, in a folder in view, that holds it
    old: Row  # its copy is the caller's to keep or discard
    new: Row | None


class Survey:
    """Run it in a transaction of the inventory."""

    def __init__(self, store: Store, inventory: Inventory, scan: Scan) -> None:
        self.differences: list[Difference] = []
        self._store = store
        self._inventory = inventory
        self._scan = scan
        self._listed, self._dropped = scan.cache.unsaved()
        self._visited: set[bytes] = set()
        self._trees: set[bytes] | None = None  # to look at in depth; None for all
        self._added = 0

    def run(self, dirty: Dirty | None) -> None:
        self._trees = None if dirty is None else dirty.trees
        in_view = {folder: one.cached for folder, one in self._listed.items()}
        if dirty is None:
            known = dict(self._inventory.db.execute("SELECT path, signature FROM folders WHERE NOT is_data"))
            dropped = set(self._dropped)
            for folder, cached in self._scan.cache.all().items():
                is_there = not dropped or dropped.isdisjoint([folder, *paths.ancestors(folder)])
                if is_there and (known.pop(folder, None) != _signature(cached) or not cached.signature):
                    in_view.setdefault(folder, cached)
            gone = known.keys() - in_view.keys()
        else:
            gone = set(self._dropped)
        for folder in sorted(gone):
            self._leave_view(folder)
        for folder in sorted(in_view):
            if not folder.startswith(b"\0"):
                self._visit_in_view(folder, in_view[folder])
        for folder in sorted(self._data_folders(dirty)):
            if folder not in self._visited and self._is_data_folder(folder):
                self._descend(self._top_of(folder), folder)

    def _data_folders(self, dirty: Dirty | None) -> set[bytes]:
        if dirty is None:
            return set(self._inventory.data_folders())
        found = dirty.folders | dirty.trees
        for tree in dirty.trees:
            found.update(row.path for row in self._inventory.under(tree) if stat.S_ISDIR(row.mode))
        return found

    def _is_data_folder(self, folder: bytes) -> bool:
        return bool(self._inventory.value("SELECT is_data FROM folders WHERE path = ?", folder))

    def _top_of(self, folder: bytes) -> bytes:
        while self._is_data_folder(paths.parent(folder)):
            folder = paths.parent(folder)
        return folder

    def _leave_view(self, folder: bytes) -> None:
        """It is gone, or has become ignored. In that case it is found again as data."""
        if not self._is_data_folder(folder):
            rows = self._inventory.drop(folder)
            held = {row.path for row in rows}
            for row in rows:
                top = next((one for one in reversed(paths.ancestors(row.path)) if one in held), row.path)
                self.differences.append(Difference(top, row, None))

    def _visit_in_view(self, folder: bytes, cached: CachedFolder) -> None:
        unsaved = self._listed.get(folder)
        entries = unsaved.entries() if unsaved else self._scan.cache.entries(folder) or {}
        found = {}
        for name, seen in entries.items():
            if packed := self._if_protected(paths.join(folder, name), seen):
                found[name] = packed
        self._note_folder(folder, _signature(cached), is_data=False)
        for inner in self._compare(None, folder, found):
            self._descend(inner, inner)

    def _if_protected(self, path: bytes, seen: Seen) -> bytes | None:
        """Its stat, if it is ignored data, a database, or too large for the record."""
        mode, size = listing.mode_and_size(seen.stat)
        if not seen.in_view:
            return seen.stat if self._is_data(path, seen.stat, is_in_data=False) else None
        is_large = size > self._store.settings.max_file_size and stat.S_ISREG(mode)
        if not (is_large or sqlite_files.may_be_database(mode, size)) or is_rebuildable(self._store.root, path, False):
            return None
        place = self._store.root + b"/" + path
        # The scan blanks the ctime of a file that was written a moment ago.
        status = listing.stat_or_none(place) if is_large or sqlite_files.is_database(place) else None
        return status and listing.pack(status)

    def _is_data(self, path: bytes, packed: bytes, *, is_in_data: bool) -> bool:
        """Logs that lie among data, such as those of an experiment, belong to it."""
        mode, size = listing.mode_and_size(packed)
        is_dir, name = stat.S_ISDIR(mode), path.rpartition(b"/")[2]
        is_kept_log = is_in_data and (name in LOG_FOLDERS if is_dir else size <= _MAX_LOG_SIZE and is_log(name))
        return (
            listing.is_recordable(mode)
            and (is_kept_log or not is_rebuildable(self._store.root, path, is_dir))
            and not self._scan.rules.is_excluded(path, is_dir)
        )

    def _descend(self, top: bytes, start: bytes) -> None:
        pending, self._added, counted, given_up = [start], 0, 0, 0
        while pending:
            pending += self._visit_data(top, pending.pop())
            if self._added > max(_UNCOUNTED, counted + MAX_TREE_ENTRIES // 10 if pending else 0):
                counted = self._added
                while self._inventory.count_under(top) > MAX_TREE_ENTRIES:
                    crowded = self._most_crowded(top) if given_up < _MAX_CROWDED else top
                    self._give_up(crowded)
                    given_up += 1
                    pending = [folder for folder in pending if not paths.is_under(folder, crowded)]

    def _most_crowded(self, folder: bytes) -> bytes:
        """The deepest folder with over half of the allowed entries. What lies beside it keeps its copy."""
        inner = self._inventory.db.execute(
            "SELECT path FROM items JOIN folders USING (path) WHERE folder = ?", (folder,)
        )
        count, largest = max(((self._inventory.count_under(path), path) for (path,) in list(inner)), default=(0, b""))
        return self._most_crowded(largest) if count > MAX_TREE_ENTRIES // 2 else folder

    def _give_up(self, top: bytes) -> None:
        rows = self._inventory.drop(top)
        for row in rows:
            self._inventory.discard_copy(row)
        self._inventory.put([rows[0]._replace(size=sum(row.size for row in rows), problem=TOO_MANY)])

    def _visit_data(self, top: bytes, folder: bytes) -> list[bytes]:
        """Returns the folders in it that are new or changed."""
        if folder in self._visited:
            return []
        self._visited.add(folder)
        if self._store.watcher:
            self._store.watcher.entering(folder)
        try:
            listed = listing.list_folder(self._store.root + b"/" + folder)
        except OSError as error:
            if error.errno in (errno.EMFILE, errno.ENFILE, errno.ENOMEM):
                raise
            return []  # if it is gone, the folder above says so
        signature = listed.signature() + self._scan.rules.stamp
        if signature == self._inventory.value("SELECT signature FROM folders WHERE path = ?", folder):
            return []
        prefix = folder + b"/"
        found = {
            name: packed for name, packed in listed.entries() if self._is_data(prefix + name, packed, is_in_data=True)
        }
        self._note_folder(folder, signature, is_data=True, has_git=listed.has_git)
        return self._compare(top, folder, found)

    def _note_folder(self, folder: bytes, signature: bytes, *, is_data: bool, has_git: bool = False) -> None:
        sql = "INSERT OR REPLACE INTO folders VALUES (?,?,?,?)"
        self._inventory.db.execute(sql, (folder, signature, is_data, has_git))

    def _compare(self, top: bytes | None, folder: bytes, found: dict[bytes, bytes]) -> list[bytes]:
        """Set a folder's protected entries against its rows. Returns the folders among them that need a look."""
        inventory, prefix = self._inventory, paths.join(folder, b"")
        earlier = {row.path: row for row in inventory.rows("folder = ?", folder)}
        changed, folders = [], []
        for name, packed in found.items():
            path = prefix + name
            old = earlier.pop(path, None)
            if old and old.stat == packed and old.journals is None:
                continue
            new = self._row(path, folder, packed, old)
            if old and (old.stat, old.journals) == (new.stat, new.journals):
                continue
            was_folder, is_folder = bool(old and stat.S_ISDIR(old.mode)), stat.S_ISDIR(new.mode)
            if old and was_folder and is_folder:
                if old.problem and listing.unpack(old.stat).inode == listing.unpack(packed).inode:
                    continue
            elif old and was_folder:
                self._forget(top, old)
            elif old:
                self.differences.append(Difference(top or path, old, new))
            self._added += old is None
            changed.append(new)
            if is_folder:
                folders.append(path)
        for old in earlier.values():
            self._forget(top, old)
        inventory.put(changed)
        return folders

    def _forget(self, top: bytes | None, old: Row) -> None:
        self.differences += [Difference(top or old.path, row, None) for row in self._inventory.drop(old.path)]

    def _row(self, path: bytes, folder: bytes, packed: bytes, old: Row | None) -> Row:
        mode, size = listing.mode_and_size(packed)
        place = self._store.root + b"/" + path
        if stat.S_ISDIR(mode):
            return Row(path, folder, packed, None, 0)
        if stat.S_ISLNK(mode):
            with suppress(OSError):
                return Row(path, folder, packed, None, 0, paths.escape(os.readlink(place)))
        is_known = old is not None and old.journals is not None and old.stat == packed
        is_database = is_known or (sqlite_files.may_be_database(mode, size) and sqlite_files.is_database(place))
        journals = sqlite_copies.journals_of(place) if is_database else None
        is_slow = old is not None and old.problem == SLOW and size >= old.size
        return Row(path, folder, packed, journals, size, problem=SLOW if is_slow else PENDING)


def _signature(cached: CachedFolder) -> bytes:
    return cached.signature + cached.rules_below + (cached.tracked_stamp or b"")
