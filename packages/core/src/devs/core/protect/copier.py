"""Making the inventory's copies, smallest first: before a call within a time limit, or else in the background."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

import apsw

from devs.core.files import listing
from devs.core.platform.locks import try_lock
from devs.core.platform.spawn import start_detached
from devs.core.protect import copying, sqlite_copies
from devs.core.protect.copying import Budget, NotSavedError
from devs.core.protect.inventory import DISK_FULL, INDEX, PENDING, SLOW, TOO_LARGE, Inventory, Row
from devs.core.protect.vault import new_id

LOCK = b"copier.lock"
_BATCH = 250  # files for each transaction
_SLOW_SECONDS = 1.0


class Copier:
    def __init__(self, inventory: Inventory, limit: int, until: float | None = None) -> None:
        """`limit` is protect_size, and `until` is by time.monotonic."""
        self._inventory = inventory
        self._limit = limit
        self._until = until
        self._free: int | None = None

    def copy_pending(self, *, is_call_waiting: bool = False) -> None:
        """While a call waits to start, a database may be copied as it is now, even if it is newer than its row."""
        inventory = self._inventory
        rows = pending(inventory, self._limit, slow=self._until is None)
        while rows:
            done: list[tuple[Row, Row]] = []
            while rows and len(done) < _BATCH and sum(old.size for old, _ in done) < 1 << 24:
                row = rows.pop()
                done.append((row, self.copy(row, as_it_is=is_call_waiting)))
                if done[-1][1].problem == DISK_FULL:
                    done += [(one, one._replace(problem=DISK_FULL)) for one in rows if one.problem != DISK_FULL]
                    rows = []
                elif self._until is not None and time.monotonic() > self._until:
                    rows = []
            self._commit([(old, new) for old, new in done if old != new])

    def copy(self, row: Row, *, as_it_is: bool = False) -> Row:
        """The row with its copy, or with the reason why it has none. It is not stored."""
        name, began = new_id(), time.monotonic()
        source, target = self._inventory.place(row), self._inventory.file(name)
        budget = Budget(until=self._until, space=self._room_for(row.size))
        try:
            if row.journals is None:
                is_clone = copying.copy_in(source, target, row.size, budget)
                is_current = listing.pack(os.lstat(source)) == row.stat
            else:
                is_clone = sqlite_copies.snapshot(source, target, budget)
                is_current = as_it_is or sqlite_copies.state_of(source) == row.stat + row.journals
            if is_current:
                size = row.size if row.journals is None else os.stat(target).st_size
                space = 0 if is_clone else size
                self._free = self._room() - space
                checksum = copying.checksum_of_copy(target, size, is_clone)
                return row._replace(copy=name, checksum=checksum, size=size, space=space, problem=None)
            problem = "it changed while it was being copied"
        except NotSavedError as error:
            is_slow = error.message == PENDING and time.monotonic() - began > _SLOW_SECONDS
            problem = SLOW if is_slow else error.message
        except OSError as error:
            problem = DISK_FULL if copying.is_disk_full(error) else f"it could not be copied: {error.strerror}"
        with suppress(FileNotFoundError):
            os.unlink(target)
        return row._replace(problem=problem)

    def _room(self) -> int:
        if self._free is None:
            self._free = self._limit - self._inventory.space_used()
        return self._free

    def _room_for(self, size: int) -> int:
        """With what letting go of a larger copy would free. `trim` does that afterwards."""
        if size <= self._room():
            return self._room()
        larger = self._inventory.value("SELECT max(space) FROM items WHERE space > 0 AND space > ?", size)
        return self._room() + int(larger or 0)

    def _commit(self, done: list[tuple[Row, Row]]) -> None:
        """Another process may have copied or replaced a row meanwhile."""
        inventory = self._inventory
        if not done:
            return
        with inventory.transaction():
            for old, new in done:
                same = "path = ? AND stat = ? AND journals IS ? AND copy IS NULL"
                if inventory.rows(same, old.path, old.stat, old.journals):
                    inventory.put([new])
                else:
                    inventory.discard_copy(new)
            trim(inventory, self._limit)
        self._free = None


def trim(inventory: Inventory, limit: int) -> None:
    """Let go of the largest copies until the rest fit. Run it in a transaction."""
    excess = inventory.space_used() - limit
    while excess > 0:
        largest = inventory.rows("space > 0 ORDER BY space DESC LIMIT 1")[0]
        inventory.let_go(largest, TOO_LARGE)
        excess -= largest.space


def pending(inventory: Inventory, limit: int, *, slow: bool = True, most: int = -1) -> list[Row]:
    """The files that are worth another try, largest first."""
    rows = inventory.rows("problem IN (?,?,?) LIMIT ?", PENDING, DISK_FULL, SLOW if slow else PENDING, most)
    if inventory.value("SELECT 1 FROM items WHERE problem = ?", TOO_LARGE):
        rows += inventory.rows("problem = ? AND size <= ? LIMIT ?", TOO_LARGE, limit - inventory.space_used(), most)
    return sorted(rows, key=lambda row: -row.size)


@contextmanager
def _sole_copier(folder: bytes) -> Iterator[bool]:
    with open(folder + b"/" + LOCK, "ab") as file:
        yield try_lock(file.fileno())


def start_in_background(inventory: Inventory, limit: int, *, unless_within: float = 0.0) -> None:
    """Unless one is running, or was started within that many seconds."""
    lock = inventory.folder + b"/" + LOCK
    if (status := listing.stat_or_none(lock)) and 0 <= time.time() - status.st_mtime < unless_within:
        return
    with _sole_copier(inventory.folder) as is_free:
        if not is_free:
            return
    os.utime(lock)
    start_detached("-m", __name__, os.fsdecode(inventory.folder), os.fsdecode(inventory.root), str(limit))


def _main(folder: bytes, root: bytes, limit: int) -> None:
    os.nice(10)
    if not os.path.exists(folder + b"/" + INDEX):
        return
    # The next hook meets the same trouble, and reports it.
    with suppress(OSError, apsw.Error), _sole_copier(folder) as is_free:
        if is_free:
            with closing(Inventory(folder, root)) as inventory:
                Copier(inventory, limit).copy_pending()


if __name__ == "__main__":
    _main(os.fsencode(sys.argv[1]), os.fsencode(sys.argv[2]), int(sys.argv[3]))
