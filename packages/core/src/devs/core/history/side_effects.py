"""Which side effects a list of paths means."""

from devs.core.history.lookup import PathFilter
from devs.core.protect.resource import PATH_KINDS, path_of
from devs.core.store.side_effects import SideEffect


def is_named(effect: SideEffect, wanted: PathFilter) -> bool:
    if wanted.is_whole:
        return True
    path = path_of(effect)
    return effect.kind in PATH_KINDS and (wanted.takes(path) or wanted.passes_through(path))
