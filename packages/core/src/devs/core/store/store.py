"""One open recorder, as seen from one workspace. Every other part of core works through this."""

import os
import time
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import TYPE_CHECKING, Any, Protocol, Unpack

import apsw

from devs.core.base import survivors
from devs.core.base.atomic import locked
from devs.core.base.errors import DamagedError
from devs.core.base.locate import Location
from devs.core.base.settings import Settings, load_settings
from devs.core.platform.watcher import Dirty as Dirty
from devs.core.privacy.secrets import Masker
from devs.core.store import write_lock
from devs.core.store.connection import connect, explain
from devs.core.store.context import Context, ContextChanges
from devs.core.store.context import Progress as Progress
from devs.core.store.survivor import SurvivorWriter

if TYPE_CHECKING:
    from devs.core.store.known_values import KnownValues

MAIN_WORKSPACE = 1


class Watcher(Protocol):
    def dirty(self) -> Dirty | None:
        """All that changed before this call and since the last `recorded`. None asks for a full scan."""

    def likely_dirty(self, edited: Collection[bytes]) -> Dirty | None:
        """Like `dirty`, but it may miss a change to any file that is not in `edited`."""

    def entering(self, folder: bytes) -> None:
        """A scan is about to list this folder."""

    def recorded(self) -> None:
        """What the last `dirty` gave has been committed."""


class Closable(Protocol):
    def close(self) -> None: ...


class Store:
    """Belongs to one thread at a time."""

    def __init__(
        self,
        location: Location,
        *,
        origin: str,
        wait_until: float | None = None,
        copy: str | None = None,
        progress: Progress | None = None,
    ) -> None:
        self.copy = copy  # a backup or salvaged file to open instead of the recorder; it has no survivor
        self.location = location
        self.root = os.fsencode(location.root)
        self._context = Context(origin, load_settings(location.recorder_dir), wait_until, progress=progress)
        self.workspace_id = MAIN_WORKSPACE
        self.watcher: Watcher | None = None
        self.resources: dict[str, Closable] = {}  # what each keeps open from one scan to the next
        self._masker: Masker | None = None
        self._known_values: KnownValues | None = None
        self._holds_lock = False
        self._state_path = copy or location.state_path
        self._survivor = None if copy else SurvivorWriter(location)
        self.db = connect(self._state_path, busy_seconds=self._context.lock_timeout())
        self._inode = os.stat(self._state_path).st_ino
        self._side_files = self._open_side_files()

    def close_resources(self) -> None:
        while self.resources:
            self.resources.popitem()[1].close()

    def close(self) -> None:
        self.close_resources()
        if is_replaced := self.is_replaced():
            with suppress(apsw.ConnectionClosedError):  # or a stale WAL would be written over newer pages
                self.db.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1)
        self.db.close()
        if self._survivor:
            self._survivor.close(is_checkpointed=not (is_replaced or os.path.exists(self._state_path + "-wal")))

    @property
    def context(self) -> Context:
        return self._context

    @property
    def origin(self) -> str:
        return self._context.origin

    @property
    def settings(self) -> Settings:
        return self._context.settings

    @property
    def acting_session(self) -> str | None:
        return self._context.acting_session

    @property
    def progress(self) -> Progress | None:
        return self._context.progress

    @property
    def scan_until(self) -> float | None:
        return 0.0 if self._context.is_scan_overdue() else None

    @contextmanager
    def using(self, **changes: Unpack[ContextChanges]) -> Iterator[None]:
        """Work in a context that differs from the present one, which comes back however the block ends."""
        outer = self._context
        self._context = outer._replace(**changes)
        try:
            yield
        finally:
            self._context = outer

    def act_as(self, session: str | None) -> None:
        """Credit this session with what follows, until the enclosing `using` ends or the store is closed."""
        self._context = self._context._replace(acting_session=session)

    def value(self, sql: str, *arguments: Any) -> Any:
        """The first column of the first row, or None."""
        row = self.row(sql, *arguments)
        return row[0] if row else None

    def row(self, sql: str, *arguments: Any) -> Any:
        """The first row, or None."""
        return self.db.execute(sql, arguments).fetchone()

    def rows(self, sql: str, *arguments: Any) -> list[Any]:
        return self.db.execute(sql, arguments).fetchall()

    def column(self, sql: str, *arguments: Any) -> list[Any]:
        return [row[0] for row in self.db.execute(sql, arguments)]

    def stream(self, sql: str, *arguments: Any) -> Iterator[Any]:
        """Rows one at a time. Finish or drop the iterator before writing: it holds a read snapshot open."""
        return self.db.execute(sql, arguments)

    @contextmanager
    def transaction(self, *, durable: bool = False) -> Iterator[None]:
        """A write transaction; inside another, it joins that one. `durable` syncs it, and all before it, to disk."""
        db = self.db
        if db.in_transaction:
            yield
            return
        db.set_busy_timeout(int(self._context.lock_timeout() * 1000))
        usual = db.pragma("synchronous") if durable else None
        if durable:
            db.execute("PRAGMA synchronous = FULL")
        try:
            write_lock.begin(db, self.location.recorder_dir, self._context.lock_timeout())
            if self.is_replaced():  # under the write lock, which `recover` holds while it takes the file away
                raise DamagedError("the recorder was deleted or replaced while it was open", "devs recover")
            yield
            if self._survivor:
                self._survivor.before_commit(db)
            db.execute("COMMIT")
            if self._survivor:
                self._survivor.after_commit()
        except apsw.Error as error:
            raise explain(error) or error from error
        finally:
            if db.in_transaction:
                db.execute("ROLLBACK")
            if durable:
                db.pragma("synchronous", usual)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Several reads that see one moment. It blocks no writer; do not write inside it."""
        with self.db:
            yield

    @contextmanager
    def lock(self) -> Iterator[None]:
        """The workspace lock, held by whoever scans or writes its files. Take it before a transaction, never in one."""
        if self._holds_lock:
            yield
            return
        with locked(os.path.join(self.location.devs_dir, "lock"), self._context.lock_timeout()):
            self._holds_lock = True
            try:
                yield
            finally:
                self._holds_lock = False

    def impatient(self, seconds: float = 0.0) -> AbstractContextManager[None]:
        """Give up on locks soon, for work that can as well be done later."""
        return self.using(wait_until=time.monotonic() + seconds)

    def is_replaced(self) -> bool:
        """Whether the database, its WAL or its index is no longer the open one. Writes would then go nowhere."""
        try:
            return os.stat(self._state_path).st_ino != self._inode or any(
                os.stat(path).st_ino != inode for path, inode in self._side_files.items()
            )
        except OSError:
            return True

    def _open_side_files(self) -> dict[str, int]:
        """Their inodes. SQLite deletes them only when the last connection closes."""
        if self.copy or self.db.readonly("main") or not self.db.filename or self.db.pragma("journal_mode") != "wal":
            return {}
        self.db.pragma("user_version")  # the first read makes them
        found = {}
        for path in (self._state_path + "-wal", self._state_path + "-shm"):
            with suppress(OSError):
                found[path] = os.stat(path).st_ino
        return found

    @property
    def recorder_id(self) -> str:
        return str(self.value("SELECT value FROM recorder_info WHERE name = 'id'"))

    @property
    def survivor_folder(self) -> str:
        return survivors.folder_of(self.location.project, self.recorder_id)

    @property
    def author(self) -> str | None:
        """`Name <e-mail>`, each from the settings or else from git."""
        from devs.core.git.config import read_config

        config = read_config(self.root)
        name = self.settings.author_name or config.user_name
        email = self.settings.author_email or config.user_email
        return " ".join(part for part in (name, email and f"<{email}>") if part) or None

    @property
    def masker(self) -> Masker:
        """Masks known secret shapes, and the values that private env files hold or once held."""
        if self._masker is None:
            from devs.core.store.known_values import KnownValues

            self._known_values = self._known_values or KnownValues()
            self._masker = self._known_values.masker(self)
        return self._masker

    def forget_masker(self) -> None:
        """Have the env files read again."""
        self._masker = None

    def was_private(self, path: bytes) -> bool | None:
        """As of the path's last change, even if it is gone since. None if it was never recorded."""
        last = "SELECT private FROM change_log WHERE workspace_id = ? AND path = ? ORDER BY event_id DESC LIMIT 1"
        private = self.value(last, self.workspace_id, path)
        return None if private is None else bool(private)

    def private_paths(self) -> list[bytes]:
        return self.column(
            "SELECT path FROM current_files INDEXED BY unusual_files"
            " WHERE workspace_id = ? AND (private OR reason IS NOT NULL) AND private",
            self.workspace_id,
        )
