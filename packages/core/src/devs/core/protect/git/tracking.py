"""Knowing a workspace's repositories, and whether any has changed. This is all that runs when none has."""

import os
import time

from devs.core.git.cache import file_stamp
from devs.core.git.dirs import git_dirs, is_repository, linked_worktrees, read_quietly, submodule_dirs
from devs.core.platform.watcher import BaseWatcher, Tree
from devs.core.protect import data
from devs.core.protect.git import entries
from devs.core.protect.resource import Edge
from devs.core.store.rows import Json
from devs.core.store.store import Store

_MAX_COPY_SECONDS = 2.0  # at a call's edge
_MAX_IDLE_COPY_SECONDS = 0.3  # at any other scan, such as that of `devs init`


class Watch:
    """Spares the resident a stat of every folder in every repository, where inotify can vouch for them."""

    def __init__(self, store: Store) -> None:
        self.uid: str = store.value("SELECT uid FROM workspace_rows WHERE id = ?", store.workspace_id)
        self.current: dict[bytes, str] = {}  # the repositories whose mirrors are, with their top folders' stamps
        self._folders: set[bytes] = set()
        self._watcher: BaseWatcher | None = None
        if getattr(store.watcher, "name", None) == "inotify":
            from devs.core.platform.inotify import InotifyWatcher

            try:
                self._watcher = InotifyWatcher(Tree(b"", lambda: list(self._folders), lambda: 0))
            except OSError:
                self._watcher = None  # the user has no instance left

    def add(self, folder: bytes) -> None:
        if self._watcher:
            self._folders.add(name := folder.strip(b"/"))
            self._watcher.entering(name)

    def collect(self) -> None:
        dirty = self._watcher.dirty() if self._watcher else None
        if dirty is None or dirty.trees or any(dirty.folders):
            self.current.clear()
        if self._watcher:
            self._watcher.recorded()

    def close(self) -> None:
        if self._watcher:
            self._watcher.close()


def observe(edge: Edge) -> None:
    store, root = edge.store, edge.store.root
    # What a call makes and drops again, such as a rebase's stash, is no loss. So the resident's own scans pass.
    is_midway = edge.step and edge.dirty is not None and not (edge.closing or edge.is_opening)
    if not isinstance(watch := store.resources.get(entries.KIND), Watch):
        watch = store.resources[entries.KIND] = Watch(store)
    home = b"%s/git/%s" % (edge.vault.path, watch.uid.encode())
    known = entries.load(home + b"/known.json")
    checkouts = _checkouts(edge, known)
    now = known | {"checkouts": checkouts}
    if not is_midway:
        repositories = dict(known.get("repositories", {}))
        for name in checkouts:
            if directories := git_dirs(entries.located(root, name)):
                own = os.fsdecode(directories[0].removeprefix(directories[1])[1:])
                repositories[entries.shown(root, directories[1])] = [name, own and own + "/"]
        now |= _observe_all(edge, watch, home, checkouts, repositories, known.get("pointers", {}))
    if now != known and (known or checkouts):
        edge.vault.folder("git", watch.uid)
        entries.save(home + b"/known.json", now)


def _checkouts(edge: Edge, known: Json) -> list[str]:
    """The folders, in view or in ignored data, that have a `.git`."""
    store, root = edge.store, edge.store.root
    folders = {b"", *edge.scan.cache.unsaved()[0]}
    if not known and (edge.dirty is None or os.path.lexists(root + b"/.git")):
        select = "SELECT folder FROM folder_cache WHERE workspace_id = ? AND substr(names, -4) = CAST('.git' AS BLOB)"
        folders.update(store.column(select, store.workspace_id))
    folders.update(data.repositories(store))
    found = {os.path.normpath(root + b"/" + folder) for folder in folders if not folder.startswith(b"\0")}
    found.update(entries.located(root, name) for name in known.get("checkouts", ()))
    return sorted(entries.shown(root, folder) for folder in found if os.path.lexists(folder + b"/.git"))


def _observe_all(
    edge: Edge, watch: Watch, home: bytes, checkouts: list[str], repositories: Json, pointers: dict[str, str]
) -> Json:
    """`pointers` has the text of each `.git` that is a file, by its folder."""
    root = edge.store.root
    until = time.monotonic() + (_MAX_COPY_SECONDS if edge.is_opening or edge.closing else _MAX_IDLE_COPY_SECONDS)
    watch.collect()
    found = {name: text for name in {*checkouts, *pointers} if (text := _pointer(entries.located(root, name)))}
    lost = {name: text for name, text in pointers.items() if name not in found}
    if lost:
        from devs.core.protect.git import comparing

        lost = comparing.record_lost_pointers(edge, lost)
    # Inner ones first, so that undo brings back the outer ones first.
    pending = sorted(repositories, key=len, reverse=True)
    for name in pending:
        path, (checkout, own) = entries.located(root, name), repositories[name]
        top = file_stamp(path)
        if watch.current.get(path) == top:
            continue
        folder = home + b"/" + entries.key_of(root, path).encode()
        if checkout != "." and time.monotonic() > until and not os.path.exists(folder):
            continue  # a later edge takes it up
        stamps = entries.load(folder + b"/stamps.json") or {"": ""}
        if changed := _changed(path, stamps, watch):
            from devs.core.protect.git import comparing

            comparing.Comparison(edge, path, checkout, own, folder, lost).run(stamps, changed, watch.add, until)
            if not is_repository(path):
                del repositories[name]
                continue
            for inner in (entries.shown(root, one) for one in submodule_dirs(path)):
                if inner not in repositories:
                    repositories[inner] = [inner, ""]
                    pending.append(inner)
            found |= {
                entries.shown(root, one): text for one in linked_worktrees(path).values() if (text := _pointer(one))
            }
        else:
            watch.current[path] = top
    return {"repositories": repositories, "pointers": found}


def _changed(repository: bytes, stamps: dict[str, str], watch: Watch) -> list[str]:
    changed = []
    for name, stamp in stamps.items():
        path = repository + b"/" + os.fsencode(name)
        if path.endswith(b"/"):
            watch.add(path)
        if not stamp or file_stamp(path) != stamp:
            changed.append(name)
    return changed


def _pointer(checkout: bytes) -> str:
    return os.fsdecode(read_quietly(checkout + b"/.git", follow_symlinks=False))
