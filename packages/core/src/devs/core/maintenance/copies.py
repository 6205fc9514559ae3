"""Whole copies of the database: those that a user asks for, and the survivor's periodic one."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress

import apsw

from devs.core import diagnostics
from devs.core.base import survivors
from devs.core.base.errors import DamagedError, DevsError
from devs.core.base.locate import Location
from devs.core.maintenance import checks
from devs.core.platform.syncing import sync_file
from devs.core.store import upgrade
from devs.core.store.store import Store
from devs.core.store.survivor import Head, is_same_file, noted_heads

SIDE_FILES = ("-wal", "-shm", "-journal")
_MIGRATION_BACKUP_SECONDS = 7 * 86400
_UNLINKED_SECONDS = 300  # between backups, where there are no hard links to rely on


def remove_database(path: str) -> None:
    for suffix in ("", *SIDE_FILES):
        with suppress(FileNotFoundError):
            os.unlink(path + suffix)


def staging_path(location: Location) -> str:
    """Where a recorder is built before it takes its place. Use it under the upkeep lock."""
    return f"{location.state_path}.part"


def set_aside(location: Location) -> list[str]:
    """The files that `recover` replaced and kept, the newest first."""
    prefixes = tuple(f"{os.path.basename(location.state_path)}.{word}-" for word in ("damaged", "replaced"))
    found = [n for n in survivors.listed(location.recorder_dir) if n.startswith(prefixes) and not n.endswith("-wal")]
    found.sort(key=lambda name: name.partition("-")[2], reverse=True)
    return [os.path.join(location.recorder_dir, name) for name in found]


def drop_migration_backups(location: Location, older_than_seconds: float | None = None) -> None:
    for path in upgrade.backups(location.state_path):
        if older_than_seconds is None or time.time() - os.path.getmtime(path) > older_than_seconds:
            remove_database(path)


@contextmanager
def staging(path: str) -> Iterator[str]:
    """An empty private file, which is gone after the block unless it was renamed."""
    remove_database(path)
    os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
    try:
        yield path
    finally:
        remove_database(path)


def settle(staged: Store) -> None:
    """Move all of the WAL into the file. Closing does too, but says nothing if the disk is full."""
    staged.db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()


def put_in_place(staged: str, path: str) -> None:
    """Rename a closed database, having made sure that a power cut cannot leave the name without the bytes."""
    sync_file(staged)
    for suffix in SIDE_FILES:
        with suppress(FileNotFoundError):
            os.unlink(path + suffix)
    os.replace(staged, path)


def write_copy(store: Store, path: str, check: Callable[[Store], None]) -> None:
    """Copy one moment of the database, blocking no writer. It gets its name only once `check` has passed."""
    with staging(os.path.join(os.path.dirname(path), f".{os.path.basename(path)}.part")) as staged:
        store.db.execute("VACUUM INTO CAST(? AS TEXT)", (os.fsencode(staged),))
        with closing(Store(store.location, origin=store.origin, copy=staged, progress=store.progress)) as copy:
            check(copy)
            copy.db.pragma("journal_mode", "delete")  # one file, which can be read from a read-only disk
        put_in_place(staged, path)


def is_linked(store: Store) -> bool:
    return is_same_file(os.path.join(store.survivor_folder, survivors.DATABASE), store.location.state_path)


def backed_up_at(store: Store) -> float | None:
    try:
        return os.stat(os.path.join(store.survivor_folder, survivors.BACKUP)).st_mtime
    except OSError:
        return None


def is_backup_due(store: Store) -> bool:
    if not os.path.isdir(store.survivor_folder):
        return False
    interval = store.settings.backup_hours * 3600 if is_linked(store) else _UNLINKED_SECONDS
    return not 0 <= time.time() - (backed_up_at(store) or 0) < interval


def try_to_renew_backup(store: Store) -> None:
    """Renew the backup without raising, as the disk may be nearly full. `devs status` shows a failure."""
    try:
        renew_backup(store)
    except (DevsError, apsw.Error, OSError) as error:
        diagnostics.report(store.location.recorder_dir, "upkeep_failed", error=error)


def renew_backup(store: Store) -> None:
    """Call it under the upkeep lock. A good backup is never replaced by a copy of a damaged or cut record."""
    folder = store.survivor_folder
    noted = noted_heads(folder)

    def check(copy: Store) -> None:
        with copy.reading():
            faults = checks.record(copy, noted) or checks.collect("contents", checks.stored_contents(copy))
        if faults:
            raise DamagedError(f"the recorder is damaged: {faults[0].message}", "devs recover")
        spare_backup_of_another_history(copy)

    write_copy(store, os.path.join(folder, survivors.BACKUP), check)
    drop_migration_backups(store.location, _MIGRATION_BACKUP_SECONDS)  # only now that a checked copy stands in for them


def spare_backup_of_another_history(store: Store) -> None:
    """Set the backup aside if it holds events that the recorder lacks, as after a return to an older copy."""
    path = os.path.join(store.survivor_folder, survivors.BACKUP)
    try:
        with closing(apsw.Connection(path, flags=apsw.SQLITE_OPEN_READONLY)) as backup:
            head = Head.of(backup)
    except (apsw.Error, UnicodeDecodeError):
        return
    if head and not head.is_in(store.db):
        survivors.set_aside(store.survivor_folder, (survivors.BACKUP,))
