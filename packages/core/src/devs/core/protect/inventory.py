"""The list of a workspace's ignored data and databases, with the current copy of each.

It is a cache in the vault, and not history. A row's copy is always of the version that the row describes.
"""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any, NamedTuple

import apsw

from devs.core.base.locate import Location, project_id
from devs.core.files import listing
from devs.core.protect.vault import Item, Vault, remove_tree
from devs.core.store.store import Store

INDEX = b"index.sqlite"
# Why a file has no copy. Any other reason is the text of an error.
PENDING = "there was no time to copy it"
SLOW = "it takes too long to copy before a call"
TOO_LARGE = "it does not fit in protect_size"
DISK_FULL = "the vault's disk is nearly full"
TOO_MANY = "it holds too many files"

_SCHEMA = """
CREATE TABLE IF NOT EXISTS folders (
    path BLOB PRIMARY KEY, signature BLOB NOT NULL, is_data INTEGER NOT NULL, has_git INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS repositories ON folders (path) WHERE has_git;
CREATE TABLE IF NOT EXISTS items (
    path BLOB PRIMARY KEY, folder BLOB NOT NULL, stat BLOB NOT NULL, journals BLOB, size INTEGER NOT NULL,
    copy TEXT, checksum INTEGER, space INTEGER NOT NULL, problem TEXT
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS items_by_folder ON items (folder);
CREATE INDEX IF NOT EXISTS items_by_problem ON items (problem, size) WHERE problem IS NOT NULL;
CREATE INDEX IF NOT EXISTS items_by_space ON items (space) WHERE space > 0;
PRAGMA user_version = 1;
"""
_TREE = "path >= ?1 AND path < ?3 AND (path = ?1 OR path >= ?2)"


class Row(NamedTuple):
    path: bytes  # in the workspace
    folder: bytes
    stat: bytes  # packed
    journals: bytes | None  # the state of a database's WAL and journal; None for anything else
    size: int
    copy: str | None = None  # a file in the inventory's folder, or a symlink's escaped target
    checksum: int | None = None
    space: int = 0  # what the copy takes; a clone takes none
    problem: str | None = None

    @property
    def mode(self) -> int:
        return int(listing.mode_and_size(self.stat)[0])

    @property
    def has_file(self) -> bool:
        return self.copy is not None and stat.S_ISREG(self.mode)

    def as_item(self, path: bytes) -> Item:
        mode, size, mtime_ns, ctime_ns, _ = listing.unpack(self.stat)
        return Item(path, mode, size, mtime_ns, ctime_ns, content=self.copy, checksum=self.checksum)


class Inventory:
    def __init__(self, folder: bytes, root: bytes, *, in_memory: bool = False) -> None:
        self.folder = folder
        self.root = root  # of the workspace
        self.is_in_step = False  # with the last scan, so that the next need look only where a watcher says
        self._discarded: list[str] = []
        self.db = apsw.Connection(":memory:" if in_memory else os.fsdecode(folder + b"/" + INDEX))
        try:
            self._inode = None if in_memory else os.stat(folder + b"/" + INDEX).st_ino
            self.db.set_busy_timeout(10_000)
            self.db.execute("PRAGMA synchronous = OFF; PRAGMA journal_mode = TRUNCATE").fetchall()
            if not self.db.pragma("user_version"):
                with self.transaction():
                    self.db.execute(_SCHEMA)
        except BaseException:
            self.db.close()
            raise

    def close(self) -> None:
        self.db.close()

    def is_replaced(self) -> bool:
        status = listing.stat_or_none(self.folder + b"/" + INDEX)
        return status is None or status.st_ino != self._inode

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """The copies that it lets go of are deleted once it has committed."""
        self.db.execute("BEGIN IMMEDIATE")
        try:
            yield
            self.db.execute("COMMIT")
            for name in self._discarded:
                with suppress(FileNotFoundError):
                    os.unlink(self.file(name))
        finally:
            self._discarded = []
            if self.db.in_transaction:
                self.db.execute("ROLLBACK")

    def file(self, name: str) -> bytes:
        return self.folder + b"/" + name.encode()

    def place(self, row: Row) -> bytes:
        return self.root + b"/" + row.path

    def value(self, sql: str, *arguments: Any) -> Any:
        row = self.db.execute(sql, arguments).fetchone()
        return row[0] if row else None

    def rows(self, where: str, *arguments: Any) -> list[Row]:
        return list(map(Row._make, self.db.execute(f"SELECT * FROM items WHERE {where}", arguments)))

    def under(self, path: bytes, where: str = "true") -> list[Row]:
        """A path's row, and those of all beneath it."""
        return self.rows(f"{_TREE} AND {where}", *_bounds(path)) if path else self.rows(where)

    def count_under(self, path: bytes) -> int:
        return int(self.value(f"SELECT count(*) FROM items WHERE {_TREE}", *_bounds(path)))

    def put(self, rows: Iterable[Row]) -> None:
        self.db.executemany("INSERT OR REPLACE INTO items VALUES (?,?,?,?,?,?,?,?,?)", rows)

    def drop(self, path: bytes) -> list[Row]:
        """Forget a path and all beneath it, and return what that was. The caller sees to their copies."""
        rows = self.under(path)
        for table in ("items", "folders"):
            self.db.execute(f"DELETE FROM {table} WHERE {_TREE}", _bounds(path))
        return rows

    def discard_copy(self, row: Row) -> None:
        if row.copy and row.has_file:
            self._discarded.append(row.copy)

    def let_go(self, row: Row, problem: str) -> None:
        self.discard_copy(row)
        self.put([row._replace(copy=None, checksum=None, space=0, problem=problem)])

    def space_used(self) -> int:
        return int(self.value("SELECT total(space) FROM items WHERE space > 0"))

    def data_folders(self, where: str = "true") -> list[bytes]:
        return [row[0] for row in self.db.execute(f"SELECT path FROM folders WHERE is_data AND {where}")]


def _bounds(path: bytes) -> tuple[bytes, bytes, bytes]:
    return path, path + b"/", path + b"0"  # "0" follows "/"


def folder_name(location: Location) -> str:
    """Found without the recorder, which may be locked or gone."""
    return "main" if location.root == location.project else project_id(location.root)


def inventory_of(store: Store) -> Inventory:
    """The workspace's, which stays open with the store."""
    found = store.resources.get(__name__)
    if isinstance(found, Inventory) and not found.is_replaced():
        return found
    if found:
        store.resources.pop(__name__).close()
    folder = Vault(store.location).folder("current", folder_name(store.location))
    try:
        made = Inventory(folder, store.root)
    except (apsw.CorruptError, apsw.NotADBError):
        remove_tree(folder)
        made = Inventory(Vault(store.location).folder("current", folder_name(store.location)), store.root)
    store.resources[__name__] = made
    return made


def uncopied(location: Location, path: bytes) -> list[bytes]:
    """The data at or under a path in the workspace that had no copy at the last scan. A folder stands for its tree."""
    folder = Vault(location).path + b"/current/" + os.fsencode(folder_name(location))
    with suppress(OSError, apsw.Error), closing(Inventory(folder, os.fsencode(location.root))) as inventory:
        return [row.path for row in inventory.under(path, "problem IS NOT NULL")]
    return []


def inventories(vault: Vault) -> list[bytes]:
    """The folders of every workspace's inventory."""
    parent = vault.path + b"/current/"
    return [parent + name for name in os.listdir(parent)] if os.path.isdir(parent) else []
