"""Undoing what a project-wide command did to the recorder's own files.

`sed -i` and its like put a new file under the old name, and `find -delete` takes the WAL. `git stash pop` can bring
an old WAL, which would corrupt the database. None changes the true files, which the survivor's links still hold.
"""

import os
from contextlib import closing, suppress

import apsw

from devs.core.base import survivors
from devs.core.base.locate import Location
from devs.core.platform.identity import folder_identity
from devs.core.store.connection import open_file
from devs.core.store.survivor import is_same_file, mark_wal_spent, parse_head

_WAIT_SECONDS = 15.0  # for another process that is doing the same
_WAL_HEADER_SIZE = 32  # with two random salts, so only a copy has the same
NOTICE = (
    "devs: a command rewrote or deleted the recorder's own files in .devs, and they have been brought back with the"
    " whole history. `devs undo` works. Leave .devs out of project-wide commands."
)


def put_back(location: Location, origin: str) -> bool:
    """Call it before opening the recorder. Returns whether the true files had to be put back."""
    if (folder := find(location)) is None or not os.access(location.recorder_dir, os.W_OK):
        return False
    if survivors.read_note(folder, survivors.IDENTITY) != folder_identity(location.project):
        return False  # another project at this path, or a case that was left to `devs recover`
    from devs.core.maintenance.locks import upkeep_lock
    from devs.core.maintenance.models import Recovery
    from devs.core.recovery.replacement import Replacement

    # A failure is raised, and the next opener tries again: recording on without the true files would fork the history.
    with upkeep_lock(location, _WAIT_SECONDS):
        if find(location) != folder:
            return False
        if Replacement(location, Recovery(root=location.root), origin, None).put_back(folder):
            return True
        # Or every hook from now on would be slow.
        state = location.state_path
        if is_same_file(os.path.join(folder, survivors.DATABASE), state) and not _has_stale_wal(folder, state):
            mark_wal_spent(folder)
        else:
            survivors.leave_to_recover(folder)
    return False


def find(location: Location) -> str | None:
    """The survivor whose database or WAL is no longer the one in `.devs/`. Usually this only takes a few stats."""
    state, folders = location.state_path, survivors.folders_of(location.project)
    with suppress(OSError):
        for folder in folders:
            if is_same_file(os.path.join(folder, survivors.DATABASE), state):
                return folder if _has_lost_wal(folder, state) or _has_stale_wal(folder, state) else None
        # An empty one is `recover`'s placeholder.
        if folders and os.path.getsize(state) and os.path.exists(os.path.join(folders[0], survivors.DATABASE)):
            return folders[0]
    return None


def _has_lost_wal(folder: str, state: str) -> bool:
    link, wal = os.path.join(folder, survivors.WAL), state + "-wal"
    status = os.stat(link)
    if not (status.st_size and status.st_mtime_ns) or is_same_file(link, wal):
        return False
    if _header(link) == _header(wal):
        return True
    # Losing its name sets a file's ctime. If the database was written after that, the WAL is simply an old one.
    return status.st_ctime_ns >= os.stat(state).st_mtime_ns and _lacks_head(folder, state)


def _has_stale_wal(folder: str, state: str) -> bool:
    """Every commit links its WAL first, so one that has content and no link was put there by something else."""
    wal = state + "-wal"
    with suppress(FileNotFoundError):
        is_foreign = os.path.getsize(wal) > 0 and not is_same_file(os.path.join(folder, survivors.WAL), wal)
        return is_foreign and _lacks_head(folder, state)
    return False


def _lacks_head(folder: str, state: str) -> bool:
    head = parse_head(survivors.read_note(folder, survivors.HEAD))
    try:
        with closing(open_file(state, apsw.SQLITE_OPEN_READWRITE)) as db:
            db.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1)
            db.set_busy_timeout(100)
            return head is not None and not head.is_in(db)
    except (apsw.Error, UnicodeDecodeError) as error:
        return not isinstance(error, apsw.BusyError)


def _header(wal: str) -> bytes:
    return survivors.read_note(*os.path.split(wal))[:_WAL_HEADER_SIZE]
