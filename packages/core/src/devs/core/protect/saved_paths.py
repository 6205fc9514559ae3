"""Putting saved files back. Ignored data and paths outside the project both come through here."""

import os
import stat
import time
from collections.abc import Sequence
from contextlib import suppress

from devs.core.agents.settings_files import HOOK_SETTINGS
from devs.core.base import paths
from devs.core.files import sqlite_files
from devs.core.files.writeback import TEMPORARY_NAME
from devs.core.platform.folding import as_on_disk
from devs.core.platform.open_files import writers
from devs.core.protect import copying, disk
from devs.core.protect.copying import Budget, NotSavedError
from devs.core.protect.disk import ABSENT, FOLDER, Disk
from devs.core.protect.resource import Action, Applied, Request, Written
from devs.core.protect.vault import Entry, Item, Vault, new_id
from devs.core.store.rows import Json
from devs.core.store.side_effects import RecordedEffect, SideEffect
from devs.core.store.store import Store

GONE = "its copy is no longer in the vault"
_MAX_UNLINK_SECONDS = 2.0  # for copying the linked files that were moved rather than deleted
_MAX_NAMED = 20  # paths left for one side effect


def compare(entry: Entry, kind: str) -> SideEffect | None:
    """What became of saved paths. The entry keeps only those that changed, and goes if none did."""
    now, kept = Disk(), []
    budget = Budget(until=time.monotonic() + _MAX_UNLINK_SECONDS)
    for item in entry.items:
        after = now.stamp(entry.place(item))
        if after != item.stamp or _differs_despite_stamp(entry, item):
            kept.append(_without_live_link(entry, item, budget)._replace(after=after))
        elif item.content and stat.S_ISREG(item.mode):
            with suppress(FileNotFoundError):
                os.unlink(entry.file(item.content))
    entry.items = kept
    if not kept:
        entry.remove()
        return None
    entry.write()
    return describe(entry, kind, "it was moved or written in place, and there was no time or room to copy it")


def describe(entry: Entry, kind: str, why_not_held: str) -> SideEffect:
    """The side effect of an entry whose items all changed."""
    items = entry.items
    lost = [item for item in items if item.mode]
    change = "created" if not lost else "deleted" if all(item.after == ABSENT for item in items) else "modified"
    top = next((item for item in items if not item.path), None)
    files, missing = sum(item.stamp != FOLDER for item in items), sum(not item.is_held for item in items)
    counted = f"{files:,} file{'s' * (files != 1)}" if top is None or FOLDER in (top.stamp, top.after) else None
    if missing:
        counted = f"{missing:,} of {counted}: {why_not_held}" if counted else why_not_held
    return SideEffect(
        kind,
        paths.escape(entry.shown(entry.root)),
        change if top else "modified",
        size=sum(item.size for item in lost if stat.S_ISREG(item.mode)),
        restorable=not missing,
        destructive=True,
        entry=entry.id,
        note=counted,
    )


def plan(request: Request, recorded: RecordedEffect) -> Action | None:
    effect, entry = recorded.effect, request.vault.entry(recorded.effect.entry)
    if entry is None:
        request.omitted[effect.target] = GONE
        return None
    if request.for_agent and not entry.is_inside:
        request.omitted[effect.target] = f"it is outside the project; a person can run devs undo {recorded.step_id}"
        return None
    named = [request.store.root + b"/" + path for path in request.paths]
    # What a later step made in the same place goes with that step.
    remade = [
        paths.escape(item.path)
        for item in (entry.items if request.spans_after(recorded) else ())
        if (found := request.disk.stamp(entry.place(item))) != item.after
        and request.was_written_later(recorded, found.mtime_ns)
    ]
    chosen, left = _choose(entry, request.disk, named, request.force, remade, request.for_agent)
    largest = request.store.settings.max_file_size  # the record holds no content of a larger file
    large = (item for item in entry.items if max(item.size, item.after.size if item.after else 0) > largest)
    request.taken_over.update(entry.shown(entry.place(item)) for item in large)
    for held in (entry.shown(entry.place(item)) for item in entry.items if item.is_held):
        # Trace mode saves what a person changed during the step, which is newer than any other copy that it has.
        if recorded.step_id in request.file_steps.get(held, ()):
            request.taken_over.add(held)
        if request.memo.setdefault((recorded.step_id, held), entry.id) != entry.id:
            left.pop(paths.escape(held), None)
    retry, note = request.retry_hint(recorded), f": {GONE}" if effect.restorable else f" ({effect.note})"
    for path, reason in list(left.items())[:_MAX_NAMED]:
        request.omitted[path] = reason.format(retry=retry, again=retry.removesuffix(" --force"), note=note)
    if len(left) > _MAX_NAMED:
        request.omitted[effect.target] = f"{len(left) - _MAX_NAMED:,} more paths in it are left too"
    if not chosen:
        return None
    data: Json = {"entry": entry.id, "saved": new_id(), "paths": list(map(paths.escape, named)), "force": request.force}
    data |= {"remade": remade, "for_agent": request.for_agent}
    implied = {folder for item, _ in chosen if item.path for folder in (b"", *paths.ancestors(item.path))}
    written = [one for item, one in chosen if item.path not in implied]
    return Action(effect.kind, effect.target, written, data)


def apply(store: Store, action: Action) -> Applied:
    vault, data = Vault(store.location), action.data
    entry = vault.entry(data["entry"])
    if entry is None:
        return Applied(None, {action.target: GONE})
    chosen, _ = _choose(
        entry, Disk(), list(map(paths.unescape, data["paths"])), data["force"], data["remade"], data["for_agent"]
    )
    items = [item for item, _ in chosen]
    saved = vault.entry(data["saved"])
    if saved is None:
        saved = vault.save(entry.root, link=True, only=[item.path for item in items], entry_id=data["saved"])
    # After an interruption, only what is still as it was saved may be replaced.
    now, held = Disk(), {item.path: item.stamp for item in saved.items}
    left = _write(entry, [item for item in items if held.get(item.path) == now.stamp(entry.place(item))])
    done = Disk()
    for written in action.written:
        if written.action == "created" and done.stamp(os.path.join(store.root, paths.unescape(written.path))) == ABSENT:
            left.setdefault(written.path, "it changed while the files were being written")
    return Applied(compare(saved, action.kind), left)


def _choose(
    entry: Entry, now: Disk, named: Sequence[bytes], force: bool, remade: Sequence[str], for_agent: bool
) -> tuple[list[tuple[Item, Written]], dict[str, str]]:
    """The items to put back, parents first, and why others are left. `now` learns what they will have changed."""
    chosen, left, replaceable = [], {}, set(map(paths.unescape, remade))
    in_use = writers(path for path in map(entry.place, entry.items) if now.status(path))
    for item in sorted(entry.items):
        path, wanted = entry.place(item), item.stamp
        if named and not any(paths.is_under(path, one) or paths.is_under(one, path) for one in named):
            continue
        found, shown = now.stamp(path), paths.escape(entry.shown(path))
        if found == wanted != item.after:
            continue
        if not item.is_held:
            left[shown] = "it was not protected{note}"
        elif not is_intact(entry, item):
            left[shown] = "its copy in the vault is damaged"
        elif found != item.after and not force and item.path not in replaceable:
            left[shown] = "it has changed since; to replace it all the same: {retry}"
        elif entry.shown(path) in HOOK_SETTINGS and (for_agent or (found != ABSENT and path not in named)):
            left[shown] = "it holds an agent's hook settings, which are changed only when a person names them"
        elif path in in_use:
            left[shown] = f"process {min(in_use[path])} has it open for writing; once that has ended: {{again}}"
        elif sqlite_files.is_sidecar(path) and found != ABSENT:
            left[shown] = "it is part of a database that is there now"
        elif found != ABSENT and sqlite_files.has_journal(path):
            left[shown] = "it is a database with a journal beside it; once its server has stopped: {again}"
        elif wanted != ABSENT and now.obstacle(path):
            left[shown] = "a folder above it is no longer a folder"
        else:
            now.planned[path] = wanted
            action: Written = Written(shown, "modified", wanted == FOLDER)
            if ABSENT in (found, wanted):
                action = Written(shown, "created" if found == ABSENT else "deleted", FOLDER in (found, wanted))
            chosen.append((item, action))
    return chosen, left


def is_intact(entry: Entry, item: Item) -> bool:
    """Whether a saved file is still as it was saved. A write in place reaches one that was saved by a link."""
    if not (item.content and stat.S_ISREG(item.mode)):
        return True
    try:
        status = os.stat(entry.file(item.content))
        if item.checksum is not None and copying.checksum(entry.file(item.content)) != item.checksum:
            return False
    except OSError:
        return False
    return status.st_size == item.size and (not item.links or status.st_mtime_ns == item.mtime_ns)


def _write(entry: Entry, items: list[Item]) -> dict[str, str]:
    left, blocked = {}, set()
    for item in reversed(items):  # children first
        path = entry.place(item)
        if os.path.isdir(path) and not os.path.islink(path):
            try:
                os.rmdir(path)
            except OSError:
                if not os.listdir(path):
                    raise
                blocked.add(item.path)
                if item.mode:
                    left[paths.escape(entry.shown(path))] = "it is now a folder that holds other files"
        elif item.stamp in (ABSENT, FOLDER) and os.path.lexists(path):
            os.unlink(path)
    wanted = [item for item in items if item.mode and item.path not in blocked]
    for item in wanted:
        if item.stamp == FOLDER:
            os.makedirs(entry.place(item), 0o700, exist_ok=True)
        else:
            put_back(entry, item)
    for item in reversed(wanted):  # last, since a folder may be read-only
        if item.stamp == FOLDER:
            os.chmod(entry.place(item), stat.S_IMODE(item.mode))
    return left


def put_back(entry: Entry, item: Item) -> None:
    """Write one saved file or symlink to its place, in one rename. The caller has saved what is there."""
    assert item.content is not None
    # Inside the workspace, another spelling of the name is a side effect of its own.
    path = as_on_disk(entry.place(item), os.path.dirname(entry.place(item))) if entry.is_inside else entry.place(item)
    temporary = os.path.dirname(path) + b"/" + TEMPORARY_NAME
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with suppress(FileNotFoundError):
        os.unlink(temporary)
    try:
        if stat.S_ISLNK(item.mode):
            os.symlink(paths.unescape(item.content), temporary)
        else:
            copying.copy_out(entry.file(item.content), temporary)
            os.chmod(temporary, stat.S_IMODE(item.mode))
        os.utime(temporary, ns=(time.time_ns(), item.mtime_ns), follow_symlinks=False)
        os.replace(temporary, path)
    except BaseException:
        with suppress(OSError):
            os.unlink(temporary)
        raise


def _differs_despite_stamp(entry: Entry, item: Item) -> bool:
    """`cp -p` can keep the size and the mtime, but never the ctime."""
    if item.content is None:
        return False
    path = entry.place(item)
    if stat.S_ISLNK(item.mode):
        return os.readlink(path) != paths.unescape(item.content)
    try:
        live, copy = os.lstat(path), entry.file(item.content)
        if live.st_ctime_ns == item.ctime_ns or os.path.samestat(live, os.stat(copy)):
            return False
        return not disk.starts_with(path, copy)
    except OSError:
        return False


def _without_live_link(entry: Entry, item: Item, budget: Budget) -> Item:
    """A linked file that was moved, or written in place, still has a name outside the vault."""
    if not (item.links and item.content):
        return item
    file = entry.file(item.content)
    is_sound = is_intact(entry, item)
    if is_sound and os.stat(file).st_nlink <= item.links:
        if not item.mode & stat.S_IRUSR and os.stat(file).st_nlink == 1:
            with suppress(PermissionError):
                os.chmod(file, 0o600)  # or only root could put it back
        return item
    name = None
    with suppress(OSError, NotSavedError):
        if is_sound:
            copying.copy_in(file, file + b"c", item.size, budget)
            name = item.content + "c"
    with suppress(FileNotFoundError):
        os.unlink(file)
    return item._replace(content=name, links=0)
