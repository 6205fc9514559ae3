"""Setting a repository that has changed against its mirror, and recording the difference as side effects."""

import os
import shutil
from collections.abc import Callable
from contextlib import suppress

from devs.core.base.errors import BusyError, DevsError
from devs.core.git.dirs import is_repository, linked_worktrees, read_quietly
from devs.core.git.repository import Repository
from devs.core.platform.identity import folder_identity
from devs.core.protect.copying import Budget
from devs.core.protect.git import entries, folders, lost_objects, state
from devs.core.protect.git.describing import Describer
from devs.core.protect.git.mirror import Mirror, remove
from devs.core.protect.resource import UNWATCHED, Edge
from devs.core.store import intents, log
from devs.core.store.events import files as file_events
from devs.core.store.rows import Json
from devs.core.store.side_effects import SideEffect

_MAX_GIT_SECONDS = 3.0


def record_lost_pointers(edge: Edge, lost: dict[str, str]) -> dict[str, str]:
    """Record the `.git` files that are gone. Returns those of worktrees that their repository has dropped too."""
    root, effects, dropped = edge.store.root, [], {}
    for name, text in lost.items():
        checkout = entries.located(root, name)
        git_dir = os.path.normpath(os.path.join(checkout, os.fsencode(text).removeprefix(b"gitdir: ").rstrip()))
        is_worktree = os.path.basename(os.path.dirname(git_dir)) == b"worktrees"
        if is_worktree and not os.path.exists(git_dir):
            dropped[name] = text
            continue
        now = read_quietly(git_dir + b"/gitdir").rstrip() if is_worktree else b""
        is_moved = now and os.path.exists(os.path.join(git_dir, now))
        if edge.has_owner and not (is_moved or _is_saved(edge, checkout) or os.path.lexists(checkout + b"/.git")):
            effects.append(folders.deleted_checkout(edge, git_dir, checkout, text, is_worktree=is_worktree))
    edge.record(effects)
    return dropped


def _is_saved(edge: Edge, checkout: bytes) -> bool:
    """Whether it was saved whole before the call. Checking it out anew would then stand in the way of its files."""
    saved = (edge.vault.entry(one.entry) for one in edge.recorded if one.kind != entries.KIND)
    return any(entry.place(item) == checkout + b"/.git" for entry in saved if entry for item in entry.items)


class Comparison:
    def __init__(
        self, edge: Edge, path: bytes, checkout: str, own: str, folder: bytes, lost_pointers: dict[str, str]
    ) -> None:
        self._edge = edge
        self._repository = Repository(path, own, _MAX_GIT_SECONDS)
        self._checkout = checkout
        self._name = entries.shown(edge.store.root, path)
        self._folder = folder
        self._lost_pointers = lost_pointers
        self._old = entries.load(folder + b"/state.json")
        self._unread: set[str] = set()  # the sections that have changed, and that git could not read before or after

    def run(self, stamps: dict[str, str], changed: list[str], watch: Callable[[bytes], None], until: float) -> None:
        """Copying stops at `until`, and goes on at the next edge."""
        edge, path, folder = self._edge, self._repository.path, self._folder
        identity = (
            folder_identity(os.fsdecode(os.path.realpath(path + b"/objects"))).hex() if is_repository(path) else None
        )
        if identity is None or self._is_replaced(identity):
            if self._old:
                why = next(iter(self._old["incomplete"].values()), None)
                self._record([folders.deleted_repository(edge, path, folder + b"/mirror", why)], is_grave=True)
            remove(folder)
            if identity is None:
                return
            self._old, stamps = {}, {}
        if not self._old:
            stamps, changed = {}, [""]
        edge.vault.folder(os.fsdecode(os.path.relpath(folder, edge.vault.path)))
        mirror = Mirror(path, folder, stamps, watch)
        mirror.compare(changed)
        new: Json = self._read(mirror) | {"identity": identity}
        if self._old:
            self._record_changes(mirror, new)

        space = edge.store.settings.protect_size - self._old.get("copied", 0)
        budget = Budget(until=until, space=space)
        earlier = self._old.get("incomplete", {})
        new["incomplete"] = {name: why for name, why in earlier.items() if os.fsencode(name) not in mirror.listed}
        new["incomplete"] |= mirror.update(budget)
        new["copied"] = edge.store.settings.protect_size - (budget.space or 0)
        if new["copied"] and any(path.startswith((b"objects", b"lfs")) for path in mirror.gone):
            new["copied"] = self._copied(mirror)
        if new != self._old:
            entries.save(folder + b"/state.json", new)
        if new["failure"] and not shutil.which("git"):
            stamps[""] = ""  # the next edge may find it; a git that is slow or fails is asked only after a change
        entries.save(folder + b"/stamps.json", stamps)

    def _is_replaced(self, identity: str) -> bool:
        """As by `rm -rf .git && git init`. A repository that was copied or moved still has its objects."""
        if self._old.get("identity", identity) == identity:
            return False
        try:
            return lost_objects.has_more(self._repository, self._folder + b"/mirror/objects")
        except DevsError:
            return True

    def _read(self, mirror: Mirror) -> Json:
        """A section that git cannot read is None."""
        new: Json = {"failure": None}
        changed = [os.fsdecode(path) for path in (*mirror.stale, *mirror.gone) if not path.startswith(b"objects/")]
        for section in state.SECTIONS:
            is_touched = state.bears_on(section, self._repository.own, changed)
            new[section] = self._old.get(section)
            if is_touched or new[section] is None:
                try:
                    new[section] = state.read(self._repository, section)
                except (DevsError, OSError) as error:
                    new[section], new["failure"] = None, str(error)
                    if section == "index" and new["refs"] is not None and not isinstance(error, BusyError):
                        new[section], new["failure"] = {self._repository.own + "index": "damaged"}, None
            if is_touched and None in (new[section], self._old.get(section)):
                self._unread.add(section)
        return new

    def _record_changes(self, mirror: Mirror, new: Json) -> None:
        edge, old, repository = self._edge, self._old, self._repository
        effects = []
        if edge.has_owner:
            # Undo goes backwards, and a branch must be there for as long as its worktree is.
            worktrees = self._worktrees(mirror)
            effects += [one for one in worktrees if one.destructive]
            effects += Describer(edge, repository, self._checkout, mirror.path, old).describe(new)
            effects += [one for one in worktrees if not one.destructive]
        lost, is_grave = lost_objects.keep(edge, repository, mirror, new["refs"] or old["refs"] or {})
        if self._unread & {"refs", "stashes"} and not any(one.destructive for one in (*effects, *lost)):
            why = new["failure"] or old["failure"]
            effects.append(SideEffect(entries.KIND, self._name, UNWATCHED, destructive=True, note=why))
        self._record([*effects, *lost], is_grave=is_grave)

    def _worktrees(self, mirror: Mirror) -> list[SideEffect]:
        edge, path, effects = self._edge, self._repository.path, []
        if not any(folder.startswith(b"worktrees") for folder in (*mirror.listed, *mirror.gone)):
            return []
        before, now = linked_worktrees(mirror.path), linked_worktrees(path)
        for name in sorted(before.keys() - now.keys()):
            git_dir, held = path + b"/worktrees/" + name, mirror.path + b"/worktrees/" + name
            checkout = os.path.dirname(
                os.path.normpath(os.path.join(git_dir, read_quietly(held + b"/gitdir").rstrip()))
            )
            text = self._lost_pointers.get(entries.shown(edge.store.root, checkout))
            if _is_saved(edge, checkout):
                text = None
            effects.append(folders.deleted_checkout(edge, git_dir, checkout, text, is_worktree=True, held=held))
        for name in sorted(now.keys() - before.keys()):
            effects.append(folders.created_worktree(edge, path + b"/worktrees/" + name, now[name]))
        return effects

    def _record(self, effects: list[SideEffect], *, is_grave: bool) -> None:
        """The loss of history is kept even if no call caused it, since the mirror may be its only copy."""
        edge, store = self._edge, self._edge.store
        if edge.has_owner:
            edge.record(effects)
        elif is_grave and intents.unfinished_step(store) is None:
            with store.transaction():
                edge.record(effects, log.append(store, file_events.outside(store.author), step=log.NEW_STEP))
        else:
            for one in effects:
                if entry := edge.vault.entry(one.entry):
                    entry.remove()

    @staticmethod
    def _copied(mirror: Mirror) -> int:
        """The bytes of the files that are not links."""
        total = 0
        for folder, _, names in os.walk(mirror.path):
            for name in names:
                with suppress(OSError):
                    status = os.lstat(os.path.join(folder, name))
                    total += status.st_size * (status.st_nlink == 1)
        return total
