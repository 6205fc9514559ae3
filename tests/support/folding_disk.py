"""A disk like a Mac's: it keeps how a name was spelled, and finds it in any case or Unicode normal form.

As a program, with a backing folder and a mount point, it serves one through FUSE.
"""

import ctypes.util
import importlib.util
import os
import subprocess
import sys
import time
import unicodedata
from contextlib import contextmanager


@contextmanager
def folding_disk(scratch):
    """An empty folder on such a disk. None where there can be none."""
    backing, mount = scratch / "backing", scratch / "disk"
    backing.mkdir()
    mount.mkdir()
    if (scratch / "DISK").exists():
        yield mount
        return
    if not (importlib.util.find_spec("fuse") and ctypes.util.find_library("fuse") and os.access("/dev/fuse", os.W_OK)):
        yield None
        return
    with subprocess.Popen([sys.executable, "-P", __file__, backing, mount]) as server:
        try:
            while server.poll() is None and not os.path.ismount(mount):
                time.sleep(0.02)
            yield mount if server.poll() is None else None
        finally:
            server.terminate()  # libfuse unmounts


def _key(name):
    return unicodedata.normalize("NFC", name.upper().lower())


class _Disk:
    """fusepy calls it with an operation's name. It offers only those that are attributes."""

    use_ns = True

    def __init__(self, backing):
        self._backing = backing

    def __call__(self, operation, path, *arguments):
        return getattr(self, operation)(path and self._find(path), *arguments)

    def _find(self, path):
        if os.path.lexists(exact := self._backing + path):
            return exact
        above, name = os.path.split(path)
        folder = self._find(above)
        twins = [entry for entry in os.listdir(folder) if _key(entry) == _key(name)]
        return os.path.join(folder, twins[0] if twins else name)

    def getattr(self, path, handle=None):
        status = os.lstat(path) if handle is None else os.fstat(handle)
        fields = {name: getattr(status, name) for name in ("st_mode", "st_ino", "st_nlink", "st_size", "st_uid")}
        return fields | {name: getattr(status, name + "_ns") for name in ("st_atime", "st_mtime", "st_ctime")}

    def rename(self, source, given):
        target = self._find(given)
        # Renaming over an entry, or onto itself, leaves the new spelling.
        spelled = os.path.join(os.path.dirname(target), os.path.basename(given))
        os.rename(source, target)
        os.rename(target, spelled)

    def readdir(self, path, _):
        return [".", "..", *os.listdir(path)]

    def create(self, path, mode, _=None):
        return os.open(path, os.O_RDWR | os.O_CREAT, mode)

    def read(self, _, size, offset, handle):
        return os.pread(handle, size, offset)

    def write(self, _, data, offset, handle):
        return os.pwrite(handle, data, offset)

    def truncate(self, path, length, handle=None):
        os.truncate(path if handle is None else handle, length)

    def release(self, _, handle):
        os.close(handle)

    def symlink(self, path, target):
        os.symlink(target, path)

    def link(self, path, existing):
        os.link(self._find(existing), path)

    def utimens(self, path, times=None):
        os.utime(path, **({"ns": times} if times else {}), follow_symlinks=False)

    def statfs(self, path):
        status = os.statvfs(path)
        return {name: getattr(status, name) for name in dir(status) if name.startswith("f_")}

    open, mkdir, rmdir, unlink = map(staticmethod, (os.open, os.mkdir, os.rmdir, os.unlink))
    readlink, chmod, chown = map(staticmethod, (os.readlink, os.chmod, os.lchown))


if __name__ == "__main__":
    from fuse import FUSE

    # The kernel must remember no name, since it does not know which are the same.
    forgetful = {"entry_timeout": 0, "attr_timeout": 0, "negative_timeout": 0}
    FUSE(_Disk(sys.argv[1]), sys.argv[2], foreground=True, nothreads=True, use_ino=True, big_writes=True, **forgetful)
