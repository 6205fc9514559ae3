"""Linux's seccomp user notification: hearing of another process's system call before it happens.

libseccomp's bindings need its shared library, which a wheel cannot count on, and the filter is a few lines.
"""

import ctypes
import errno
import fcntl
import mmap
import os
import select
import struct
from collections.abc import Mapping
from contextlib import suppress

from devs.core.platform import libc

# The audit architecture, and the number of seccomp(2).
MACHINES = {"x86_64": (0xC000003E, 317), "aarch64": (0xC00000B7, 277)}
MIN_KERNEL = (5, 8)  # the first to say when the last filtered process has gone

_NOTICE = struct.Struct("QIIiIQ6Q")  # id, thread, flags, call, architecture, instruction pointer, arguments
_REPLY = struct.Struct("QqiI")  # id, value, error, flags
NOTICE_SIZE = _NOTICE.size
_BLANK = bytes(NOTICE_SIZE)
_RECEIVE, _SEND, _SET_FLAGS = 0xC0502100, 0xC0182101, 0x40082104
_CONTINUE = _SYNC_WAKE_UP = 1
_NEW_LISTENER, _WAIT_KILLABLE = 1 << 3, 1 << 5
_LOAD, _IF_EQUAL, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x45, 0x06
_ALLOW, _NOTIFY, _ERRNO = 0x7FFF0000, 0x7FC00000, 0x00050000
_SET_CHILD_SUBREAPER, _SET_NO_NEW_PRIVS = 36, 38
_IO_URING_SETUP, _PIDFD_GETFD = 425, 438

_memory = libc.buffer(mmap.PAGESIZE)


def install(calls: Mapping[int, tuple[int, int] | None]) -> int:
    """Filter this thread and whatever it starts, and return the listener.

    `calls` gives each number, with the position of an argument and its bits of interest, or None for every call.
    """
    architecture, seccomp = MACHINES[os.uname().machine]
    program = [(_LOAD, 0, 0, 4), (_IF_EQUAL, 1, 0, architecture), (_RETURN, 0, 0, _ALLOW), (_LOAD, 0, 0, 0)]
    # A ring's operations pass no filter. Programs take this answer for an older kernel, and use plain calls.
    program += [(_IF_EQUAL, 0, 1, _IO_URING_SETUP), (_RETURN, 0, 0, _ERRNO | errno.ENOSYS)]
    for number, test in calls.items():
        body = [(_RETURN, 0, 0, _NOTIFY)]
        if test:
            body = [(_LOAD, 0, 0, 16 + 8 * test[0]), (_IF_ANY_BIT, 0, 1, test[1]), *body, (_RETURN, 0, 0, _ALLOW)]
        program += [(_IF_EQUAL, 0, len(body), number), *body]
    program.append((_RETURN, 0, 0, _ALLOW))
    code = libc.buffer(b"".join(struct.pack("HBBI", *instruction) for instruction in program))
    header = struct.pack("HP", len(program), ctypes.addressof(code))
    libc.call("prctl", _SET_NO_NEW_PRIVS, *map(libc.size, (1, 0, 0, 0)))
    # From 5.19, a signal no longer interrupts a call that the listener has received.
    flags = _NEW_LISTENER | (_WAIT_KILLABLE if kernel_version() >= (5, 19) else 0)
    listener = libc.call("syscall", *map(libc.size, (seccomp, 1, flags)), header)
    with suppress(OSError):  # from 6.6: switch straight to the listener and back, on one core
        fcntl.ioctl(listener, _SET_FLAGS, _SYNC_WAKE_UP)
    return listener


def kernel_version() -> tuple[int, ...]:
    return tuple(int(part) for part in os.uname().release.replace("-", ".").split(".")[:2] if part.isdecimal())


def receive(listener: int, notice: mmap.mmap) -> tuple[int, int, tuple[int, ...]] | None:
    """Wait for a call, and give its thread, number and arguments. None if it was interrupted meanwhile."""
    notice[:] = _BLANK
    # fcntl.ioctl would have the kernel fill a copy, and a kill at that moment would lose the call's id.
    if libc.library.ioctl(listener, libc.size(_RECEIVE), ctypes.byref(ctypes.c_char.from_buffer(notice))) < 0:
        if (error := libc.last_error()).errno not in (errno.ENOENT, errno.EINTR):
            raise error
        return None
    fields = _NOTICE.unpack_from(notice)
    return fields[1], fields[3], fields[6:]


def answer(listener: int, notice: mmap.mmap, error: int = 0) -> None:
    """Let the call in `notice` go on, or fail it."""
    reply = _REPLY.pack(_NOTICE.unpack_from(notice)[0], 0, -error, 0 if error else _CONTINUE)
    with suppress(FileNotFoundError):  # its process was killed, or it has been answered
        fcntl.ioctl(listener, _SEND, reply)


def read_memory(thread: int, address: int, size: int) -> bytes:
    """Up to a page of another process's memory. It is shorter where the mapping ends."""
    first = min(size, mmap.PAGESIZE - address % mmap.PAGESIZE)  # a part is read whole or not at all
    theirs = struct.pack("PNPN", address, first, address + first, size - first)
    ours = struct.pack("PN", ctypes.addressof(_memory), size)
    count = libc.call("process_vm_readv", thread, ours, libc.size(1), theirs, libc.size(2), libc.size(0))
    return ctypes.string_at(_memory, count)


def is_unused(listener: int) -> bool:
    """Whether the last filtered process has gone."""
    waiting = select.poll()
    waiting.register(listener)
    return any(events & select.POLLHUP for _, events in waiting.poll(0))


def adopt_orphans(adopts: bool) -> None:
    """Become the parent of any descendant that loses its own."""
    libc.call("prctl", _SET_CHILD_SUBREAPER, *map(libc.size, (adopts, 0, 0, 0)))


def borrow_descriptor(pid: int, descriptor: int) -> int:
    """A copy of another process's descriptor. Unlike opening it in /proc, this works for a socket too."""
    process = os.pidfd_open(pid)
    try:
        return libc.call("syscall", *map(libc.size, (_PIDFD_GETFD, process, descriptor, 0)))
    finally:
        os.close(process)
