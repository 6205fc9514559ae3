"""Copying and comparing a user's SQLite databases, without changing them or holding up their server."""

import hashlib
import os
import struct
import time
from contextlib import closing, suppress
from typing import Literal

import apsw

from devs.core.files import listing, sqlite_files
from devs.core.protect import copying
from devs.core.protect.copying import Budget, NotSavedError

Verdict = Literal["same", "rows", "schema", "lost", "unknown"]  # gained nothing, rows or tables; or lost something

_ATTEMPTS = 3
_QUIET_NS = 12_000_000  # a write in the same clock tick as the last one leaves no trace in a stat
_PAGES_PER_STEP = 1024
_HEADER_SIZE = 100


def journals_of(path: bytes) -> bytes:
    """Changes when a write goes to the WAL or journal, and not when someone only opens the database."""
    found = (listing.stat_or_none(path + suffix) for suffix in sqlite_files.JOURNALS)
    return b"".join(struct.pack("<Qq", one.st_size, one.st_mtime_ns) for one in found if one and one.st_size)


def state_of(path: bytes) -> bytes:
    """What changes with any write. It is empty if nothing is there."""
    status = listing.stat_or_none(path)
    return listing.pack(status) + journals_of(path) if status else b""


def last_written_ns(path: bytes) -> int:
    found = (listing.stat_or_none(path + suffix) for suffix in (b"", *sqlite_files.JOURNALS))
    return max((one.st_mtime_ns for one in found if one and one.st_size), default=0)


def is_open_in_wal_mode(path: bytes) -> bool:
    """Or was, by a process that crashed. A reader then blocks nobody, and leaves no new file behind."""
    return os.path.exists(path + b"-wal") and os.path.exists(path + b"-shm")


def snapshot(source: bytes, target: bytes, budget: Budget) -> bool:
    """Write the committed rows to the one new file `target`. Returns whether it is a clone. Raises NotSavedError.

    While nothing writes, the files are copied, which takes no lock. A busy database goes through the backup API.
    """
    space, first = budget.space, state_of(source)
    if 0 <= (age := time.time_ns() - last_written_ns(source)) < _QUIET_NS:
        time.sleep((_QUIET_NS - age) / 1e9)
    for _ in range(_ATTEMPTS):
        try:
            # Not while it looks quiet: a commit reaches the WAL before readers see it, and a backup could miss it.
            if state_of(source) != first and is_open_in_wal_mode(source):
                with suppress(apsw.Error):  # as when it is locked
                    _back_up(source, target, budget)
                    return False
                remove(target)
                budget.space = space
            before = state_of(source)
            is_clone = _copy_files(source, target, budget)
            if state_of(source) == before:
                _apply_journal(target)
                return is_clone
        except BaseException as error:
            remove(target)
            if isinstance(error, apsw.Error):
                raise NotSavedError(f"it is damaged: {error}") from error
            if not (isinstance(error, FileNotFoundError) and os.path.exists(source)):  # a journal went away
                raise
        remove(target)
        budget.space = space
    raise NotSavedError("it was being written all the time")


def remove(path: bytes) -> None:
    # The journals first: without their database they could be taken for those of another.
    for suffix in (*sqlite_files.SIDECARS, b""):
        with suppress(FileNotFoundError):
            os.unlink(path + suffix)


def connect(path: bytes, options: str) -> apsw.Connection:
    db = apsw.Connection(_address(path, options), flags=apsw.SQLITE_OPEN_READWRITE | apsw.SQLITE_OPEN_URI)
    db.config(apsw.SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0)
    return db


def _address(path: bytes, options: str) -> str:
    return f"file:%{path.hex('%')}?{options}"  # importing urllib would add 8 ms to a hook


def _copy_files(source: bytes, target: bytes, budget: Budget) -> bool:
    is_clone = copying.copy_in(source, target, os.lstat(source).st_size, budget)
    for suffix in sqlite_files.JOURNALS:
        if (status := listing.stat_or_none(source + suffix)) and status.st_size:
            copying.copy_in(source + suffix, target + suffix, status.st_size, Budget(until=budget.until))
    return is_clone


def _apply_journal(copy: bytes) -> None:
    """SQLite recovers the copy as it would after a crash."""
    if journals_of(copy):
        with closing(connect(copy, "mode=rw")) as db:
            db.execute("PRAGMA synchronous = OFF; PRAGMA schema_version; PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
        for suffix in sqlite_files.SIDECARS:
            with suppress(FileNotFoundError):
                os.unlink(copy + suffix)


def _back_up(source: bytes, target: bytes, budget: Budget) -> None:
    with closing(connect(source, "mode=ro")) as live:
        live.set_busy_timeout(100)
        live.execute("BEGIN")  # one snapshot throughout, or each write would start the backup again
        budget.spend(live.pragma("page_count") * live.pragma("page_size"), target)
        os.close(os.open(target, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))
        with closing(connect(target, "mode=rw")) as copy:
            copy.execute("PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF").fetchall()
            with copy.backup("main", live, "main") as backup:
                while not backup.step(_PAGES_PER_STEP):
                    budget.check_time()


def digest(copy: bytes) -> str:
    """Of a file with no journal. It leaves out the header's counters, which a backup or a checkpoint changes."""
    with open(copy, "rb") as file:
        header = file.read(_HEADER_SIZE)
        kept = header[60:72] if sqlite_files.is_database(copy) else header  # user_version and application_id
        return hashlib.file_digest(file, lambda: hashlib.sha256(kept)).hexdigest()[:32]


def compare(old: bytes, new: bytes, until: float | None = None) -> Verdict:
    """What became of the first copy's rows in the second. It is `unknown` past `until`, by time.monotonic."""
    try:
        with closing(connect(old, "mode=ro&immutable=1")) as db:
            db.execute("ATTACH ? AS later", (_address(new, "mode=ro&immutable=1"),))
            if until is not None:
                db.set_progress_handler(lambda: time.monotonic() > until, 100_000)
            return _compare(db)
    except apsw.InterruptError:
        return "unknown"
    except (apsw.Error, UnicodeDecodeError):
        return "lost"


def _compare(db: apsw.Connection) -> Verdict:
    objects = "SELECT name, sql FROM {}.sqlite_schema WHERE name NOT LIKE 'sqlite~_%' ESCAPE '~'"
    before, after = (set(db.execute(objects.format(schema))) for schema in ("main", "later"))
    if not before <= after:
        return "lost"
    listed = "SELECT name, type, wr FROM pragma_table_list WHERE schema = 'main' AND type IN ('table', 'shadow')"
    tables = {
        name: without_rowid
        for name, kind, without_rowid in list(db.execute(listed))
        # The other tables behind a virtual one are its index, which an insert rewrites.
        if not name.startswith("sqlite_") and (kind == "table" or name.endswith(("_content", "_docsize")))
    }
    gains = [_count(db, "later", name) - _count(db, "main", name) for name in tables]
    if any(gain < 0 for gain in gains) or any(_has_lost_a_row(db, *table) for table in tables.items()):
        return "lost"
    versions = {db.pragma("user_version", schema=schema) for schema in ("main", "later")}
    return "schema" if before != after or len(versions) > 1 else "rows" if any(gains) else "same"


def _count(db: apsw.Connection, schema: str, table: str) -> int:
    return int(db.execute(f"SELECT count(*) FROM {schema}.{_quoted(table)}").get)


def _has_lost_a_row(db: apsw.Connection, table: str, without_rowid: bool) -> bool:
    columns = list(db.execute("SELECT name, pk FROM pragma_table_info(?, 'main')", (table,)))
    keys = [_quoted(name) for name, is_key in columns if is_key] if without_rowid else ["_rowid_"]
    tests = [f"b.{key} = a.{key}" for key in keys]
    tests += [f"+b.{_quoted(name)} IS +a.{_quoted(name)} COLLATE BINARY" for name, _ in columns]
    same = f"SELECT 1 FROM later.{_quoted(table)} b WHERE {' AND '.join(tests)}"
    return bool(db.execute(f"SELECT 1 FROM main.{_quoted(table)} a WHERE NOT EXISTS ({same}) LIMIT 1").get)


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
