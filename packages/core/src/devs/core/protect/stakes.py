"""Sorting the paths that a call would destroy: those to save first, and those that no copy could make up for."""

import os
import stat
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from devs.core.base import survivors
from devs.core.base.locate import Location
from devs.core.base.sizes import format_size
from devs.core.files import rebuildable
from devs.core.files.listing import is_recordable
from devs.core.guard.calls import Hazard, Target, shown
from devs.core.guard.disk import UNKNOWN, is_under
from devs.core.guard.expansion import Field
from devs.core.guard.irreversible import DEVICE
from devs.core.platform.folding import real_path
from devs.core.platform.userdirs import config_dir
from devs.core.privacy.patterns import pattern

_SYSTEM_FOLDERS = frozenset(
    "/bin /boot /etc /home /lib /lib64 /opt /sbin /usr /usr/bin /usr/lib /var /var/lib"  # noqa: SIM905
    " /Applications /Library /System /Users /private/etc /private/var".split()
)
_TEMPORARY_FOLDERS = ("/tmp", "/var/tmp", "/dev/shm", "/private/tmp", "/private/var/tmp", "/private/var/folders")
_CACHES = ("/var/cache", "/var/lib/apt/lists")
_CACHES_IN_HOME = ("Library/Caches", "go/pkg", ".cargo/registry", ".cargo/git", ".m2/repository", ".bun/install")
MAX_SPARE_FILES = 1000  # of what is rebuildable or only moved, so few are saved all the same


class Listing(NamedTuple):
    """What lies at and under a path."""

    sizes: dict[bytes, int | None]  # by absolute path; None for a folder
    is_whole: bool  # otherwise the time ran out

    @property
    def size(self) -> int:
        return sum(filter(None, self.sizes.values()))

    @property
    def files(self) -> int:
        return sum(size is not None for size in self.sizes.values())


class Places:
    """Where the project, the home folder and the temporary folders are."""

    def __init__(self, location: Location) -> None:
        self.root = real_path(location.root)
        self.home = real_path(os.path.expanduser("~"))
        self._vaults = real_path(survivors.vaults_dir())
        self._settings = real_path(config_dir())
        self._temporary = [*_TEMPORARY_FOLDERS, *map(real_path, filter(os.path.isabs, [os.environ.get("TMPDIR", "")]))]
        self._caches = [*_CACHES, *(f"{self.home}/{name}" for name in _CACHES_IN_HOME)]

    def shown(self, path: str) -> str:
        if is_under(path, self.root) and path != self.root:
            return shown(path[len(self.root) + 1 :])
        return shown("~" + path[len(self.home) :] if is_under(path, self.home) and self.home != "/" else path)

    def _owner(self, path: str) -> str:
        """The innermost of these places that holds the path. A home folder may itself lie in a temporary one."""
        holders = (one for one in (self.root, self.home, *self._temporary) if is_under(path, one))
        return max(holders, key=len, default="")

    def is_scratch(self, path: str) -> bool:
        return self._owner(path) not in (self.root, self.home, "")

    def is_rebuildable(self, path: str) -> bool:
        if any(is_under(path, cache) for cache in self._caches):
            return True
        owner = self._owner(path).rstrip("/")
        inner = os.fsencode(path[len(owner) + 1 :])
        return bool(inner) and rebuildable.lies_in_rebuildable(os.fsencode(owner), inner, os.path.isdir(path))

    def hazard_of(self, target: Target) -> Hazard | None:
        """If it is one of the things that are asked about whatever their size."""
        path, word = target.path, target.word
        if target.action == "overwrite" and path.startswith("/dev/") and pattern(DEVICE).match(path):
            return Hazard(path, f"overwrites the device {shown(path)}", target.call)
        if is_under(path, self._settings) or is_under(path, self._vaults):
            return Hazard(path, f"changes devs's own files in {self.shown(path)}", target.call)
        if target.action == "touch":
            return None
        field = word if isinstance(word, Field) else Field()
        folders = [field.whole_folder] if field.whole_folder and (target.is_recursive or field.is_in_tree) else []
        for folder in [*folders, path] if target.is_recursive else folders:
            if name := self._vital_name(folder):
                cause = f", since ${field.unset_variable} is empty" if field.unset_variable else ""
                return Hazard(folder, f"{'moves' if target.action == 'move' else 'deletes'} {name}{cause}", target.call)
        if (
            field.unset_variable
            and target.action == "delete"
            and target.is_recursive
            and not is_under(path, self.root)
            and os.path.isdir(path)
        ):
            return Hazard(path, f"deletes {self.shown(path)}, since ${field.unset_variable} is empty", target.call)
        return None

    def _vital_name(self, folder: str) -> str | None:
        if folder == "/":
            return "everything on this machine"
        if is_under(self.home, folder):
            return f"the home folder {shown(self.home)}"
        if is_under(self.root, folder) and folder != self.root:
            return f"{self.shown(folder)}, the folder that holds this project"
        if is_under(self._vaults, folder) and os.path.isdir(folder):
            return f"{self.shown(folder)}, where devs keeps its copies"
        return f"the system folder {folder}" if folder in _SYSTEM_FOLDERS else None


def is_file_system_path(path: str) -> bool:
    is_special = path.startswith(("/dev/", "/proc/", "/sys/")) and not path.startswith("/dev/shm/")
    return UNKNOWN not in path and not is_special


def is_rebuildable_folder(path: str) -> bool:
    return rebuildable.is_rebuildable(b"", os.fsencode(path[1:]), True)


def list_tree(top: bytes, until: float, *, is_recursive: bool = True, is_spare: bool = False) -> Listing:
    """Large rebuildable folders are left out. If `is_spare`, it gives up unless the whole is small."""
    sizes: dict[bytes, int | None] = {}
    skipped: list[bytes] = []
    for path, size in _walk(top, is_recursive, None if is_spare else skipped):
        sizes[path] = size
        if time.monotonic() > until or (is_spare and len(sizes) > MAX_SPARE_FILES):
            return Listing(sizes, False)
    room = MAX_SPARE_FILES
    for folder in skipped:  # the table goes by names, and a `build` or `logs` may hold someone's work
        if room > 0 and (spare := list_tree(folder, until, is_spare=True)).is_whole:
            sizes |= spare.sizes
            room -= len(spare.sizes)
    return Listing(sizes, True)


def _walk(top: bytes, is_recursive: bool, skipped: list[bytes] | None) -> Iterator[tuple[bytes, int | None]]:
    try:
        status = os.lstat(top)
    except OSError:
        return
    is_folder = stat.S_ISDIR(status.st_mode)
    if is_recordable(status.st_mode):
        yield top, None if is_folder else status.st_size
    pending = [top] if is_folder and is_recursive else []
    while pending:
        with suppress(OSError), os.scandir(pending.pop()) as entries:
            for entry in entries:
                if not entry.is_dir(follow_symlinks=False):
                    with suppress(FileNotFoundError):
                        if is_recordable((status := entry.stat(follow_symlinks=False)).st_mode):
                            yield entry.path, status.st_size
                elif skipped is not None and rebuildable.is_rebuildable(b"", entry.path[1:], True):
                    skipped.append(entry.path)
                else:
                    pending.append(entry.path)
                    yield entry.path, None


def amount(listing: Listing) -> str:
    """Such as "41,000 files, 12 GB"."""
    files = listing.files
    return f"{'' if listing.is_whole else 'more than '}{files:,} file{'s' * (files != 1)}, {format_size(listing.size)}"
