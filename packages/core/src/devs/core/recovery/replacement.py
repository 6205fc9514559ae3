"""Putting a sound file in the place of a deleted or damaged recorder. Call all of it under the upkeep lock."""

import filecmp
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

import apsw

from devs.core.base import paths, survivors
from devs.core.base.atomic import write_atomically
from devs.core.base.errors import DamagedError, DevsError
from devs.core.base.locate import Location
from devs.core.base.settings import settings_path
from devs.core.capture import joining
from devs.core.files import reader
from devs.core.maintenance import checks, copies, replay, workspaces
from devs.core.maintenance.models import Recovery
from devs.core.recovery import salvage
from devs.core.recovery.salvage import Source
from devs.core.store import contents, log, upgrade
from devs.core.store.connection import connect, create_database
from devs.core.store.events import upkeep as upkeep_events
from devs.core.store.store import Progress, Store
from devs.core.store.survivor import Head, is_same_file, noted_heads

_MAX_NAMED = 100
_PLACEHOLDER_TIME = 0  # tells the empty file that `recover` leaves from one that was truncated
_SUMMARIES = {
    "brought_back": "brought back the recorder, which had been deleted",
    "put_back": "put back the recorder's own files, which a command had rewritten or deleted",
    "salvaged": "salvaged the damaged recorder",
    "from_backup": "went back to a backup of the recorder",
}


class Replacement:
    def __init__(self, location: Location, result: Recovery, origin: str, progress: Progress | None) -> None:
        self._location = location
        self._result = result
        self._origin = origin
        self._progress = progress
        self._staged = copies.staging_path(location)
        self._folder_cache: list[Any] = []
        self._cached_at: Head | None = None

    def bring_back(self, folder: str) -> None:
        """From a survivor. It is copied first: opened in place, one file would have two WALs."""
        self._result.action, sources = "brought_back", _sources_in(folder)
        if not os.path.lexists(settings := settings_path(self._location.recorder_dir)):
            with suppress(FileNotFoundError), open(os.path.join(folder, survivors.SETTINGS), "rb") as file:
                write_atomically(settings, file.read())
        with suppress(DamagedError, FileNotFoundError), self._copy_of(sources[0]) as store:
            if _is_whole(store, folder):
                self._install(store, {})
                return
        self._salvage(sources, folder)

    def put_back(self, folder: str) -> bool:
        """Put the survivor's files in the place of rewritten or deleted ones. False, with nothing done, if they are
        not whole, or if the file that is there now is another sound record: someone may have put it there on purpose.
        """
        state, true = self._location.state_path, _sources_in(folder)
        is_unaltered = is_same_file(state, true[0].database) or filecmp.cmp(state, true[0].database, shallow=False)
        if not is_unaltered and self._is_sound(Source(state, state + "-wal")):
            return False
        for source in true[:2]:
            with suppress(DamagedError), self._copy_of(source) as store:
                if _is_whole(store, folder):
                    if not is_unaltered:
                        self._result.kept = _kept_name(state, "damaged")
                        _link_or_copy(state, self._result.kept)
                    self._result.action = "brought_back"
                    self._install(store, {}, _SUMMARIES["put_back"])
                    return True
        return False

    def _is_sound(self, source: Source) -> bool:
        damage = (DamagedError, apsw.CorruptError, apsw.SQLError, UnicodeDecodeError)
        with suppress(*damage), self._copy_of(source) as store, store.reading():
            faults = checks.record(store, ()) or checks.collect("schema", checks.schema(store))
            return not (faults or checks.collect("contents", checks.stored_contents(store)))
        return False

    def salvage(self, folder: str | None) -> None:
        self._result.action, state = "salvaged", self._location.state_path
        was_killed = os.path.getmtime(state) == _PLACEHOLDER_TIME and not os.path.getsize(state)
        earlier = list(filter(os.path.getsize, copies.set_aside(self._location)))[:1] if was_killed else []
        kept = self._set_file_aside("damaged")
        sources = [Source(path, path + "-wal") for path in (*filter(None, [kept]), *earlier)]
        self._result.kept = self._result.kept or next(iter(earlier), None)
        sources += _sources_in(folder) if folder else ()
        self._salvage([*sources, *(Source(path, None) for path in upgrade.backups(state))], folder)

    def go_back_to(self, path: str) -> None:
        self._result.action = "from_backup"
        if is_same_file(path, self._location.state_path):
            raise DevsError(f"{path} is the recorder itself", "devs recover")
        source = self._best_in(path) if os.path.isdir(path) else Source(path, path + "-wal")
        if not os.path.isfile(source.database):
            raise DevsError(f"{path} is not a backup or a survivor", "devs projects")
        try:
            with self._copy_of(source) as store:
                with store.reading():
                    faults = checks.record(store, ()) or checks.collect("contents", checks.stored_contents(store))
                if faults:
                    raise DamagedError(faults[0].message)
                replay.rebuild(store)
                if os.path.exists(self._location.state_path):
                    self._set_file_aside("replaced")
                self._install(store, {"gap": True})
        except DamagedError as error:
            cause = error.message.replace(self._staged, "it")
            raise DamagedError(f"{path} is not a sound backup: {cause}", "try another, or: devs recover") from error

    def _best_in(self, folder: str) -> Source:
        sources = [one for one in _sources_in(folder) if os.path.isfile(one.database)]
        for source in sources:
            with suppress(DamagedError), self._copy_of(source) as store:
                if _is_whole(store, folder):
                    return source
        return next(iter(sources), Source(folder, None))

    @contextmanager
    def _copy_of(self, source: Source) -> Iterator[Store]:
        with copies.staging(self._staged):
            shutil.copyfile(source.database, self._staged)
            if source.wal and os.path.isfile(source.wal):
                shutil.copy(source.wal, self._staged + "-wal")
            with closing(self._open_staged()) as store:
                yield store

    def _open_staged(self) -> Store:
        return Store(Location(self._location.project), origin=self._origin, copy=self._staged, progress=self._progress)

    def _set_file_aside(self, word: str) -> str | None:
        """Keep the file under another name, and leave an empty one: hooks then spool their events, and lose none."""
        state = self._location.state_path
        if not any(os.path.exists(path) and os.path.getsize(path) for path in (state, state + "-wal")):
            return None
        kept = _kept_name(state, word)
        with self._blocking_writers():
            for suffix in ("", "-wal"):
                with suppress(FileNotFoundError):
                    _link_or_copy(state + suffix, kept + suffix)
            write_atomically(state, b"")
            os.utime(state, (_PLACEHOLDER_TIME, _PLACEHOLDER_TIME))
        self._result.kept = kept
        return kept

    @contextmanager
    def _blocking_writers(self) -> Iterator[None]:
        """If the file is sound enough to be locked. Its stat cache is read meanwhile, if that is sound too."""
        try:
            db = connect(self._location.state_path)
        except DamagedError:
            yield
            return
        with closing(db):
            with suppress(apsw.CorruptError, apsw.SQLError, apsw.ReadOnlyError, TypeError, UnicodeDecodeError):
                db.execute("BEGIN IMMEDIATE")
                if db.execute("PRAGMA integrity_check(folder_cache)").get == "ok":
                    self._folder_cache = db.execute("SELECT * FROM folder_cache").fetchall()
                    self._cached_at = Head.of(db)
            yield

    def _salvage(self, sources: list[Source], folder: str | None) -> None:
        result = self._result
        with copies.staging(self._staged):
            create_database(self._staged).close()
            with closing(self._open_staged()) as store:
                if folder:
                    store.db.execute("UPDATE recorder_info SET value = ?", (survivors.recorder_id_of(folder),))
                found = salvage.salvage(store, _distinct(sources))
                replay.rebuild(store)
                if not store.value("SELECT 1 FROM workspace_rows"):
                    with store.transaction():
                        joining.register(store, "main", self._location.project, {})
                shortfall = _missing_event_count(store, folder) if folder else 0
                result.lost_events = len(found.lost) + shortfall
                result.is_end_checked = bool(folder and noted_heads(folder))
                result.altered_events = len({*found.doubtful, *found.without_text})
                facts: upkeep_events.Damage = {"gap": True} if result.lost_events or found.doubtful else {}
                if not facts and self._cached_at and self._cached_at.is_in(store.db):
                    self._keep_folder_cache(store)
                links = checks.Chain(store)
                if list(links.faults()):
                    facts["faults"] = links.digest.hexdigest()
                self._install(store, facts | self._recover_contents(store))

    def _keep_folder_cache(self, store: Store) -> None:
        """Carry the stat cache over. Without it, the next scan could not prove any file to be new."""
        with store.transaction():
            for row in self._folder_cache:
                store.db.execute(f"INSERT INTO folder_cache VALUES ({','.join('?' * len(row))})", row)

    def _recover_contents(self, store: Store) -> upkeep_events.Damage:
        """Read from the disk the missing versions that are still there, and record the rest as lost."""
        missing = {digest: path for digest, path, _ in checks.missing_contents(store)}
        roots = {number: os.fsencode(location.root) for number, location in workspaces.reachable(store)}
        writer = contents.Writer(store)
        for number, path in workspaces.current_holders(store, missing):
            with suppress(OSError, KeyError):
                status = os.lstat(roots[number] + b"/" + path)
                wanted = reader.Wanted(path, status.st_mode, status.st_size, None)
                reader.read_one(roots[number], wanted, writer, store.settings.max_file_size)
        writer.flush()
        lost = {digest: path for digest, path in missing.items() if not contents.has(store, digest)}
        self._result.lost_versions = len(lost)
        self._result.lost_paths = sorted(set(map(paths.escape, lost.values())))[:_MAX_NAMED]
        return {"contents": sorted(digest.hex() for digest in lost)} if lost else {}

    def _install(self, store: Store, facts: upkeep_events.Damage, summary: str | None = None) -> None:
        result, summary = self._result, summary or _SUMMARIES[self._result.action]
        counts = {"lost": result.lost_events, "altered": result.altered_events, "lost_versions": result.lost_versions}
        summary += "".join(f"; {loss}" for loss in _losses(result))
        with store.transaction():
            log.append(
                store, upkeep_events.recover(result.action, summary, store.author, facts, **counts), step=log.NEW_STEP
            )
            if facts.get("gap"):
                for other in store.column("SELECT id FROM workspace_rows WHERE removed_at IS NULL AND id > 1"):
                    log.append(store, upkeep_events.recover_gap(), workspace=other)
        copies.settle(store)
        store.close()
        copies.put_in_place(self._staged, self._location.state_path)
        with closing(Store(Location(self._location.project), origin=self._origin)) as installed:
            with installed.transaction():
                pass  # links the survivor to the new file, and notes its head
            with suppress(FileNotFoundError):
                os.unlink(os.path.join(installed.survivor_folder, survivors.MISSED_HEAD))


def _losses(result: Recovery) -> Iterator[str]:
    if result.lost_events:
        yield f"at least {result.lost_events} events lost, with any file versions that they held"
    if result.altered_events:
        yield f"{result.altered_events} events altered, which may have held more file versions"
    if result.lost_versions:
        yield f"{result.lost_versions} file versions lost from events that were kept"
    if not result.is_end_checked:
        yield "the latest events may be missing"


def _kept_name(state: str, word: str) -> str:
    return f"{state}.{word}-{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}-{os.urandom(3).hex()}"


def _sources_in(folder: str) -> list[Source]:
    database, wal, backup = (os.path.join(folder, n) for n in (survivors.DATABASE, survivors.WAL, survivors.BACKUP))
    # The WAL may be older than the database, if another program wrote last.
    return [Source(database, wal), Source(database, None), Source(backup, None)]


def _distinct(sources: list[Source]) -> list[Source]:
    def inode(path: str | None) -> tuple[int, int] | None:
        status = os.stat(path) if path and os.path.isfile(path) else None
        return (status.st_dev, status.st_ino) if status and status.st_size else None

    found: dict[object, Source] = {}
    for source in sources:
        found.setdefault((inode(source.database), inode(source.wal)), source)
    return list(found.values())


def _is_whole(store: Store, folder: str) -> bool:
    return not checks.collect("database", checks.database(store)) and not _missing_event_count(store, folder)


def _missing_event_count(store: Store, folder: str) -> int:
    """At least how many events the record lacks, by the heads noted outside it."""
    last = log.last_event_id(store)
    is_placeholder = "SELECT 1 FROM event_log WHERE id = ? AND kind = ?"
    missed = [head.event_id for head in noted_heads(folder) if not head.is_in(store.db)]
    return max((max(1, n - last) for n in missed if not store.value(is_placeholder, n, replay.LOST)), default=0)


def _link_or_copy(source: str, destination: str) -> None:
    try:
        os.link(source, destination)
    except OSError:
        shutil.copy(source, destination)
