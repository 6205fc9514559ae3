"""Changing a small file so that a crash or a second writer never leaves half of it."""

import os
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from devs.core.base.errors import BusyError
from devs.core.platform.locks import try_lock, unlock
from devs.core.platform.syncing import sync, sync_folder

_FIRST_PAUSE_SECONDS = 0.0001
_MAX_PAUSE_SECONDS = 0.01


def write_atomically(path: str, data: bytes, mode: int | None = None) -> None:
    """Replace the file, or a symlink's target. `mode` is for a new file; an existing one keeps its own."""
    target = os.path.realpath(path)
    folder = os.path.dirname(target)
    os.makedirs(folder, exist_ok=True)
    with suppress(FileNotFoundError):
        mode = stat.S_IMODE(os.stat(target).st_mode)
    temporary = os.path.join(folder, f".devs-{os.urandom(8).hex()}.tmp")
    descriptor = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666 if mode is None else 0o600)
    try:
        with open(descriptor, "wb") as file:
            if mode is not None:
                os.fchmod(descriptor, mode)
            file.write(data)
            file.flush()
            sync(descriptor)
        os.replace(temporary, target)
    except BaseException:
        with suppress(OSError):
            os.unlink(temporary)
        raise
    sync_folder(folder)


@contextmanager
def locked(path: str, timeout: float) -> Iterator[None]:
    """Hold the lock file `path`, whose folder must exist, against other processes and threads. Not re-entrant."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
    try:
        deadline = time.monotonic() + timeout
        pause = _FIRST_PAUSE_SECONDS
        while not try_lock(descriptor):
            remaining = deadline - time.monotonic()
            if remaining <= 0:
                raise BusyError(f"another devs process has held {path} for over {timeout:g} s", "try again in a moment")
            time.sleep(min(pause, remaining))
            pause = min(pause * 1.5, _MAX_PAUSE_SECONDS)
        try:
            yield
        finally:
            unlock(descriptor)
    finally:
        os.close(descriptor)


def set_aside(path: str) -> str | None:
    """Keep a damaged file under a new name, and return that; None if the file is missing or cannot be moved."""
    kept = f"{path}.damaged-{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}-{os.urandom(3).hex()}"
    try:
        os.rename(path, kept)
    except OSError:
        return None
    return kept
