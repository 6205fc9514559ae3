"""Erasing from the vault. A saved file that holds the text, or lies at the path, goes whole."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from devs.core.base import paths
from devs.core.erase.targets import Target
from devs.core.protect import upkeep
from devs.core.protect.vault import MANIFEST, Entry, Item, Vault, remove_tree
from devs.core.store.store import Store

ERASED = "it was erased, and has not changed since"
_CHUNK = 1 << 20


class Erased(NamedTuple):
    paths: list[str]  # of which a copy went
    still_on_disk: list[str]
    unsearched: list[str]  # entries with git's objects, which are compressed


def erase_from_vault(store: Store, target: Target, *, dry_run: bool) -> Erased:
    vault, result, emptied = Vault(store.location), Erased([], [], []), []
    if not target.takes_files:
        return result
    for entry_id in vault.entry_ids():
        folder = vault.path + b"/entries/" + os.fsencode(entry_id)
        entry = vault.entry(entry_id) or Entry(folder, store.root, store.root)
        listed = {entry.file(item.content or "") for item in entry.items} | {folder + b"/" + MANIFEST}
        others = [path for path in _files(folder) if path not in listed]
        doomed = [item for item in entry.items if item.content and _takes_item(target, entry, item)]
        result.paths.extend(paths.escape(entry.shown(entry.place(item))) for item in doomed)
        if any(target.takes_file(None, _pieces(path)) for path in others):
            result.paths.append(paths.escape(entry.shown(entry.root)))
            emptied.append(entry_id)
        elif doomed and not dry_run and not upkeep.let_go(entry, doomed):
            emptied.append(entry_id)
        elif any(b"objects" in path.removeprefix(folder) for path in others):
            result.unsearched.append(paths.escape(folder))
    for inventory in upkeep.open_inventories(vault):
        rows = [row for row in inventory.rows("copy IS NOT NULL") if row.has_file]
        taken = [row for row in rows if target.takes_file(row.path, _pieces(inventory.file(row.copy or "")))]
        result.still_on_disk.extend(paths.escape(row.path) for row in taken)
        if not dry_run:
            with inventory.transaction():
                for row in taken:
                    inventory.let_go(row, ERASED)
            inventory.db.execute("VACUUM")
    if not dry_run:
        upkeep.drop(store, emptied)
        remove_tree(vault.path + b"/git")  # the next scan mirrors the repositories as they are then
    result.paths.extend(result.still_on_disk)
    return result


def _takes_item(target: Target, entry: Entry, item: Item) -> bool:
    content = item.content or ""
    pieces = _pieces(entry.file(content)) if stat.S_ISREG(item.mode) else iter([paths.unescape(content)])
    return target.takes_file(entry.shown(entry.place(item)), pieces)


def _files(folder: bytes) -> Iterator[bytes]:
    for parent, _, names in os.walk(folder):
        yield from (parent + b"/" + name for name in names if not os.path.islink(parent + b"/" + name))


def _pieces(path: bytes) -> Iterator[bytes]:
    with suppress(FileNotFoundError), open(path, "rb") as file:
        while piece := file.read(_CHUNK):
            yield piece
