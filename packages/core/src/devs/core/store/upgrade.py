"""Migrating a recorder that holds someone's history: a backup comes first, and no hook waits for a long one."""

import os
import time
from contextlib import closing, suppress

import apsw

from devs.core.base.atomic import locked, write_atomically
from devs.core.base.errors import BusyError, DevsError
from devs.core.base.locate import STATE_FILE_PATH
from devs.core.base.settings import chosen_values, personal_folder, settings_path
from devs.core.git.index import Tracked
from devs.core.platform.spawn import start_detached
from devs.core.platform.syncing import sync_file, sync_folder
from devs.core.store import migrations

MAX_SIZE_IN_A_HOOK = 4 << 20
_COMMAND_WAIT_SECONDS = 600.0  # for another process's migration
_RESTART_SECONDS = 60.0  # so that a migration that keeps failing is not started by every hook


def upgrade(db: apsw.Connection, path: str, hook_seconds: float | None) -> None:
    """A hook, which has `hook_seconds`, gets BusyError if the work is left to another process."""
    began = time.monotonic()
    if db.pragma("user_version") == 1 and path.endswith(STATE_FILE_PATH):
        _start_at_warn(os.path.dirname(path))
    size = db.pragma("page_count") * db.pragma("page_size")
    if hook_seconds is not None and size > MAX_SIZE_IN_A_HOOK:
        _start_in_background(path)
        raise BusyError("the recorder is being migrated to a newer format", "devs status")
    with locked(_lock_path(path), _COMMAND_WAIT_SECONDS if hook_seconds is None else hook_seconds):
        if (version := db.pragma("user_version")) >= migrations.FORMAT_VERSION:
            return
        _back_up(db, f"{path}.format-{version}", size)
        if hook_seconds is not None:
            db.set_busy_timeout(max(0, int((began + hook_seconds - time.monotonic()) * 1000)))
        migrations.migrate(db)


def _start_at_warn(devs_dir: str) -> None:
    """The first release stopped no call, so automation may rely on that. A recorder that git brought does not count."""
    path = settings_path(personal_folder(devs_dir))
    if os.path.exists(path) or any(name == "irreversible" for name, _, _ in chosen_values(devs_dir, [])):
        return
    if not Tracked(os.fsencode(os.path.dirname(devs_dir))).has(os.fsencode(STATE_FILE_PATH)):
        with suppress(OSError):
            write_atomically(path, b'irreversible = "warn"\n')


def migrated_copy(db: apsw.Connection) -> apsw.Connection:
    """For a recorder that cannot be written: a private, read-only copy, which is gone once it is closed."""
    from tempfile import TemporaryDirectory  # here, because hooks load this module for `backups`

    with TemporaryDirectory(prefix="devs-") as folder:
        path = os.path.join(folder, "state.sqlite")
        with closing(_copy(db, path)) as copy:
            migrations.migrate(copy)
        return apsw.Connection(path, flags=apsw.SQLITE_OPEN_READONLY)


def backups(path: str) -> list[str]:
    """Those that migrations of this database left, the newest first."""
    named = (f"{path}.format-{version}" for version in range(migrations.FORMAT_VERSION - 1, 0, -1))
    return [one for base in named for one in (base, f"{base}.part") if os.path.isfile(one)]


def _back_up(db: apsw.Connection, backup: str, size: int) -> None:
    from shutil import disk_usage

    staged, folder = f"{backup}.part", os.path.dirname(backup) or "."
    with suppress(FileNotFoundError):
        os.unlink(staged)
    if disk_usage(folder).free < size:
        raise DevsError(
            f"the recorder must be migrated, and there is no room for its backup of {-(-size >> 20)} MB",
            "make room, then run the command again",
        )
    try:
        _copy(db, staged).close()
        sync_file(staged)
        os.replace(staged, backup)
        sync_folder(folder)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(staged)


def _copy(db: apsw.Connection, path: str) -> apsw.Connection:
    """Page by page, which blocks no writer, and keeps what is left of a damaged file."""
    os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
    copy = apsw.Connection(path)
    try:
        copy.execute("PRAGMA journal_mode = off; PRAGMA synchronous = off").fetchall()
        with copy.backup("main", db, "main") as backup:
            backup.step()
        copy.close()
        copy = apsw.Connection(path)
        copy.pragma("journal_mode", "delete")  # one file: the header that was copied asks for a WAL
    except BaseException:
        copy.close()
        raise
    return copy


def _start_in_background(path: str) -> None:
    stamp = f"{_lock_path(path)}.at"
    with suppress(FileNotFoundError):
        if 0 <= time.time() - os.lstat(stamp).st_mtime < _RESTART_SECONDS:
            return
        os.unlink(stamp)
    with suppress(FileExistsError):
        os.close(os.open(stamp, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        start_detached("-m", "devs.core.store", os.path.abspath(path))


def _lock_path(path: str) -> str:
    return f"{path}.migration-lock"
