"""Listing a folder, and the stat cache that remembers each listing."""

import os
import stat
import struct
from collections.abc import Callable, Mapping
from contextlib import suppress
from hashlib import sha256
from typing import NamedTuple

from devs.core.base import paths
from devs.core.store.store import Store

# ctime too: `touch -r` and `cp -p` can put size and mtime back, but never ctime.
_STAT = struct.Struct("<IQqqQ")
STAT_SIZE = _STAT.size
_UNLISTED = (".git", ".devs")  # never in view, and touched so often that they would spoil every signature
_CLOCK_SLACK_NS = 2_000_000_000  # the coarsest file system clock


class Stat(NamedTuple):
    mode: int
    size: int
    mtime_ns: int
    ctime_ns: int
    inode: int


def pack(status: os.stat_result) -> bytes:
    limit = 2**63 - 1
    mtime = max(-limit, min(status.st_mtime_ns, limit))
    return _STAT.pack(status.st_mode, status.st_size, mtime, status.st_ctime_ns, status.st_ino)


def made_up(mode: int, size: int) -> bytes:
    return _STAT.pack(mode, size, 0, -1, 0)


mode_and_size = struct.Struct("<IQ").unpack_from  # of a packed stat; much quicker than `unpack`


def unpack(packed: bytes) -> Stat:
    return Stat._make(_STAT.unpack(packed))


def settled(packed: bytes, clock_ns: int) -> bytes:
    """The stat to cache: the same, or one that matches nothing if a write in the same tick could go unnoticed."""
    mode, size, mtime, ctime, inode = _STAT.unpack(packed)
    if ctime >= clock_ns or clock_ns <= mtime < clock_ns + _CLOCK_SLACK_NS:
        return _STAT.pack(mode, size, mtime, -1, inode)
    return packed


def file_system_clock(devs_dir: str) -> int:
    """Now, as this file system would stamp a write."""
    descriptor = os.open(os.path.join(devs_dir, "clock"), os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW, 0o600)
    try:
        os.utime(descriptor)
        return os.fstat(descriptor).st_ctime_ns
    finally:
        os.close(descriptor)


class Listing(NamedTuple):
    names: bytes  # NUL between them
    stats: bytes

    def signature(self) -> bytes:
        return sha256(self.names + self.stats).digest()[:16]

    @property
    def has_git(self) -> bool:
        return self.names.rpartition(b"\0")[2] == b".git"

    def entries(self) -> list[tuple[bytes, bytes]]:
        stats = self.stats
        return [(name, stats[i * STAT_SIZE : (i + 1) * STAT_SIZE]) for i, name in enumerate(split(self.names))]


def split(joined: bytes) -> list[bytes]:
    return joined.split(b"\0") if joined else []


def list_folder(path: bytes) -> Listing:
    """This is the inner loop of a full scan."""
    descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        names = os.listdir(descriptor)
        has_git = ".git" in names
        for name in _UNLISTED:
            if name in names:
                names.remove(name)
        lstat, packed = os.lstat, _STAT.pack
        try:
            stats = [
                packed((s := lstat(name, dir_fd=descriptor)).st_mode, s.st_size, s.st_mtime_ns, s.st_ctime_ns, s.st_ino)
                for name in names
            ]
        except (FileNotFoundError, struct.error):
            found = {name: status for name in names if (status := stat_or_none(name, descriptor))}
            names, stats = list(found), list(map(pack, found.values()))
    finally:
        os.close(descriptor)
    if has_git:  # last, and with a stat that never changes: only its being there bears on the rules
        names.append(".git")
        stats.append(bytes(STAT_SIZE))
    return Listing(os.fsencode("\0".join(names)), b"".join(stats))


def has_more_entries(root: bytes, limit: int) -> bool:
    """Whether a tree could be past the file limit. Counting needs no stats or rules, and so costs little."""
    pending, count = [root], 0
    while pending and count <= limit:
        with suppress(OSError), os.scandir(pending.pop()) as entries:
            for entry in entries:
                count += 1
                if entry.is_dir(follow_symlinks=False) and entry.name != b".git":
                    pending.append(entry.path)
    return count > limit


def stat_or_none(path: str | bytes, folder: int | None = None) -> os.stat_result | None:
    try:
        return os.lstat(path, dir_fd=folder)
    except (FileNotFoundError, NotADirectoryError):
        return None


def is_recordable(mode: int) -> bool:
    """Sockets, pipes and devices are not."""
    return stat.S_IFMT(mode) in (stat.S_IFREG, stat.S_IFDIR, stat.S_IFLNK)


class CachedFolder(NamedTuple):
    """The part of a folder_cache row that every scan needs."""

    signature: bytes
    rules_above: bytes
    rules_below: bytes
    tracked_stamp: bytes | None
    children: bytes


class Seen(NamedTuple):
    stat: bytes
    in_view: bool


class UnsavedFolder(NamedTuple):
    cached: CachedFolder
    entries: Callable[[], dict[bytes, Seen]]


class FolderCache:
    """A workspace's rows of folder_cache. Changes wait for `save`, so that they commit with what the scan found."""

    _COLUMNS = "signature, rules_above, rules_below, tracked_stamp, children"

    def __init__(self, store: Store) -> None:
        self._store = store
        self._all: dict[bytes, CachedFolder] | None = None
        self._unsaved: dict[bytes, UnsavedFolder] = {}
        self._dropped: list[bytes] = []
        self._updated: dict[bytes, tuple[CachedFolder, Listing, bytes]] = {}

    def load_all(self) -> None:
        store = self._store
        rows = store.rows(
            f"SELECT folder, {self._COLUMNS} FROM folder_cache WHERE workspace_id = ?", store.workspace_id
        )
        self._all = {row[0]: CachedFolder._make(row[1:]) for row in rows}

    def all(self) -> dict[bytes, CachedFolder]:
        """As they were before this scan."""
        if self._all is None:
            self.load_all()
        return self._all or {}

    def get(self, folder: bytes) -> CachedFolder | None:
        if self._all is not None:
            return self._all.get(folder)
        row = self._select(self._COLUMNS, folder)
        return CachedFolder._make(row) if row else None

    def entries(self, folder: bytes) -> dict[bytes, Seen] | None:
        row = self._select("names, stats, in_view", folder)
        return self._parsed(*row) if row else None

    def entries_under(self, folder: bytes) -> list[tuple[bytes, dict[bytes, Seen]]]:
        select = f"SELECT folder, names, stats, in_view FROM folder_cache WHERE {TREE}"
        return [(row[0], self._parsed(*row[1:])) for row in self._store.rows(select, *self._tree(folder))]

    def unsaved(self) -> tuple[dict[bytes, UnsavedFolder], list[bytes]]:
        """The folders that this scan has listed anew, and the trees that it has dropped."""
        return dict(self._unsaved), list(self._dropped)

    def stale_for_index(self, tracked_stamp: bytes) -> list[bytes]:
        """The folders whose entries were judged by another state of git's index."""
        select = "SELECT folder FROM folder_cache WHERE workspace_id = ?1 AND tracked_stamp"
        return self._store.column(f"{select} < ?2 UNION ALL {select} > ?2", self._store.workspace_id, tracked_stamp)

    def put(self, folder: bytes, cached: CachedFolder, listing: Listing, in_view: bytes) -> None:
        self._updated[folder] = cached, listing, in_view
        self._unsaved[folder] = UnsavedFolder(cached, lambda: self._parsed(*listing, in_view))

    def trust(self, stats: Mapping[bytes, bytes], clock_ns: int) -> None:
        """Cache these paths' stats although they are not `settled`: the files will be read in a later tick."""
        racy = [(paths.parent(path), packed) for path, packed in stats.items() if settled(packed, clock_ns) != packed]
        for folder, packed in racy:
            cached, (names, kept), in_view = self._updated[folder]
            self.put(folder, cached, Listing(names, kept.replace(settled(packed, clock_ns), packed)), in_view)

    def drop(self, folder: bytes) -> None:
        """Forget a folder and all beneath it."""
        self._dropped.append(folder)

    def save(self) -> None:
        db = self._store.db
        if self._dropped:
            db.executemany(f"DELETE FROM folder_cache WHERE {TREE}", map(self._tree, self._dropped))
        if self._updated:
            columns = f"{self._COLUMNS}, names, stats, in_view"
            db.executemany(
                f"INSERT INTO folder_cache (workspace_id, folder, {columns}) VALUES (?,?,?,?,?,?,?,?,?,?)"
                f" ON CONFLICT DO UPDATE SET ({columns}) = (?3,?4,?5,?6,?7,?8,?9,?10)",
                (
                    (self._store.workspace_id, folder, *cached, *listed, in_view)
                    for folder, (cached, listed, in_view) in self._updated.items()
                ),
            )

    def _select(self, columns: str, folder: bytes) -> tuple[bytes, ...] | None:
        sql = f"SELECT {columns} FROM folder_cache WHERE workspace_id = ? AND folder = ?"
        row: tuple[bytes, ...] | None = self._store.row(sql, self._store.workspace_id, folder)
        return row

    def _tree(self, folder: bytes) -> tuple[int, bytes, bytes, bytes]:
        return tree_bounds(self._store, folder)

    @staticmethod
    def _parsed(names: bytes, stats: bytes, in_view: bytes) -> dict[bytes, Seen]:
        entries = Listing(names, stats).entries()
        return {name: Seen(packed, bool(view)) for (name, packed), view in zip(entries, in_view, strict=False)}


# Rows whose `folder` is a given one or beneath it. The outer range lets SQLite use its index.
TREE = "workspace_id = ?1 AND folder >= ?2 AND folder < ?4 AND (folder = ?2 OR folder >= ?3)"


def tree_bounds(store: Store, folder: bytes) -> tuple[int, bytes, bytes, bytes]:
    return store.workspace_id, folder, folder + b"/", folder + b"0"  # "0" follows "/"
