"""The resource for a workspace's ignored data and databases, which share one inventory."""

import time
from contextlib import closing, suppress

import apsw

from devs.core.platform.folding import folds_names
from devs.core.protect import copier, databases, ignored, saved_paths, spellings
from devs.core.protect.copier import Copier
from devs.core.protect.copying import spare_space
from devs.core.protect.inventory import DISK_FULL, Inventory, Row, inventory_of
from devs.core.protect.resource import Action, Applied, Edge, Request
from devs.core.protect.survey import Difference, Survey
from devs.core.protect.vault import Vault, remove_tree
from devs.core.store.side_effects import RecordedEffect, SideEffect
from devs.core.store.store import Store

COPY_SECONDS = 2.0  # that a call waits for copies that are not current
_MAX_INLINE_FILES, _MAX_INLINE_SIZE = 250, 8 << 20  # less takes no longer to copy than a process takes to start
_RESIDENT_PAUSE_SECONDS = 300.0  # so that a server's large database is not copied all day long


def observe(edge: Edge) -> None:
    store = edge.store
    try:
        inventory = inventory_of(store)
    except (OSError, apsw.CantOpenError, apsw.FullError, apsw.ReadOnlyError):
        if _has_data(edge):
            raise
        return
    dirty = edge.dirty if inventory.is_in_step else None
    inventory.is_in_step = False
    if dirty is None or dirty.folders or dirty.trees or any(edge.scan.cache.unsaved()):
        try:
            with inventory.transaction():
                survey = Survey(store, inventory, edge.scan)
                survey.run(dirty)
                if survey.differences:
                    _settle(edge, inventory, survey.differences)
        except apsw.CorruptError:
            remove_tree(inventory.folder)  # the next scan makes it again
            raise
    inventory.is_in_step = True
    # Any other ignored path that is gone was rebuildable, or has its side effect.
    edge.lost = [path for path in edge.lost if any(edge.scan.rules.is_excluded(path, one) for one in (False, True))]
    _refresh_copies(edge, inventory)


def _has_data(edge: Edge) -> bool:
    with closing(Inventory(b"", edge.store.root, in_memory=True)) as inventory:
        Survey(edge.store, inventory, edge.scan).run(None)
        return bool(inventory.rows("true LIMIT 1"))


def _settle(edge: Edge, inventory: Inventory, differences: list[Difference]) -> None:
    """Record what a call destroyed, and let go of the copies that are out of date."""
    files: list[Difference] = []
    effects: list[SideEffect] = []
    saved = _saved_before_the_call(edge)
    until = time.monotonic() + COPY_SECONDS
    for difference in differences:
        _, old, new = difference
        if new and old.journals is None and new.journals is None and ignored.is_unchanged(inventory, old, new):
            inventory.put([old._replace(stat=new.stat)])
            continue
        inventory.discard_copy(old)
        if not edge.has_owner or inventory.place(old) in saved:
            continue
        if old.journals is None:
            files.append(difference)
            continue
        new = new if new and new.journals is not None else None
        if new and _only_reads(edge):  # so a server wrote it
            continue
        if new and old.copy:
            new = Copier(inventory, edge.store.settings.protect_size, until).copy(new, as_it_is=True)
            inventory.put([new])
        effects += filter(None, [databases.effect_of(edge, inventory, old, new)])
    gone = [old.path for _, old, new in differences if new is None]
    if gone and edge.has_owner and folds_names(inventory.root):
        effects += spellings.effects(inventory.root, gone)
    # Undo goes backwards, and so makes the folders before the databases in them.
    if effects := effects + ignored.effects(
        edge, inventory, files, has_other_losses=any(one.change == "deleted" for one in effects)
    ):
        edge.record(effects)


def _only_reads(edge: Edge) -> bool:
    from devs.core.guard.read_only import is_read_only  # most scans need no parser

    return bool(edge.commands) and not edge.is_gap and all(map(is_read_only, edge.commands))


def _saved_before_the_call(edge: Edge) -> set[bytes]:
    """What had no copy here may have been saved because the call's command named it."""
    entries = (edge.vault.entry(one.entry) for one in edge.recorded if one.kind == ignored.KIND)
    return {entry.place(item) for entry in entries if entry for item in entry.items if item.is_held}


def _refresh_copies(edge: Edge, inventory: Inventory) -> None:
    store, limit = edge.store, edge.store.settings.protect_size
    rows = copier.pending(inventory, limit, most=_MAX_INLINE_FILES + 1)
    if not rows:
        return
    if _is_little(rows) or (edge.is_opening and not _only_reads(edge)):
        Copier(inventory, limit, time.monotonic() + COPY_SECONDS).copy_pending(is_call_waiting=edge.is_opening)
        rows = copier.pending(inventory, limit, most=1)
    if rows and rows[0].problem == DISK_FULL:
        edge.afterwards += [lambda: _make_room(store)] if edge.is_opening else []
    elif rows:
        pause = _RESIDENT_PAUSE_SECONDS if store.origin == "watch" else 0.0
        edge.afterwards.append(lambda: copier.start_in_background(inventory, limit, unless_within=pause))


def _make_room(store: Store) -> None:
    from devs.core.protect import upkeep

    if spare_space(Vault(store.location).path) < 0:
        upkeep.prune(store)


def _is_little(rows: list[Row]) -> bool:
    return len(rows) <= _MAX_INLINE_FILES and sum(row.size for row in rows) <= _MAX_INLINE_SIZE


def plan(request: Request, recorded: RecordedEffect) -> Action | None:
    if recorded.effect.change == spellings.CHANGE:
        return spellings.plan(recorded.effect)
    return (databases.plan if recorded.effect.kind == databases.KIND else saved_paths.plan)(request, recorded)


def apply(store: Store, action: Action) -> Applied:
    if spellings.CHANGE in action.data:
        return spellings.apply(store.root, action)
    return (databases.apply if action.kind == databases.KIND else saved_paths.apply)(store, action)


def repositories(store: Store) -> list[bytes]:
    """The folders of ignored data that hold a `.git`."""
    return inventory_of(store).data_folders("has_git")


def watched_folders(store: Store) -> list[bytes]:
    with suppress(OSError, apsw.Error):
        return inventory_of(store).data_folders() if store.settings.protect else []
    return []
