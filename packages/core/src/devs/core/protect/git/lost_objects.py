"""Objects that have left a repository, LFS's included. They are kept in an entry, under `lost/`."""

import glob
import os
import stat
from collections.abc import Mapping
from contextlib import suppress

from devs.core.base.errors import DevsError
from devs.core.git import objects
from devs.core.git.dirs import is_repository
from devs.core.git.repository import Repository
from devs.core.protect import disk
from devs.core.protect.git import entries
from devs.core.protect.git.mirror import OBJECT, Mirror, copy_tree, remove
from devs.core.protect.resource import Action, Applied, Edge, Request, Written
from devs.core.protect.vault import Entry, Vault, new_id
from devs.core.store.side_effects import RecordedEffect, SideEffect
from devs.core.store.store import Store


def has_more(repository: Repository, folder: bytes) -> bool:
    return os.path.isdir(folder) and bool(objects.missing_from(repository, folder))


def keep(edge: Edge, repository: Repository, mirror: Mirror, refs: Mapping[str, str]) -> tuple[list[SideEffect], bool]:
    """Returns the side effect, if any, and whether a ref has lost its object. Repacking loses nothing."""
    root = edge.store.root
    files = {
        path
        for top in mirror.gone
        if top.startswith((b"objects", b"lfs"))
        for inner, _ in disk.walk(mirror.path + b"/" + top)
        if OBJECT.search(path := top + b"/" + inner if inner else top)
    }
    if not files:
        return [], False
    entry = edge.vault.new_entry(repository.path)
    name = f"lost/{entries.key_of(root, repository.path)}-{entry.id}"
    folder = entry.file(name)
    packs = {path.rpartition(b".")[0] for path in files if path.endswith((b".pack", b".idx"))}
    for path in files | {pack + suffix for pack in packs for suffix in (b".pack", b".idx")}:
        os.makedirs(os.path.dirname(folder + b"/" + path), exist_ok=True)
        with suppress(FileNotFoundError):
            copy_tree(mirror.path + b"/" + path, folder + b"/" + path)
    lost = _reduce(repository, folder)
    large = sum(path.startswith(b"lfs/") for path in files)
    if lost == [] and not large:
        entry.remove()
        return [], False
    is_grave = not {value.encode() for value in refs.values()}.isdisjoint(lost or ())
    if not (edge.has_owner or is_grave):
        _hand_over(edge.store, entry, name)
        return [], False
    counts = [
        f"{count:,} {what}{'s' * (count != 1)}"
        for count, what in ((len(lost or ()), "object"), (large, "LFS file"))
        if count
    ]
    effect = SideEffect(
        entries.KIND,
        entries.shown(root, repository.path + (b"/lfs" if lost == [] else b"/objects")),
        "deleted" if counts else "repacked",
        size=sum(status.st_size for _, status in disk.walk(folder) if status and stat.S_ISREG(status.st_mode)),
        restorable=True,
        destructive=bool(counts),
        entry=entries.finish(entry, {"type": "lost_objects", "folder": name}),
        note=", ".join(counts) or None,
    )
    return [effect], is_grave


def _reduce(repository: Repository, folder: bytes) -> list[bytes] | None:
    """Keep only what the repository no longer has, and return that. None, keeping all, if git cannot say in time."""
    held, lost = folder + b"/objects", None
    if not os.path.isdir(held):
        return []
    try:
        lost = objects.missing_from(repository, held)
        if lost:
            objects.pack(repository, lost, [held], folder + b"/packed")
    except DevsError:
        remove(folder + b"/packed")
    else:
        remove(held)
        if lost:
            os.rename(folder + b"/packed", held)
    return lost


def _hand_over(store: Store, entry: Entry, name: str) -> None:
    """An earlier step may need them to be undone. The newest entry outlives all that could."""
    select = "SELECT entry FROM side_effect_rows WHERE kind = ? AND entry IS NOT NULL ORDER BY event_id DESC LIMIT 1"
    if newest := Vault(store.location).entry(store.value(select, entries.KIND)):
        os.renames(entry.file(name), newest.file(name))
    entry.remove()


def folders_of(store: Store, repository: bytes, name: bytes) -> list[bytes]:
    """Every `objects` or `lfs` folder of what a repository has lost."""
    key = entries.key_of(store.root, repository).encode()
    return glob.glob(b"%s/entries/*/lost/%s-*/%s" % (glob.escape(Vault(store.location).path), key, name))


def add_files(source: bytes, target: bytes) -> None:
    """A pack's index goes last, since git sees the pack from then on."""
    files = [path for path, _ in disk.walk(source) if OBJECT.search(source + b"/" + path)]
    for path in sorted(files, key=lambda path: path.endswith(b".idx")):
        if not os.path.exists(place := target + b"/" + path):
            os.makedirs(os.path.dirname(place), exist_ok=True)
            temporary = os.path.dirname(place) + b"/tmp_" + new_id().encode()
            copy_tree(source + b"/" + path, temporary)
            os.replace(temporary, place)


def plan(request: Request, recorded: RecordedEffect) -> Action | None:
    effect = recorded.effect
    return Action(effect.kind, effect.target, [Written(effect.target, "modified", True)], {"entry": effect.entry})


def apply(store: Store, action: Action) -> Applied:
    """It only adds, so a redo has nothing to reverse."""
    entry = Vault(store.location).entry(action.data["entry"])
    assert entry
    if not is_repository(entry.root):
        return Applied(None, {action.target: "its repository is gone"})
    add_files(entry.file(entries.facts_of(entry)["folder"]), entry.root)
    return Applied(None, {})
