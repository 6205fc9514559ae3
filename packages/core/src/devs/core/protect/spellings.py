"""Ignored names that a call changed only in case or Unicode normal form, on a disk where the old name still opens."""

import os
from collections.abc import Iterable

from devs.core.base import paths
from devs.core.platform import folding
from devs.core.protect.disk import Disk
from devs.core.protect.ignored import KIND
from devs.core.protect.resource import Action, Applied, Written, path_of
from devs.core.store.side_effects import SideEffect

CHANGE = "respelled"


def effects(root: bytes, gone: Iterable[bytes]) -> list[SideEffect]:
    """`gone` are the paths that their folders no longer list."""
    listings: folding.Listings = {}
    found = ((path, _listed(root, path, listings)) for path in gone)
    return [_effect(path, os.path.basename(path), now) for path, now in found if now != os.path.basename(path)]


def plan(effect: SideEffect) -> Action:
    name = (effect.details or {})["name"]
    shown = paths.escape(paths.join(paths.parent(path_of(effect)), paths.unescape(name)))
    return Action(KIND, effect.target, [Written(shown, "modified")], {CHANGE: name})


def apply(root: bytes, action: Action) -> Applied:
    path, name = paths.unescape(action.target), paths.unescape(action.data[CHANGE])
    place, now = root + b"/" + path, _listed(root, path, {})
    wanted = os.path.join(os.path.dirname(place), name)
    # The record may have come with a clone, so it can only choose among the spellings of one entry.
    is_inside = os.path.normpath(place) == place and Disk().status(place)
    is_same_name = folding.fold(name) == folding.fold(now) and os.path.lexists(wanted)
    if not (is_inside and is_same_name) or name in os.listdir(os.path.dirname(place)):
        return Applied(None, {})
    os.rename(os.path.join(os.path.dirname(place), now), wanted)
    return Applied(_effect(path, now, name), {})


def _listed(root: bytes, path: bytes, listings: "folding.Listings") -> bytes:
    place = root + b"/" + path
    return os.path.basename(folding.as_on_disk(place, os.path.dirname(place), listings))


def _effect(path: bytes, was: bytes, now: bytes) -> SideEffect:
    details, note = {"name": paths.escape(was)}, f"now {paths.escape(now)}"
    return SideEffect(KIND, paths.escape(path), CHANGE, restorable=True, destructive=True, note=note, details=details)
