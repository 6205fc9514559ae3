"""Telling a user's SQLite database, and the files that are one thing with it. Paths are absolute."""

import os
import stat

SIDECARS = (b"-wal", b"-shm", b"-journal")
JOURNALS = (b"-wal", b"-journal")  # those that hold part of the database
_HEADER = b"SQLite format 3\0"
_JOURNAL_HEADERS = (b"\x37\x7f\x06\x82", b"\x37\x7f\x06\x83", b"\xd9\xd5\x05\xf9")
_EXTENSIONS = (b".db", b".db3", b".sqlite", b".sqlite3")
_SMALLEST_PAGE = 512


def may_be_database(mode: int, size: int) -> bool:
    """True of few other files, so that few need opening."""
    return size % _SMALLEST_PAGE == 0 and size > 0 and stat.S_ISREG(mode)


def is_database(path: bytes) -> bool:
    return _beginning(path) == _HEADER


def is_sidecar(path: bytes) -> bool:
    """Also when the database is gone, still empty or encrypted."""
    if not path.endswith(SIDECARS):
        return False
    database = path.rpartition(b"-")[0]
    if database.endswith(_EXTENSIONS) or is_database(database):
        return True
    return any(_beginning(database + suffix).startswith(_JOURNAL_HEADERS) for suffix in JOURNALS)


def has_journal(path: bytes) -> bool:
    """Whether part of a database lies beside it. SQLite would apply that to any file that took its place."""
    return any(_beginning(path + suffix).startswith(_JOURNAL_HEADERS) for suffix in JOURNALS)


def _beginning(path: bytes) -> bytes:
    try:
        if not stat.S_ISREG(os.lstat(path).st_mode):
            return b""
        with open(path, "rb", buffering=0) as file:
            return file.read(len(_HEADER))
    except OSError:
        return b""
