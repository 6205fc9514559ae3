"""A copy of a git directory that is itself a repository. Objects never change, so they are hard links."""

import os
import re
import shutil
import stat
import time
from collections.abc import Callable
from contextlib import suppress

from devs.core.git.cache import file_stamp, is_settled
from devs.core.platform.clones import clone_file
from devs.core.protect import copying
from devs.core.protect.copying import Budget, NotSavedError
from devs.core.protect.vault import remove_tree

OBJECT = re.compile(rb"(^|/)(objects/([0-9a-f]{2}/[0-9a-f]{38,}|pack/pack-\w+\.\w+)|lfs/objects/../../[0-9a-f]{64})$")
# Locks, files still being written, and caches that git makes again. Submodules have mirrors of their own.
_SKIPPED = re.compile(
    rb"\.lock$|^(modules|gc\.pid|fsmonitor--daemon.*|lfs/(tmp|incomplete|cache)|objects/info/commit-graphs?)$"
    rb"|^objects/(.*/)?(\.?tmp[-_]|incoming-|multi-pack-index)"
)
_MAX_STAMPED_FILES = 64  # of one folder. Git renames files into place, which the folder's own stamp shows
_CHUNK = 1 << 20


class Mirror:
    """`stamps` has those of the last update: by path, with a closing slash for a folder. An empty one never matches."""

    def __init__(self, source: bytes, folder: bytes, stamps: dict[str, str], watch: Callable[[bytes], None]) -> None:
        self.source = source
        self.path = folder + b"/mirror"
        self.stamps = stamps
        self.listed: set[bytes] = set()  # the folders that were compared
        self.stale: dict[bytes, os.stat_result | None] = {}  # new or changed files; an object needs no stat
        self.gone: list[bytes] = []  # files and whole folders
        self._folder = folder
        self._watch = watch

    def compare(self, changed: list[str]) -> None:
        """Find what differs, given the paths whose stamps do."""
        pending = {os.fsencode(path[: path.rfind("/") + 1]) for path in changed}
        # A reflog is appended to in place.
        pending |= {b"logs/" + folder for folder in pending if os.fsdecode(b"logs/" + folder) in self.stamps}
        started = time.time_ns()
        for path in changed:
            self._stamp(os.fsencode(path), started)
        while pending:
            self.listed.add(folder := pending.pop())
            pending.update(self._compare_folder(folder, started))

    def _compare_folder(self, folder: bytes, started: int) -> list[bytes]:
        """Returns the subfolders that are new."""
        source, new = self.source + b"/" + folder, []
        self._watch(source)
        self._stamp(folder, started)
        try:
            found = [one for one in os.scandir(source) if not _SKIPPED.search(folder + one.name)]
        except (FileNotFoundError, NotADirectoryError):
            return []
        held = {}
        with suppress(FileNotFoundError, NotADirectoryError):
            held = {one.name: one for one in os.scandir(self.path + b"/" + folder)}
        for one in found:
            path, copy = folder + one.name, held.pop(one.name, None)
            is_folder = one.is_dir(follow_symlinks=False)
            if copy and copy.is_dir(follow_symlinks=False) != is_folder:
                self.gone.append(path)
                copy = None
            if is_folder:
                if not copy or os.fsdecode(path + b"/") not in self.stamps:
                    new.append(path + b"/")
            elif OBJECT.search(path):
                if not copy:
                    self.stale[path] = None
            elif one.is_symlink() or one.is_file():
                if len(found) <= _MAX_STAMPED_FILES and path.count(b"/") <= 2:
                    self._stamp(path, started)
                with suppress(FileNotFoundError):
                    status = one.stat(follow_symlinks=False)
                    if not copy or copy.stat(follow_symlinks=False).st_mtime_ns != status.st_ctime_ns:
                        self.stale[path] = status
        self.gone += [folder + name for name in held]
        return [path for path in new if path not in self.listed]

    def _stamp(self, path: bytes, started: int) -> None:
        stamp = file_stamp(self.source + b"/" + path)
        if stamp:
            self.stamps[os.fsdecode(path)] = stamp if is_settled(stamp, started) else ""
        else:
            self.stamps.pop(os.fsdecode(path), None)

    def update(self, budget: Budget) -> dict[str, str]:
        """Returns, by folder, why it could not be copied whole. Those that only lacked time are tried again."""
        for path in self.gone:
            remove(self.path + b"/" + path)
        for folder in sorted(self.listed):
            if os.fsdecode(folder) in self.stamps:
                os.makedirs(self.path + b"/" + folder, exist_ok=True)
        failed = {}
        # First what undo needs for single changes, then what only a deleted repository does.
        for path in sorted(self.stale, key=lambda p: (p.startswith((b"refs/", b"logs/")), self.stale[p] is None)):
            try:
                budget.check_time()
                self._take(path, self.stale[path], budget)
            except FileNotFoundError:
                continue  # its folder's stamp has changed with it
            except (NotSavedError, OSError) as error:
                name = os.fsdecode(path[: path.rfind(b"/") + 1])
                failed[name] = getattr(error, "strerror", None) or str(error)
                if budget.is_overdue():
                    self.stamps[name] = ""
        return failed

    def _take(self, path: bytes, status: os.stat_result | None, budget: Budget) -> None:
        source, target, temporary = self.source + b"/" + path, self.path + b"/" + path, self._folder + b"/copying"
        if status is None:
            if not (copying.link(source, target) or clone_file(source, target)):
                self._copy_object(source, target, budget)
            return
        started = time.time_ns()
        remove(temporary)
        if stat.S_ISLNK(status.st_mode):
            os.symlink(os.readlink(source), temporary)
        else:
            # What git needs to work at all is kept even when objects have used up the space.
            is_needed = status.st_size <= _CHUNK or path.endswith((b"index", b"packed-refs", b".ref"))
            copying.copy_in(source, temporary, status.st_size, Budget() if is_needed else budget)
            os.chmod(temporary, stat.S_IMODE(status.st_mode))
        # The copy's mtime is the ctime of what it copies, unless another write could still leave that the same.
        mark = status.st_ctime_ns - (not is_settled(f"{status.st_ctime_ns:x}", started))
        os.utime(temporary, ns=(mark, mark), follow_symlinks=False)
        os.replace(temporary, target)

    def _copy_object(self, source: bytes, target: bytes, budget: Budget) -> None:
        """A pack may take longer than one edge allows, so the next goes on where this one stopped."""
        partial = self._folder + b"/partial-" + os.path.basename(source)
        with open(source, "rb") as reader, open(partial, "ab") as writer:
            reader.seek(writer.tell())
            budget.spend(os.fstat(reader.fileno()).st_size - writer.tell(), partial)
            while chunk := reader.read(_CHUNK):
                writer.write(chunk)
                budget.check_time()
        os.chmod(partial, 0o444)
        os.replace(partial, target)


def remove(path: bytes) -> None:
    if os.path.isdir(path) and not os.path.islink(path):
        remove_tree(path)
    else:
        with suppress(FileNotFoundError, NotADirectoryError):
            os.unlink(path)


def copy_tree(source: bytes, target: bytes) -> None:
    """Copy a file or folder, with links for git's objects. Sockets and pipes are left out."""

    def copy_file(one: str, other: str) -> None:
        old, new = os.fsencode(one), os.fsencode(other)
        if os.path.isfile(old) and not (OBJECT.search(old) and copying.link(old, new)):
            copying.copy_out(old, new)
            shutil.copystat(old, new)

    if os.path.islink(source):
        os.symlink(os.readlink(source), target)
    elif os.path.isdir(source):
        shutil.copytree(os.fsdecode(source), os.fsdecode(target), symlinks=True, copy_function=copy_file)
    else:
        copy_file(os.fsdecode(source), os.fsdecode(target))
