"""Faults beneath SQLite. Each is for a process of its own, whose default VFS it becomes."""

import os
from pathlib import Path

import apsw

POWER_CUT = 77  # the exit status of a process that lost its power


class _File(apsw.VFSFile):
    def __init__(self, vfs, name, flags):
        super().__init__(vfs.base, name, flags)
        self.vfs = vfs
        self.path = name.filename() if isinstance(name, apsw.URIFilename) else name

    def xRead(self, amount, offset):
        self.vfs.before("read", self.path)
        return super().xRead(amount, offset)

    def xWrite(self, data, offset):
        self.vfs.before("write", self.path, bytes(data), offset)
        super().xWrite(data, offset)

    def xTruncate(self, size):
        self.vfs.before("truncate", self.path, None, size)
        super().xTruncate(size)

    def xSync(self, flags):
        self.vfs.before("sync", self.path)
        super().xSync(flags)


class _Disk(apsw.VFS):
    base = "unix"

    def __init__(self):
        super().__init__("torture", self.base, makedefault=True)

    def xOpen(self, name, flags):
        return _File(self, name, flags)


class FailingDisk(_Disk):
    """Now and then an operation fails, as on a full or dying disk."""

    def __init__(self, random, on_fault):
        super().__init__()
        self._random, self._on_fault = random, on_fault

    def before(self, operation, path, data=None, offset=0):
        if self._random.random() < {"read": 0.002, "write": 0.01}.get(operation, 0.1):
            is_full = operation == "write" and self._random.random() < 0.5
            self._on_fault("full disk" if is_full else "I/O error")
            raise apsw.FullError("injected") if is_full else apsw.IOError("injected")


class ForgetfulDisk(_Disk):
    """After so many writes the power fails, and any of those since a file's last sync may not have reached it."""

    def __init__(self, random, database, writes):
        super().__init__()
        self._random, self._database, self._writes = random, database, writes
        paths = (database, f"{database}-wal")
        self._synced = {path: bytearray(Path(path).read_bytes() if os.path.exists(path) else b"") for path in paths}
        self._unsynced = {path: [] for path in paths}

    def before(self, operation, path, data=None, offset=0):
        if path not in self._synced or operation == "read":
            return
        if operation == "sync":
            self._persist(path, 1.0)
            return
        self._unsynced[path].append((data, offset))
        self._writes -= 1
        if self._writes <= 0:
            for one in self._synced:
                self._persist(one, self._random.choice((0.0, 0.5, 0.95)))
                Path(one).write_bytes(self._synced[one])
            Path(f"{self._database}-shm").unlink(missing_ok=True)
            os._exit(POWER_CUT)

    def _persist(self, path, share):
        image = self._synced[path]
        for data, offset in self._unsynced[path]:
            if self._random.random() < share:
                image.extend(bytes(max(0, offset - len(image))))
                image[offset : None if data is None else offset + len(data)] = data or b""
        self._unsynced[path].clear()
