"""What every file watcher keeps: where the next scan must look. When in doubt, that is everywhere."""

import os
import stat
import sys
import time
from collections.abc import Callable, Collection
from typing import NamedTuple

_MAX_PATHS = 20_000  # past this, a full scan costs no more
_JUDGED_FROM_ABOVE = (b"pyvenv.cfg", b".git", b".devs")  # these can take their folder out of view


class Dirty(NamedTuple):
    """Where a watcher saw changes: in these folders' own entries, and anywhere under these trees."""

    folders: set[bytes]
    trees: set[bytes]


class Tree(NamedTuple):
    """What to watch. Paths within it are relative to `root`."""

    root: bytes
    folders: Callable[[], list[bytes]]  # those that scans have listed
    version: Callable[[], int]  # changes whenever another process may have changed `folders`


class BaseWatcher:
    """By itself it hears nothing, so every scan is a full one. It belongs to one thread."""

    name = "polling"
    poll_seconds: float | None = None  # how often to call `collect`, if there is no descriptor to wait on

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._paths: set[bytes] = set()
        self._folders: set[bytes] = set()
        self._trees: set[bytes] = set()
        self._everything = True
        #: By time.monotonic, the first and the last change that is not recorded yet.
        self.changed: tuple[float, float] | None = None

    @property
    def hears_everything(self) -> bool:
        return False

    def descriptor(self) -> int | None:
        """Becomes readable when there is something to `collect`."""
        return None

    def collect(self) -> None:
        """Take in the notifications that have come."""

    def entering(self, folder: bytes) -> None:
        """A scan is about to list this folder."""

    def dirty(self) -> Dirty | None:
        """Every place that has changed. None if that is not known for sure."""
        return None

    def likely_dirty(self, edited: Collection[bytes]) -> Dirty | None:
        """For a scan that may leave a change to a later one, unless it is to one of the `edited` files."""
        return self.dirty()

    def recorded(self) -> None:
        self._paths, self._folders, self._trees = set(), set(), set()
        self._everything, self.changed = False, None

    def close(self) -> None:
        """Stop watching."""

    def _found(self) -> Dirty | None:
        # A write is reported under one of a file's names only.
        if self._everything or any(map(self._has_other_names, self._paths)):
            return None
        return Dirty(set(self._folders), set(self._trees))

    def _note(self, path: bytes, *, tree: bool = False) -> None:
        folder, _, name = path.rpartition(b"/")
        self._stir()
        if self._everything:
            return
        self._folders.add(folder)
        if name in _JUDGED_FROM_ABOVE:
            self._folders.add(os.path.dirname(folder))
        (self._trees if tree else self._paths).add(path)
        self._everything = len(self._paths) + len(self._trees) > _MAX_PATHS

    def _lose_track(self) -> None:
        self._everything = True
        self._stir()

    def _stir(self) -> None:
        now = time.monotonic()
        self.changed = (self.changed[0] if self.changed else now, now)

    def _has_other_names(self, path: bytes) -> bool:
        try:
            status = os.lstat(self._tree.root + b"/" + path)
        except OSError:
            return False
        return status.st_nlink > 1 and stat.S_ISREG(status.st_mode)


def open_watcher(tree: Tree) -> BaseWatcher:
    """The best that this system has. `DEVS_WATCHER` may name another: watchfiles or polling."""
    wanted = os.environ.get("DEVS_WATCHER") or ("inotify" if sys.platform == "linux" else "watchfiles")
    try:
        if wanted == "inotify":
            from devs.core.platform.inotify import InotifyWatcher

            return InotifyWatcher(tree)
        if wanted == "watchfiles":
            from devs.core.platform.portable_watcher import PortableWatcher

            return PortableWatcher(tree)
    except (OSError, ImportError):
        pass
    return BaseWatcher(tree)
