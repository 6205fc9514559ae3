"""What a call did to a SQLite database, and putting it back, also under a running server."""

import os
import stat
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

import apsw

from devs.core.base import paths
from devs.core.base.errors import DevsError
from devs.core.files import listing, sqlite_files
from devs.core.platform.open_files import writers
from devs.core.protect import ignored, saved_paths, sqlite_copies
from devs.core.protect.copying import Budget, NotSavedError, checksum_of_copy, copy_in
from devs.core.protect.disk import Disk
from devs.core.protect.inventory import Inventory, Row
from devs.core.protect.resource import Action, Applied, Edge, Request, Written, path_of
from devs.core.protect.vault import Entry, Item, Vault, new_id
from devs.core.store.side_effects import RecordedEffect, SideEffect
from devs.core.store.store import Store

KIND = "database"
_ABSENT = "absent"  # in place of a digest
_LOCK_WAIT_MS = 3000
_COMPARE_SECONDS = 2.0
_NOTES = {"unknown": "there was no time to tell whether it lost rows", "schema": "it gained tables or indexes"}


def effect_of(edge: Edge, inventory: Inventory, old: Row, new: Row | None) -> SideEffect | None:
    """`new` has its copy, if one could be made."""
    place, target = inventory.place(old), paths.escape(old.path)
    is_there = Disk().status(place) is not None
    state = sqlite_copies.state_of(place) if is_there else b""
    if new is None and state == old.stat + (old.journals or b""):  # only the ignore rules changed
        return None
    had_journal = {"had_journal": bool(old.journals)}
    lost = SideEffect(
        KIND, target, "modified" if is_there else "deleted", old.size, destructive=True, details=had_journal
    )
    if old.copy is None:
        return lost._replace(note=old.problem)
    before, verdict = inventory.file(old.copy), "lost" if new is None else "unknown"
    details = {"state": state.hex()} if is_there else {"after": _ABSENT}
    if new and new.copy and os.path.exists(before):
        after = inventory.file(new.copy)
        details = {"before": sqlite_copies.digest(before), "after": sqlite_copies.digest(after)}
        is_same = details["before"] == details["after"]
        verdict = "same" if is_same else sqlite_copies.compare(before, after, time.monotonic() + _COMPARE_SECONDS)
    if verdict == "rows":
        return SideEffect(KIND, target, "extended", note="it only gained rows", details=details)
    if verdict == "same":
        # The record's version of the file may lack rows that were in the WAL, so undo must not fall back on it.
        is_recorded = any(one.path == old.path for one in edge.scan.changes)
        return SideEffect(KIND, target, "rewritten", note="no row changed", details=details) if is_recorded else None
    entry = edge.vault.new_entry(place)
    if not ignored.take_copy(inventory, old, entry):
        entry.remove()
        return lost._replace(note=saved_paths.GONE)
    entry.items = [old.as_item(b"")._replace(size=old.size)]
    entry.write()
    return lost._replace(
        restorable=True,
        destructive=verdict != "schema",
        entry=entry.id,
        note=_NOTES.get(verdict),
        details={**details, **had_journal, "verdict": verdict},
    )


def pass_over(request: Request, recorded: RecordedEffect) -> None:
    """A step that only added rows is left. They do not stand in the way of undoing an earlier step along with it."""
    effect, path = recorded.effect, path_of(recorded.effect)
    if request.force and path in request.file_steps:
        return
    if request.take_over_database(path):
        request.memo.setdefault(("gains", path), []).append(effect.details or {})
        if effect.change == "extended":
            request.notes.append(_rows_stay(effect))


def _rows_stay(effect: SideEffect) -> str:
    return f"The database {effect.target} only gained rows; they stay."


def plan(request: Request, recorded: RecordedEffect) -> Action | None:
    effect, path = recorded.effect, path_of(recorded.effect)
    if not request.take_over_database(path):
        return None
    entry = request.vault.entry(effect.entry)
    try:
        if entry is None:
            raise NotSavedError(saved_paths.GONE)
        return _plan(request, recorded, entry)
    except (NotSavedError, OSError) as error:
        request.omitted[effect.target] = getattr(error, "strerror", None) or str(error)
        return None


def _plan(request: Request, recorded: RecordedEffect, entry: Entry) -> Action | None:
    effect, path, details = recorded.effect, path_of(recorded.effect), recorded.effect.details or {}
    if not saved_paths.is_intact(entry, entry.items[0]):
        raise NotSavedError("its copy in the vault is damaged")
    if request.disk.obstacle(entry.root):
        raise NotSavedError("a folder above it is no longer a folder")
    wanted, planned = _digest_of(entry), request.memo.get(("digest", path))
    if planned is None:
        with _present(request.vault, entry.root) as present:
            found = sqlite_copies.digest(present) if present else _ABSENT
            is_unchecked = details.get("verdict") == "unknown" and found != wanted
            if present and is_unchecked and sqlite_copies.compare(_file_of(entry), present) in ("same", "rows"):
                request.notes.append(_rows_stay(effect))
                return None
    else:
        found = planned
    if found == wanted:
        return None
    if not (request.force or _is_as_the_step_left_it(request, recorded, entry, found)):
        raise NotSavedError(f"it has changed since; to replace it all the same: {request.retry_hint(recorded)}")
    request.memo[("digest", path)] = wanted
    request.memo.pop(("gains", path), None)
    request.notes = [note for note in request.notes if note != _rows_stay(effect)]
    if wanted != _ABSENT and writers([entry.root + b" (deleted)"]):
        request.notes.append(f"A process still has the deleted {effect.target} open. Restart it.")
    written = Written(effect.target, "created" if found == _ABSENT else "deleted" if wanted == _ABSENT else "modified")
    data = {"entry": entry.id, "saved": new_id(), "expected": None if request.force else found}
    return Action(KIND, effect.target, [written], data)


def _is_as_the_step_left_it(request: Request, recorded: RecordedEffect, entry: Entry, found: str) -> bool:
    """Or as the later steps that are undone with it did."""
    path, details = path_of(recorded.effect), recorded.effect.details or {}
    if "after" not in details:
        return ("digest", path) in request.memo or details.get("state") == sqlite_copies.state_of(entry.root).hex()
    for gain in request.memo.get(("gains", path), ()):
        found = gain.get("before", found) if gain.get("after") == found else found
    if details["after"] == _ABSENT != found:  # then a later step may have made it anew
        return request.was_written_later(recorded, sqlite_copies.last_written_ns(entry.root))
    return bool(found == details["after"])


def apply(store: Store, action: Action) -> Applied:
    vault, data = Vault(store.location), action.data
    entry = vault.entry(data["entry"])
    if entry is None:
        return Applied(None, {action.target: saved_paths.GONE})
    place, wanted, saved = entry.root, _digest_of(entry), vault.entry(data["saved"])
    with _present(vault, place) as present:
        found = sqlite_copies.digest(present) if present else _ABSENT
        if found != wanted:
            if data["expected"] not in (None, found):
                return Applied(None, {action.target: "it changed while the files were being written"})
            is_open = bool(writers([place]))
            if is_open and not sqlite_files.is_database(_file_of(entry)):
                raise DevsError("a process has it open")
            is_live = is_open or (present not in (None, place) and sqlite_files.is_database(_file_of(entry)))
            saved = _save(vault, place, present, data["saved"], link=not is_live)
            _write(entry, is_live=is_live, is_open=is_open)
    if saved is None:
        return Applied(None, {})
    item = saved.items[0]
    change = "deleted" if wanted == _ABSENT else "modified" if item.mode else "created"
    effect = SideEffect(KIND, action.target, change, item.size, True, True, entry=saved.id, details={"after": wanted})
    return Applied(effect, {})


def _file_of(entry: Entry) -> bytes:
    return entry.file(entry.items[0].content or "")


def _digest_of(entry: Entry) -> str:
    return sqlite_copies.digest(_file_of(entry)) if entry.items[0].mode else _ABSENT


@contextmanager
def _present(vault: Vault, place: bytes) -> Iterator[bytes | None]:
    """One file with all that the database holds now: itself if it is closed, and None if it is not there."""
    status = Disk().status(place)
    if status and not stat.S_ISREG(status.st_mode):
        raise NotSavedError("it is no longer a file")
    is_in_use = sqlite_copies.journals_of(place) or sqlite_copies.is_open_in_wal_mode(place)
    if not (status and is_in_use and sqlite_files.is_database(place)):
        yield place if status else None
        return
    scratch = vault.new_entry(place)
    try:
        try:
            sqlite_copies.snapshot(place, scratch.file("0"), Budget())
        except NotSavedError as error:
            if not isinstance(error.__cause__, apsw.Error):
                raise
            present = place  # damaged, so it is a mere file
        else:
            present = scratch.file("0")
        yield present
    finally:
        scratch.remove()


def _save(vault: Vault, place: bytes, present: bytes | None, entry_id: str, *, link: bool) -> Entry:
    if present in (None, place):
        saved = vault.save(place, link=link, entry_id=entry_id)
        for suffix in sqlite_files.JOURNALS:  # of no database now, but they may hold someone's rows
            if link and (status := listing.stat_or_none(place + suffix)) and status.st_size:
                with_name = saved.file("stray" + suffix.decode())
                copy_in(place + suffix, with_name, status.st_size, Budget())
        return saved
    assert present
    saved, status, size = vault.new_entry(place, entry_id), os.lstat(place), os.stat(present).st_size
    os.rename(present, saved.file("0"))
    checksum = checksum_of_copy(saved.file("0"), size, False)
    saved.items = [Item(b"", status.st_mode, size, status.st_mtime_ns, content="0", checksum=checksum)]
    saved.write()
    return saved


def _write(entry: Entry, *, is_live: bool, is_open: bool) -> None:
    place = entry.root
    if is_live:
        try:
            # A server sees these rows at once. If a file were renamed over its own, it would write to one with no name.
            with (
                closing(sqlite_copies.connect(_file_of(entry), "mode=ro&immutable=1")) as copy,
                closing(sqlite_copies.connect(place, "mode=rw")) as live,
            ):
                live.set_busy_timeout(_LOCK_WAIT_MS)
                with live.backup("main", copy, "main") as backup:
                    backup.step()
            return
        except (apsw.BusyError, apsw.LockedError) as error:
            raise DevsError("it is locked by another process") from error
        except apsw.Error as error:
            if is_open:
                raise DevsError(f"a process has it open, and SQLite cannot write to it ({error})") from error
    for suffix in sqlite_files.SIDECARS:  # SQLite would apply them to the restored file
        if os.path.lexists(place + suffix):
            os.unlink(place + suffix)
    if entry.items[0].mode:
        saved_paths.put_back(entry, entry.items[0])
    else:
        os.unlink(place)
