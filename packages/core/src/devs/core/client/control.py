"""Finding and stopping a workspace's resident. Whoever holds the lock file is the resident."""

import os
import time
from contextlib import suppress

from devs.core.base.errors import BusyError
from devs.core.base.locate import Location
from devs.core.client import protocol
from devs.core.platform import processes
from devs.core.platform.locks import try_lock
from devs.core.platform.mounts import shared_file_system
from devs.core.store.store import Dirty, Store

_SIGKILL, _SIGTERM = 9, 15  # importing `signal` would slow a hook
_FOLDER, _TREE = b"f", b"t"


def running(location: Location) -> int | None:
    """The resident's process id; 0 while it is starting, or if it is in another container; None if there is none."""
    try:
        descriptor = os.open(_lock_path(location), os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError:
        return None
    try:
        if try_lock(descriptor, shared=True):
            return None
        noted = os.read(descriptor, 100)
        pid = noted.partition(b" ")[0]
        return int(pid) if pid.isdigit() and noted == _identity(int(pid)) else 0
    except OSError:
        return None
    finally:
        os.close(descriptor)


def stop(location: Location, seconds: float = 5.0) -> bool:
    """End the resident and wait until it has let go of the recorder. Returns whether there was one.

    The next hook starts another. One that has not ended after `seconds` is killed, which loses nothing.
    """
    began, found, asked = time.monotonic(), False, None
    while (pid := running(location)) is not None:
        found, waited = True, time.monotonic() - began
        if waited > seconds + 5:
            raise BusyError(
                "the resident recorder cannot be stopped from here", "run `devs watch --stop` where it runs"
            )
        if pid and (pid != asked or waited > seconds):
            asked = pid
            with suppress(ProcessLookupError):
                os.kill(pid, _SIGKILL if waited > seconds else _SIGTERM)
        time.sleep(0.005)
    return found


def kill(location: Location) -> None:
    """Kill a stuck resident, which may be holding locks that others need."""
    if pid := running(location):
        with suppress(OSError):
            os.kill(pid, _SIGKILL)


def unrecorded(store: Store) -> Dirty | None:
    """Where the resident has heard of changes that are not recorded yet. Ask before beginning to read the record."""
    with suppress(protocol.StuckError):
        found = None if store.watcher else protocol.ask(store.location, "dirty", seconds=protocol.HEARTBEAT_SECONDS)
        if found is not None:
            places = os.fsencode(found).split(b"\0")
            return Dirty(*({one[1:] for one in places if one[:1] == mark} for mark in (_FOLDER, _TREE)))
    return None


def dirty_answer(dirty: Dirty) -> str:
    """What `unrecorded` reads."""
    return os.fsdecode(b"\0".join([_FOLDER + one for one in dirty.folders] + [_TREE + one for one in dirty.trees]))


def obstacle(store: Store) -> str | None:
    """Why this workspace can have no resident."""
    if mount := shared_file_system(store.location.root + "/") or shared_file_system(store.location.state_path):
        return f"the project is on a shared mount ({mount}), where changes cannot be watched"
    return None if store.db.pragma("journal_mode") == "wal" else "this file system does not support SQLite's WAL"


def claim(location: Location) -> int | None:
    """The locked descriptor that makes its holder the resident, or None if it is taken."""
    descriptor = os.open(_lock_path(location), os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
    try:
        if try_lock(descriptor):
            return descriptor
    except OSError:
        os.close(descriptor)
        raise
    os.close(descriptor)
    return None


def holds(location: Location, descriptor: int) -> bool:
    """Whether the lock is still in its place. It goes with the workspace's folder."""
    try:
        return os.path.samestat(os.fstat(descriptor), os.lstat(_lock_path(location)))
    except OSError:
        return False


def announce_start(descriptor: int) -> None:
    _note(descriptor, b"starting\n")


def announce(descriptor: int) -> None:
    _note(descriptor, _identity(os.getpid()))


def release(descriptor: int) -> None:
    with suppress(OSError):
        os.ftruncate(descriptor, 0)
    os.close(descriptor)


def make_socket_folder(location: Location) -> str:
    """Returns the socket's path."""
    with suppress(FileExistsError):
        os.mkdir(protocol.socket_folder(), 0o700)
    return protocol.socket_path(location)


def _lock_path(location: Location) -> str:
    return os.path.join(location.devs_dir, "resident.lock")


def _identity(pid: int) -> bytes:
    """A pid with its start time, so that a process which reuses the pid is never signalled."""
    return b"%d %d\n" % (processes.identify(pid) or (pid, 0))


def _note(descriptor: int, text: bytes) -> None:
    os.ftruncate(descriptor, 0)
    os.pwrite(descriptor, text, 0)
