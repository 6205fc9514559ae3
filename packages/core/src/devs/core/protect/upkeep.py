"""Keeping the vault small and sound: retention, a disk that is nearly full, and damaged copies."""

import os
import stat
import time
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from typing import NamedTuple

import apsw

from devs.core.base import clock, paths
from devs.core.base.locate import project_id
from devs.core.protect import copier, copying, saved_paths
from devs.core.protect.inventory import INDEX, PENDING, Inventory, Row, inventories
from devs.core.protect.vault import LARGE, Entry, Item, Vault, remove_tree
from devs.core.store import log
from devs.core.store.events import side_effects as events
from devs.core.store.store import Store

_DAY = 86400.0
_MAX_RECENT_SHARE = 5  # times protect_size, for all entries together
_SPARED_SECONDS = 3600.0  # a full disk takes no entry this new, unless `gc` is run


class Held(NamedTuple):
    id: str
    at: str
    size: int
    step: int | None  # whose side effect names it; without one it is left over from a crash or from another recorder


class Fault(NamedTuple):
    message: str
    step: int | None


def prune(store: Store, *, on_request: bool = False, dry_run: bool = False) -> list[Held]:
    """Drop the entries that retention does not keep, and return them. `on_request` is for `gc`."""
    vault, settings = Vault(store.location), store.settings
    recently, oldest = clock.ago(_DAY), clock.ago(_DAY * max(1, settings.retention_days))
    held, dropped, old_bytes, all_bytes = _held(store, vault), [], 0, 0
    by_step: Counter[int | None] = Counter()
    for one in held:
        by_step[one.step] += one.size
    for one in held:
        is_old = one.at < recently and one.step is not None
        old_bytes += one.size * is_old
        all_bytes += one.size
        is_too_much = all_bytes > _MAX_RECENT_SHARE * max(settings.protect_size, LARGE)
        if (
            one.at < oldest
            or (is_old and old_bytes > settings.retention_size)
            or (is_too_much and one.at < clock.ago(_SPARED_SECONDS))
            or (on_request and by_step[one.step] > LARGE and one.step is not None)
        ):
            dropped.append(one)
            old_bytes -= one.size * is_old
            all_bytes -= one.size
    shortfall = -copying.spare_space(vault.path) - sum(one.size for one in dropped) if held else 0
    for one in reversed(held):
        if shortfall > 0 and one not in dropped and (on_request or one.at < clock.ago(_SPARED_SECONDS)):
            dropped.append(one)
            shortfall -= one.size
    if not dry_run:
        drop(store, [one.id for one in dropped])
        _sweep(store, vault)
    return dropped


def drop(store: Store, entry_ids: Collection[str]) -> None:
    """The record is told first, so that it never promises what is gone."""
    named = [one for one in entry_ids if store.value("SELECT 1 FROM side_effect_rows WHERE entry = ?", one)]
    if named:
        with store.transaction():
            log.append(store, events.dropped(named))
    for one in entry_ids:
        remove_tree(Vault(store.location).path + b"/entries/" + os.fsencode(one))


def size_of(folder: bytes) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):
                total += os.lstat(parent + b"/" + name).st_size
    return total


def _held(store: Store, vault: Vault) -> list[Held]:
    """The newest first."""
    dates = "SELECT entry, recorded_at, s.step_id FROM side_effect_rows s JOIN event_log ON id = event_id"
    named, found = {row[0]: row[1:] for row in store.rows(f"{dates} WHERE entry IS NOT NULL")}, []
    for one in vault.entry_ids():
        folder = vault.path + b"/entries/" + os.fsencode(one)
        with suppress(OSError):
            at, step = named.get(one) or (clock.stamp(os.stat(folder).st_mtime), None)
            found.append(Held(one, at, size_of(folder), step))
    return sorted(found, key=lambda one: one.at, reverse=True)


def open_inventories(vault: Vault) -> Iterator[Inventory]:
    """Every workspace's. They know nothing of where that is."""
    for folder in inventories(vault):
        if os.path.exists(folder + b"/" + INDEX):
            with suppress(apsw.CorruptError, apsw.NotADBError), closing(Inventory(folder, b"")) as inventory:
                yield inventory


def _sweep(store: Store, vault: Vault) -> None:
    """Delete stray copies, those of removed workspaces, and those that the settings rule out."""
    for name in () if store.settings.protect else (b"/current", b"/git"):
        remove_tree(vault.path + name)
    rows = store.rows("SELECT uid, path FROM workspace_rows WHERE removed_at IS NOT NULL")
    in_use = set(store.column("SELECT path FROM workspace_rows WHERE removed_at IS NULL"))
    for uid, path in rows:
        if uid.isalnum():
            remove_tree(vault.path + b"/git/" + uid.encode())
        if path not in in_use:
            root = os.path.normpath(os.path.join(store.location.project, paths.unescape_absolute(path)))
            remove_tree(vault.path + b"/current/" + os.fsencode(project_id(root)))
    for inventory in open_inventories(vault):
        with inventory.transaction():
            copier.trim(inventory, store.settings.protect_size)
        known = {row[0] for row in inventory.db.execute("SELECT copy FROM items")}
        for name in os.listdir(inventory.folder):
            path = inventory.folder + b"/" + name
            with suppress(OSError):
                is_stray = name.partition(b"-")[0].isalnum() and os.fsdecode(name) not in known
                if is_stray and os.lstat(path).st_ctime < time.time() - _SPARED_SECONDS:
                    os.unlink(path)


def check(store: Store, *, mend: bool = False) -> tuple[list[Fault], list[int]]:
    """The copies that are damaged, and the steps whose entries are not in this vault. `mend` lets go of the former."""
    vault, faults, elsewhere = Vault(store.location), [], set()
    named = "SELECT entry, step_id, target FROM side_effect_rows WHERE entry IS NOT NULL"
    for entry_id, step, target in store.rows(named):
        entry = vault.entry(entry_id)
        if entry is None and entry_id not in vault.entry_ids():
            elsewhere.add(step)
        elif entry is None:
            faults.append(Fault(f"the vault's list of what it saved of {target} is damaged", step))
            drop(store, [entry_id] if mend else [])
        elif damaged := [item for item in entry.items if not saved_paths.is_intact(entry, item)]:
            shown = paths.escape(entry.shown(entry.place(damaged[0])))
            more = f", and of {len(damaged) - 1:,} more," if damaged[1:] else ""
            faults.append(Fault(f"the saved copy of {shown}{more} is damaged", step))
            if mend and not let_go(entry, damaged):
                drop(store, [entry_id])
    for inventory in open_inventories(vault):
        for row in inventory.rows("copy IS NOT NULL"):
            if not _is_sound(inventory, row) and inventory.rows("path = ? AND copy = ?", row.path, row.copy):
                faults.append(Fault(f"the current copy of {paths.escape(row.path)} is damaged", None))
                if mend:
                    with inventory.transaction():
                        inventory.let_go(row, PENDING)
    return faults, sorted(elsewhere)


def let_go(entry: Entry, items: Collection[Item]) -> bool:
    """Delete these saved files. Returns whether the entry holds any other."""
    doomed = set(items)
    entry.items = [item._replace(content=None) if item in doomed else item for item in entry.items]
    entry.write()
    for item in doomed:
        if item.content and stat.S_ISREG(item.mode):
            with suppress(FileNotFoundError):
                os.unlink(entry.file(item.content))
    return any(item.content for item in entry.items)


def _is_sound(inventory: Inventory, row: Row) -> bool:
    holder = Entry(inventory.folder, b"", b"")
    return saved_paths.is_intact(holder, row.as_item(b"")._replace(size=row.size))
