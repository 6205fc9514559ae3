"""Saving what a call is about to destroy, where nothing else keeps a copy."""

import os
import time
from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from devs.core.base import paths
from devs.core.base.locate import Location
from devs.core.files import sqlite_files
from devs.core.git.dirs import git_dirs, linked_worktrees
from devs.core.guard.calls import Hazard, Target
from devs.core.guard.disk import is_under
from devs.core.guard.lookahead import Forecast
from devs.core.protect import inventory, sqlite_copies, stakes
from devs.core.protect.copying import Budget, NotSavedError
from devs.core.protect.disk import Disk
from devs.core.protect.pending import Saved, Unsaved
from devs.core.protect.stakes import Listing, Places
from devs.core.protect.vault import Item, Vault

MAX_SECONDS = 5.0
_MAX_SPARE_SECONDS = 2.0  # for what may not be lost at all
_MAX_COUNTING_SECONDS = 0.5  # for the figures in a question that is asked anyway
_MAX_ENTRIES = 20  # past this, paths are saved together
# So little is copied even if it could be linked: a link is spoilt by a write that comes before the deletion.
_MAX_LITTLE_FILES, _MAX_LITTLE_SIZE = 200, 16 << 20


class _Kind(NamedTuple):
    """Paths of one kind can share an entry. The order of the fields is that in which they are saved."""

    is_rebuildable: bool
    is_spare: bool  # it is not worth a question
    can_link: bool
    is_inside: bool


class SavingAhead:
    """`hazards` has what cannot be saved: at first what is plain from its place, and after `save` the rest."""

    def __init__(self, location: Location, forecast: Forecast, is_edit: bool) -> None:
        self._location, self._forecast, self._is_edit = location, forecast, is_edit
        self._places = Places(location)
        self._vault = Vault(location)
        self._targets: list[Target] = []
        self.saved: list[Saved] = []
        self.unsaved: list[Unsaved] = []
        found: dict[str, Hazard] = {}
        for target in forecast.targets:
            if hazard := self._places.hazard_of(target):
                if target.is_sure:
                    found.setdefault(hazard.target, hazard)
            elif stakes.is_file_system_path(target.path):
                self._targets.append(target)
        self.hazards = [self._with_figures(hazard, at) for at, hazard in enumerate(found.values())]

    def _with_figures(self, hazard: Hazard, position: int) -> Hazard:
        if position or hazard.target == "/" or not hazard.what.startswith("deletes"):
            return hazard
        listing = stakes.list_tree(os.fsencode(hazard.target), time.monotonic() + _MAX_COUNTING_SECONDS)
        return hazard._replace(what=f"{hazard.what} ({stakes.amount(listing)})", size=listing.size)

    def has_work(self) -> bool:
        return any(self._is_edit or os.path.lexists(one.path) for some in self._groups.values() for one in some)

    def save(self, until: float, space: int) -> None:
        budget = Budget(until=until, space=space)
        taken: set[bytes] = set()
        groups = self._groups
        for kind in sorted(groups):
            if kind.is_spare:
                budget.until = until = min(until, time.monotonic() + _MAX_SPARE_SECONDS)
            targets = _outermost(groups[kind])
            for batch in [targets] if len(targets) > _MAX_ENTRIES else [[one] for one in targets]:
                listing = _listed(batch, kind, until, taken)
                if listing.sizes or not listing.is_whole or self._is_edit:
                    self._save_batch(batch, kind, listing, budget)
                    taken.update(listing.sizes)

    def give_up(self, error: Exception) -> None:
        """When the vault itself fails."""
        for kind, targets in self._groups.items():
            lost = (one for one in targets if os.path.lexists(one.path) and not self._places.is_scratch(one.path))
            if not kind.is_spare and (first := next(lost, None)):
                cause = getattr(error, "strerror", None) or error
                what = f"{_verb(first)} {self._places.shown(first.path)} while the vault is failing ({cause})"
                self.hazards.append(Hazard(first.path, what, first.call))

    def discard(self) -> None:
        for entry in filter(None, (self._vault.entry(one.entry) for one in self.saved)):
            entry.remove()
        self.saved, self.unsaved = [], []

    @cached_property
    def _groups(self) -> dict[_Kind, list[Target]]:
        places = self._places
        inside = [one for one in self._targets if is_under(one.path, places.root)]
        outside = [one for one in self._targets if not is_under(one.path, places.root)]
        losing = [one for one in outside if one.action != "touch"] + self._without_copy(inside)
        deleted = {one.path for one in losing if one.action == "delete"}
        # What is appended to and then deleted must not be linked.
        losing += [
            one._replace(action="overwrite", is_sure=False)
            for one in outside
            if one.action == "touch" and _lies_in(one.path, deleted) and os.path.isfile(one.path)
        ]
        written = {one.path for one in losing if one.action == "overwrite"}
        groups = defaultdict(list)
        by_folder: dict[str, bool] = {}
        for one in losing:
            # Of many files, each is judged by its folder alone.
            judged = os.path.dirname(one.path) if len(losing) > _MAX_LITTLE_FILES and not one.is_recursive else one.path
            if judged not in by_folder:
                by_folder[judged] = places.is_rebuildable(judged)
            is_spare = by_folder[judged] or not one.is_sure or one.action == "move"
            can_link = one.action == "delete" and one.path not in written
            groups[_Kind(by_folder[judged], is_spare, can_link, is_under(one.path, places.root))].append(one)
        return groups

    def _without_copy(self, inside: list[Target]) -> list[Target]:
        """In the project, that is only the ignored data that has no current copy, and whole worktrees."""
        losing = {
            one.path: one for one in inside if one.action == "delete" or (one.action == "overwrite" and one.is_sure)
        }
        if not losing:
            return []
        root = self._places.root
        common = os.fsencode(os.path.commonpath(list(losing))[len(root) + 1 :])
        bare = {f"{root}/{os.fsdecode(path)}" for path in inventory.uncopied(self._location, common)}
        found = [one for one in losing.values() if _lies_in(one.path, bare)]
        trees = {path for path, one in losing.items() if one.is_recursive}
        if trees and (directories := git_dirs(os.fsencode(root))):
            bare.update(map(os.fsdecode, linked_worktrees(directories[1]).values()))
            bare.discard(root)
        return found + [losing[top]._replace(path=path) for path in bare if (top := _lies_in(path, trees))]

    def _save_batch(self, batch: list[Target], kind: _Kind, listing: Listing, budget: Budget) -> None:
        top = os.fsencode(os.path.commonpath([one.path for one in batch]))
        is_little = len(listing.sizes) <= _MAX_LITTLE_FILES and listing.size <= min(_MAX_LITTLE_SIZE, budget.space or 0)
        is_moved = all(one.action == "move" for one in batch)
        if (kind.is_rebuildable and not listing.is_whole) or (is_moved and not (is_little and listing.is_whole)):
            return
        if self._forecast.is_cut_short and len(batch) > _MAX_ENTRIES:
            listing = listing._replace(is_whole=False)
        try:
            if not listing.is_whole:
                raise NotSavedError("there was no time to save it")
            if batch[0].action == "overwrite" and not kind.is_inside and sqlite_files.is_database(top):
                self._save_database(top, kind, budget)
                return
            cut = len(top.rstrip(b"/")) + 1
            only = [path[cut:] for path in listing.sizes or [os.fsencode(one.path) for one in batch]]
            entry = self._vault.save(top, budget, link=kind.can_link and not is_little, only=only)
        except NotSavedError as error:
            if not (kind.is_rebuildable or is_moved or self._places.is_scratch(os.fsdecode(top))):
                self._give_up(batch[0], top, kind, listing, str(error))
        else:
            self.saved.append(Saved(entry.id, kind.is_inside, kind.is_rebuildable))

    def _save_database(self, path: bytes, kind: _Kind, budget: Budget) -> None:
        """As a mere file it would lack the rows in its WAL."""
        entry = self._vault.new_entry(path)
        try:
            status, state = os.lstat(path), sqlite_copies.state_of(path)
            sqlite_copies.snapshot(path, entry.file("0"), budget)
            entry.items = [Item(b"", status.st_mode, os.stat(entry.file("0")).st_size, status.st_mtime_ns, content="0")]
            entry.write()
        except BaseException:
            entry.remove()
            raise
        self.saved.append(Saved(entry.id, False, kind.is_rebuildable, state.hex()))

    def _give_up(self, first: Target, top: bytes, kind: _Kind, listing: Listing, why: str) -> None:
        if kind.is_spare:
            if not kind.is_inside:
                self.unsaved.append(Unsaved(paths.escape(top), list(Disk().stamp(top)), listing.size, why))
        elif listing.files or not listing.is_whole:
            place, amount = self._places.shown(os.fsdecode(top)), stakes.amount(listing)
            what = f"{amount}, in {place}" if os.path.isdir(top) else f"{place} ({amount.partition(', ')[2]})"
            self.hazards.append(Hazard(os.fsdecode(top), f"{_verb(first)} {what}", first.call, listing.size))


def _verb(target: Target) -> str:
    return "deletes" if target.action == "delete" else "overwrites"


def _lies_in(path: str, folders: set[str]) -> str | None:
    """The nearest of `folders` that is the path or holds it."""
    while folders and path:
        if path in folders:
            return path
        path = path.rpartition("/")[0]
    return None


def _outermost(targets: list[Target]) -> list[Target]:
    trees = {one.path for one in targets if one.is_recursive}
    kept = (one for one in targets if not _lies_in(one.path.rpartition("/")[0], trees))
    return list({one.path: one for one in kept if one.is_recursive or one.path not in trees}.values())


def _listed(batch: list[Target], kind: _Kind, until: float, taken: set[bytes]) -> Listing:
    sizes: dict[bytes, int | None] = {}
    for one in batch:
        is_spare = kind.is_rebuildable or one.action == "move"
        listing = stakes.list_tree(os.fsencode(one.path), until, is_recursive=one.is_recursive, is_spare=is_spare)
        sizes.update((path, size) for path, size in listing.sizes.items() if path not in taken)
        if not listing.is_whole or (is_spare and len(sizes) > stakes.MAX_SPARE_FILES):
            return Listing(sizes, False)
    return Listing(sizes, True)
