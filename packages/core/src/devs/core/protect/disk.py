"""What is at a path now, as far as undo needs to know."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from devs.core.files.listing import is_recordable
from devs.core.platform.folding import as_on_disk

_CHUNK = 1 << 20


class Stamp(NamedTuple):
    """What tells one version of a file from the next. Restoring a file restores its stamp too."""

    mode: int
    size: int
    mtime_ns: int


ABSENT = Stamp(0, 0, 0)
FOLDER = Stamp(stat.S_IFDIR, 0, 0)


def stamp_of(mode: int, size: int, mtime_ns: int) -> Stamp:
    return FOLDER if stat.S_ISDIR(mode) else Stamp(mode, size, mtime_ns)


class Disk:
    """Looks at absolute paths, never through a symlinked folder. It remembers folders, so make one for each pass."""

    def __init__(self) -> None:
        self.planned: dict[bytes, Stamp] = {}  # what earlier parts of a plan will have left there
        self._folders: dict[bytes, Stamp] = {b"/": FOLDER}

    def status(self, path: bytes) -> os.stat_result | None:
        if self._folder(os.path.dirname(path)) == FOLDER:
            with suppress(FileNotFoundError, NotADirectoryError):
                return os.lstat(path)
        return None

    def stamp(self, path: bytes) -> Stamp:
        if path in self.planned:
            return self.planned[path]
        status = self.status(path)
        return stamp_of(status.st_mode, status.st_size, status.st_mtime_ns) if status else ABSENT

    def obstacle(self, path: bytes) -> bytes | None:
        """A file or symlink that stands where a folder above `path` should be."""
        while (path := os.path.dirname(path)) != b"/":
            found = self.planned.get(path) or self._folder(path)
            if found != ABSENT:
                return None if found == FOLDER else path
        return None

    def _folder(self, path: bytes) -> Stamp:
        missing, above = [], path
        while above not in self._folders:
            missing.append(above)
            above = os.path.dirname(above)
        for folder in reversed(missing):
            status = self.status(folder)
            self._folders[folder] = stamp_of(status.st_mode, 0, 0) if status else ABSENT
        return self._folders[path]


def real_path(path: bytes) -> bytes:
    """With the symlinks among its folders resolved, as the disk spells it. One at the end is not followed."""
    folder, name = os.path.split(path.rstrip(b"/"))
    real = os.path.realpath(path) if name in (b"", b".", b"..") else os.path.join(os.path.realpath(folder), name)
    return as_on_disk(real)


def walk(root: bytes) -> Iterator[tuple[bytes, os.stat_result | None]]:
    """A path and all beneath it, parents first, relative to it. Only the root can be absent."""
    try:
        pending = [(b"", os.lstat(root))]
    except (FileNotFoundError, NotADirectoryError):
        yield b"", None
        return
    while pending:
        path, status = pending.pop()
        if is_recordable(status.st_mode):
            yield path, status
        if stat.S_ISDIR(status.st_mode):
            prefix = path + b"/" if path else b""
            with suppress(FileNotFoundError), os.scandir(root + b"/" + path) as entries:
                for entry in entries:
                    with suppress(FileNotFoundError):
                        pending.append((prefix + entry.name, entry.stat(follow_symlinks=False)))


def starts_with(path: bytes, beginning: bytes) -> bool:
    """Whether a file begins with the whole content of another."""
    with open(path, "rb") as file, open(beginning, "rb") as other:
        while chunk := other.read(_CHUNK):
            if file.read(len(chunk)) != chunk:
                return False
    return True
