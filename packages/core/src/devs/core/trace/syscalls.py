"""The system calls that change files, and the paths that they name in another process."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal, NamedTuple

from devs.core.platform.seccomp import read_memory

Action = Literal["write", "chmod", "delete", "rename", "exchange", "create", "link", "symlink"]

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_TRUNC | os.O_CREAT
_CWD, _NO_FOLLOW, _FOLLOW, _EXCHANGE = -100 & 0xFFFFFFFF, 0x100, 0x400, 2
_MAX_PATH = 4096
# Paths that mean something else in each process.
_OWN = {b"/proc/self": b"", b"/proc/thread-self": b"", b"/dev/fd": b"/fd", b"/dev/stdout": b"/fd/1"}
_OWN |= {b"/dev/stdin": b"/fd/0", b"/dev/stderr": b"/fd/2"}


class _Call(NamedTuple):
    x86_64: int
    aarch64: int | None
    action: Action
    # The positions of its arguments: for each path, that of its folder's descriptor and its own.
    paths: tuple[tuple[int | None, int | None], ...]
    flags: int | None = None


_PLAIN, _AT = ((None, 0),), ((0, 1),)
_CALLS = {
    "openat": _Call(257, 56, "write", _AT, 2),
    "open": _Call(2, None, "write", _PLAIN, 1),
    "openat2": _Call(437, 437, "write", _AT),
    "creat": _Call(85, None, "write", _PLAIN),
    "truncate": _Call(76, 45, "write", _PLAIN),
    "unlinkat": _Call(263, 35, "delete", _AT),
    "unlink": _Call(87, None, "delete", _PLAIN),
    "rmdir": _Call(84, None, "delete", _PLAIN),
    "rename": _Call(82, None, "rename", ((None, 0), (None, 1))),
    "renameat": _Call(264, 38, "rename", ((0, 1), (2, 3))),
    "renameat2": _Call(316, 276, "rename", ((0, 1), (2, 3)), 4),
    "chmod": _Call(90, None, "chmod", _PLAIN),
    "fchmod": _Call(91, 52, "chmod", ((0, None),)),
    "fchmodat": _Call(268, 53, "chmod", _AT),
    "fchmodat2": _Call(452, 452, "chmod", _AT, 3),
    "mkdir": _Call(83, None, "create", _PLAIN),
    "mkdirat": _Call(258, 34, "create", _AT),
    "mknod": _Call(133, None, "create", _PLAIN),
    "mknodat": _Call(259, 33, "create", _AT),
    "symlink": _Call(88, None, "symlink", ((None, 1),)),
    "symlinkat": _Call(266, 36, "symlink", ((1, 2),)),
    "link": _Call(86, None, "link", ((None, 0), (None, 1))),
    "linkat": _Call(265, 37, "link", ((0, 1), (2, 3)), 4),
}
_BY_NUMBER = {getattr(call, os.uname().machine, None): call for call in _CALLS.values()}
_last_folder: dict[tuple[int, int, int], bytes] = {}


def of_interest() -> dict[int, tuple[int, int] | None]:
    """The filter tests the flags of an open, so that reading costs nothing."""
    return {
        number: (call.flags, _WRITING) if call.action == "write" and call.flags else None
        for number, call in _BY_NUMBER.items()
        if number is not None
    }


def describe(thread: int, number: int, arguments: tuple[int, ...]) -> tuple[Action, list[bytes]] | None:
    """What a call is about to do, and to which real paths. None if it can change no file.

    A new symlink's second path is what it will point to. Raises OSError if the process cannot be read.
    """
    call = _BY_NUMBER[number]
    action, flags = call.action, 0 if call.flags is None else arguments[call.flags]
    if call is _CALLS["openat2"]:
        flags = int.from_bytes(read_memory(thread, arguments[2], 8), "little")
        if not flags & _WRITING:
            return None
    names = [b"" if at is None else _string(thread, arguments[at]) for _, at in call.paths]
    if names[0] == b"/dev/null":
        return None
    follows = (action == "chmod" and not flags & _NO_FOLLOW) or (action == "link" and bool(flags & _FOLLOW))
    if action == "write":
        if flags & os.O_TMPFILE == os.O_TMPFILE:
            return None
        follows = not flags & (os.O_NOFOLLOW | os.O_EXCL)
        action = "create" if flags & os.O_EXCL and flags & os.O_CREAT else action
    if action != "create":  # it may move a folder, or free its inode for another
        _last_folder.clear()
    found: list[bytes] = []
    for (at, _), name in zip(call.paths, names, strict=True):
        folder = _CWD if at is None else arguments[at] & 0xFFFFFFFF
        found.append(_resolve(thread, _through_proc(thread, folder, name), (follows or not name) and not found))
    if action != "create":
        _last_folder.clear()
    if not found[-1]:
        return None
    if action == "symlink":
        return action, [found[0], os.path.join(os.path.dirname(found[0]), _string(thread, arguments[0]))]
    return "exchange" if action == "rename" and flags & _EXCHANGE else action, found


def _string(thread: int, address: int) -> bytes:
    text = read_memory(thread, address, 256)
    return (text if b"\0" in text else read_memory(thread, address, _MAX_PATH)).partition(b"\0")[0]


def _through_proc(thread: int, folder: int, name: bytes) -> bytes:
    """A path by which this process reaches what that one means."""
    process = b"/proc/%d" % thread
    if name.startswith((b"/proc/", b"/dev/")):
        for own, meaning in _OWN.items():
            if (name + b"/").startswith(own + b"/"):
                return process + meaning + name[len(own) :]
    if name.startswith(b"/"):
        return process + b"/root" + name
    start = process + (b"/cwd" if folder == _CWD else b"/fd/%d" % folder)
    return start + b"/" + name if name else start


def _resolve(thread: int, path: bytes, follows: bool) -> bytes:
    """Empty if there is no such place here: the call will fail, or it is on a sandbox's own disk."""
    folder, _, name = path.rstrip(b"/").rpartition(b"/")
    if name in (b".", b"..") or (follows and os.path.islink(path)):
        return _real_path(thread, path) or (os.path.realpath(path) if not os.path.exists(path) else b"")
    return (found := _real_folder(thread, folder)) and found.rstrip(b"/") + b"/" + name


def _real_folder(thread: int, folder: bytes) -> bytes:
    """Copying and unpacking make many files in one folder, and then one look at it is enough for each."""
    try:
        status = os.stat(folder)
    except OSError:
        return b""
    if (identity := (thread, status.st_dev, status.st_ino)) not in _last_folder:
        _last_folder.clear()
        _last_folder[identity] = _real_path(thread, folder)
    return _last_folder[identity]


def _real_path(thread: int, path: bytes) -> bytes:
    try:
        descriptor = os.open(path, os.O_PATH)
    except OSError:
        return b""
    try:
        found, status = os.readlink(b"/proc/self/fd/%d" % descriptor), os.fstat(descriptor)
        for candidate in _places(thread, found):
            with suppress(OSError):
                if os.path.samestat(os.stat(candidate), status):
                    return candidate
        return b""
    finally:
        os.close(descriptor)


def _places(thread: int, path: bytes) -> Iterator[bytes]:
    """Where this process may find what that one calls `path`. A sandbox can mount a folder at another place."""
    yield path
    ours = _mounts(b"self")
    for device, part, point in _mounts(b"%d" % thread):
        if (path + b"/").startswith(point + b"/"):
            on_disk = part + path[len(point) :]
            for our_device, our_part, our_point in ours:
                if our_device == device and (on_disk + b"/").startswith(our_part + b"/"):
                    yield our_point + on_disk[len(our_part) :] or b"/"


def _mounts(process: bytes) -> list[tuple[bytes, bytes, bytes]]:
    """Each mount's device, the part of it that is mounted, and where."""
    with open(b"/proc/%s/mountinfo" % process, "rb") as lines:
        rows = [[field.replace(b"\\040", b" ").rstrip(b"/") for field in line.split()[2:5]] for line in lines]
    return [(device, part, point) for device, part, point in rows]
