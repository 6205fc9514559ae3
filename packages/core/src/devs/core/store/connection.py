"""Opening the state file."""

import os
from contextlib import closing, suppress

import apsw

from devs.core.base.errors import BusyError, DamagedError, DevsError
from devs.core.base.locate import resolve_state_path
from devs.core.platform.mounts import shared_file_system
from devs.core.store.migrations import APPLICATION_ID, FORMAT_VERSION, migrate

BUSY_SECONDS = 30.0

_shared: apsw.Connection | None = None


def create_database(path: str | os.PathLike[str] | None = None) -> apsw.Connection:
    """Open a configured connection to `path`, by default this project's state file, making it if need be."""
    path = os.fspath(path or resolve_state_path())
    os.makedirs(os.path.dirname(os.path.abspath(path)), exist_ok=True)
    # Closing any descriptor of a database drops this process's locks on it, so an existing file is never opened here.
    with suppress(FileExistsError):
        os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
    return connect(path, create=True)


def get_database() -> apsw.Connection:
    """The process's shared connection, until `close_database`."""
    global _shared
    if _shared is None:
        _shared = create_database()
    return _shared


def close_database() -> None:
    global _shared
    if _shared is not None:
        _shared.close()
        _shared = None


def connect(path: str, *, create: bool = False, busy_seconds: float = BUSY_SECONDS) -> apsw.Connection:
    """An older format is migrated. Fewer `busy_seconds` than usual are a hook's, which cannot wait long for that."""
    # SQLite would take it for a new database and delete its WAL, which may be all that is left.
    with suppress(OSError):
        if not create and os.stat(path).st_size == 0:
            raise DamagedError(f"{path} is empty", "devs recover")
    db = None
    try:
        db = open_file(path, apsw.SQLITE_OPEN_READWRITE)
        # First, because even reading the version or switching to WAL can meet a lock.
        db.set_busy_timeout(int(busy_seconds * 1000))
        version = _checked_version(db, path, create)
        if version == 0:
            db.pragma("auto_vacuum", "incremental")  # so that space is given back in short transactions
        _choose_journal(db, path)
        # Without fullfsync, a sync on a Mac leaves the bytes in the drive's cache. With WAL, few commits sync.
        db.execute("PRAGMA foreign_keys = ON; PRAGMA fullfsync = ON; PRAGMA journal_size_limit = 16777216")
        if version < FORMAT_VERSION and (version == 0 or path.endswith(".part")):  # a staged copy needs no backup
            migrate(db)
        elif version < FORMAT_VERSION:
            db = _upgraded(db, path, busy_seconds)
    except BaseException as error:
        if db is not None:
            db.close()
        if isinstance(error, apsw.Error):
            raise explain(error) or error from error
        raise
    return db


def _upgraded(db: apsw.Connection, path: str, busy_seconds: float) -> apsw.Connection:
    from devs.core.store import upgrade

    if db.readonly("main") or not os.access(os.path.dirname(path) or ".", os.W_OK):
        with closing(db):
            return upgrade.migrated_copy(db)
    upgrade.upgrade(db, path, busy_seconds if busy_seconds < BUSY_SECONDS else None)
    return db


def open_file(path: str, flags: int) -> apsw.Connection:
    """A connection with nothing set."""
    # Even a reader needs a WAL, and cannot make one in a read-only folder. Where there is none, the file is whole.
    if not os.access(os.path.dirname(path) or ".", os.W_OK) and not any(
        os.path.exists(path + suffix) for suffix in ("-wal", "-journal")
    ):
        from urllib.parse import quote

        address = f"file://{quote(os.fsencode(os.path.abspath(path)))}?immutable=1"
        return apsw.Connection(address, flags=apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI)
    return apsw.Connection(path, flags=flags, statementcachesize=256)


def explain(error: BaseException) -> DevsError | None:
    """What a user should be told about a failure of SQLite or the disk. None for any other kind of error."""
    if isinstance(error, apsw.BusyError | apsw.LockedError):
        return BusyError("another program holds the recorder's write lock", "end its transaction, then try again")
    if isinstance(error, apsw.CorruptError | apsw.NotADBError):
        return DamagedError(f"the recorder is damaged: {error}", "devs recover")
    if isinstance(error, apsw.FullError):
        return DevsError("the disk is full", "make room, then run the command again")
    if isinstance(error, apsw.IOError):
        return DevsError(f"the disk is full or failing: {error}", "make room, then run the command again")
    if isinstance(error, apsw.ReadOnlyError | apsw.CantOpenError | apsw.PermissionsError):
        return DevsError(f"cannot write to the recorder: {error}", "ls -la .devs")
    if isinstance(error, apsw.Error):
        return DevsError(f"the recorder failed: {error}", "devs verify")
    if isinstance(error, OSError):
        where = f": {os.fsdecode(error.filename)}" if isinstance(error.filename, str | bytes) else ""
        return DevsError(f"{error.strerror or error}{where}", "check the path, its permissions and the free space")
    return None


def _checked_version(db: apsw.Connection, path: str, create: bool) -> int:
    try:
        application, version, tables = db.execute(
            "SELECT * FROM pragma_application_id, pragma_user_version, (SELECT count(*) FROM sqlite_master)"
        ).get
    except (apsw.SQLError, UnicodeDecodeError) as error:  # the statement is sound, so the header or schema is not
        raise DamagedError(f"the recorder is damaged: {error}", "devs recover") from error
    if application == APPLICATION_ID and version > FORMAT_VERSION:
        raise DevsError(
            f"this recorder has format {version}, and this release of devs reads up to {FORMAT_VERSION}", "upgrade devs"
        )
    if application != APPLICATION_ID and (tables or not create):
        raise DamagedError(f"{path} is {'not a devs recorder' if tables else 'empty'}", "devs recover")
    return int(version)


def _choose_journal(db: apsw.Connection, path: str) -> None:
    wanted = "delete" if shared_file_system(os.path.realpath(path)) else "wal"
    mode = db.pragma("journal_mode")
    if mode != wanted:
        try:
            mode = db.pragma("journal_mode", wanted)
        except (apsw.IOError, apsw.ReadOnlyError, apsw.BusyError):
            mode = db.pragma("journal_mode")
    # With WAL, NORMAL can lose the last commits on power loss but never corrupts. A rollback journal needs FULL.
    db.execute("PRAGMA synchronous = NORMAL" if mode == "wal" else "PRAGMA synchronous = FULL")
