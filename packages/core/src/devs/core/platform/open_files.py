"""Which processes have a file open for writing."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress

_MAX_LSOF_SECONDS = 1.0


def writers(paths: Iterable[bytes]) -> dict[bytes, set[int]]:
    """The ids of the processes that have each of these real, absolute paths open for writing.

    A path with none is left out. Only processes that this user may inspect are seen. It looks at every one of them,
    so ask once for all paths.
    """
    wanted = set(paths)
    found: dict[bytes, set[int]] = {}
    if wanted:
        for pid, path in _from_proc(wanted) if os.path.isdir("/proc/self/fd") else _from_lsof(wanted):
            found.setdefault(path, set()).add(pid)
    return found


def _from_proc(wanted: set[bytes]) -> Iterator[tuple[int, bytes]]:
    for pid in filter(bytes.isdigit, os.listdir(b"/proc")):
        with suppress(OSError):
            for descriptor in os.listdir(b"/proc/%s/fd" % pid):
                link = b"/proc/%s/fd/%s" % (pid, descriptor)
                with suppress(OSError):
                    # The link's own mode tells how the file was opened.
                    if (path := os.readlink(link)) in wanted and os.lstat(link).st_mode & stat.S_IWUSR:
                        yield int(pid), path


def _from_lsof(wanted: set[bytes]) -> Iterator[tuple[int, bytes]]:
    import subprocess

    # By inode, since lsof prints names with escapes of its own.
    by_inode = {}
    for path in wanted:
        with suppress(OSError):
            by_inode[b"%d" % os.lstat(path).st_ino] = path
    if not by_inode:
        return
    program = "/usr/sbin/lsof" if os.path.exists("/usr/sbin/lsof") else "lsof"  # a hook's PATH may lack sbin
    try:
        listing = subprocess.run(
            [program, "-nPw", "-Fpfai", "--", *by_inode.values()],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_MAX_LSOF_SECONDS,
        ).stdout
    except (OSError, subprocess.TimeoutExpired):
        return
    pid, access = 0, b""
    for line in listing.splitlines():
        field, value = line[:1], line[1:]
        if field == b"p":
            pid = int(value)
        elif field in (b"f", b"a"):
            access = value
        elif field == b"i" and access in (b"w", b"u") and value in by_inode:
            yield pid, by_inode[value]
