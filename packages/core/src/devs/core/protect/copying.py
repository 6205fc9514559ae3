"""Getting a file's bytes into the vault, or out of it, within a budget."""

import errno
import os
import stat
import time
import zlib
from contextlib import suppress

from devs.core.base.errors import DevsError
from devs.core.platform.clones import clone_file

_CHUNK = 1 << 20
_MAX_RESERVE = 2 << 30
_MAX_CHECKED_CLONE = 16 << 20  # reading a larger one would cost what the clone saved
_RESERVED_SHARE = 20  # one part in this many of a small disk stays free


class NotSavedError(DevsError):
    """Something could not be put in the vault. The message completes "it is not protected: "."""


class Budget:
    """What saving may still spend. `until` is by time.monotonic; `space` counts only bytes that are copied."""

    def __init__(self, *, until: float | None = None, space: int | None = None) -> None:
        self.until = until
        self.space = space

    def is_overdue(self) -> bool:
        return self.until is not None and time.monotonic() > self.until

    def check_time(self) -> None:
        if self.is_overdue():
            raise NotSavedError("there was no time to copy it")

    def spend(self, size: int, target: bytes) -> None:
        """Take the room for a copy at `target`."""
        if self.space is not None and size > self.space:
            raise NotSavedError("it does not fit in protect_size")
        if size > spare_space(os.path.dirname(target)):
            raise NotSavedError("the vault's disk is nearly full")
        if self.space is not None:
            self.space -= size


def spare_space(folder: str | bytes) -> int:
    """The bytes that the vault may still take on this disk. It is negative once the disk is nearly full."""
    usage = os.statvfs(folder)
    return usage.f_bavail * usage.f_frsize - min(_MAX_RESERVE, usage.f_blocks * usage.f_frsize // _RESERVED_SHARE)


def copy_in(source: bytes, target: bytes, size: int, budget: Budget) -> bool:
    """Clone a file, or else copy it. Returns whether it was cloned, and so takes no space."""
    budget.check_time()
    if clone_file(source, target):
        return True
    budget.spend(size, target)
    _copy(source, target, budget)
    return False


def copy_out(source: bytes, target: bytes) -> None:
    if not clone_file(source, target):
        _copy(source, target, Budget())


def checksum(path: bytes) -> int:
    value = 0
    with open(path, "rb", buffering=0) as file:
        while chunk := file.read(_CHUNK):
            value = zlib.crc32(chunk, value)
    return value


def checksum_of_copy(path: bytes, size: int, is_clone: bool) -> int | None:
    return None if is_clone and size > _MAX_CHECKED_CLONE else checksum(path)


def is_disk_full(error: OSError) -> bool:
    return error.errno in (errno.ENOSPC, errno.EDQUOT)


def link(source: bytes, target: bytes) -> bool:
    """False where there can be no hard link: across file systems, or to a file of another user."""
    try:
        os.link(source, target, follow_symlinks=False)
    except OSError as error:
        if error.errno in (errno.EXDEV, errno.EPERM, errno.EMLINK, errno.ENOTSUP, errno.EOPNOTSUPP):
            return False
        raise
    return True


def _copy(source: bytes, target: bytes, budget: Budget) -> None:
    # The flags keep a file that has just become a pipe from hanging the hook.
    with open(os.open(source, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb", buffering=0) as reader:
        if not stat.S_ISREG(os.fstat(reader.fileno()).st_mode):
            raise NotSavedError("it changed while it was being copied")
        descriptor = os.open(target, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        try:
            with open(descriptor, "wb") as writer:
                while chunk := reader.read(_CHUNK):
                    budget.check_time()
                    writer.write(chunk)
        except BaseException:
            with suppress(OSError):
                os.unlink(target)
            raise
