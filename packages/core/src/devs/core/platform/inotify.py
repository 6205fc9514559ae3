"""Watching on Linux, straight through inotify.

Unlike watchfiles, this hears of an overflow, takes any name, watches only the folders in view, and sees a mapped file
being closed. The kernel queues an event before the write returns, so one read is proof that nothing is on its way.
"""

import ctypes
import errno
import os
import struct
from collections import defaultdict

from devs.core.platform.mounts import shared_file_system
from devs.core.platform.watcher import BaseWatcher, Dirty, Tree

_MODIFY, _ATTRIB, _CLOSE_WRITE, _MOVED_FROM, _MOVED_TO, _CREATE, _DELETE = 0x2, 0x4, 0x8, 0x40, 0x80, 0x100, 0x200
_UNMOUNT, _OVERFLOW, _IGNORED = 0x2000, 0x4000, 0x8000
_ONLY_FOLDER, _DONT_FOLLOW, _EXCLUDE_UNLINKED, _IS_FOLDER = 0x1000000, 0x2000000, 0x4000000, 0x40000000
_COMES_OR_GOES = _MOVED_FROM | _MOVED_TO | _CREATE | _DELETE
_MASK = _MODIFY | _ATTRIB | _CLOSE_WRITE | _COMES_OR_GOES | _ONLY_FOLDER | _DONT_FOLLOW | _EXCLUDE_UNLINKED
_EVENT = struct.Struct("iIII")
_RULE_FILES = (b".gitignore", b".devsignore", b"pyvenv.cfg")
_READ_SIZE = 1 << 16
_MAX_READS = 64  # of one collection, so that a busy writer cannot hold it for ever


class InotifyWatcher(BaseWatcher):
    name = "inotify"

    def __init__(self, tree: Tree) -> None:
        super().__init__(tree)
        self._libc = ctypes.CDLL(None, use_errno=True)
        self._libc.inotify_add_watch.argtypes = (ctypes.c_int, ctypes.c_char_p, ctypes.c_uint32)
        self._descriptor = self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        if self._descriptor < 0:
            raise OSError(ctypes.get_errno(), "inotify is not available")
        self._watch_of: dict[bytes, int] = {}
        self._folders_of: defaultdict[int, set[bytes]] = defaultdict(set)  # several, under a bind mount
        self._unheard: set[bytes] = set()  # folders that cannot be watched, and so are listed by every scan
        self._shared_devices: dict[int, bool] = {}
        self._data_version: int | None = None
        self.most_watches = _system_limit() // 2  # the user's editor needs some too

    @property
    def hears_everything(self) -> bool:
        return not self._unheard

    def descriptor(self) -> int:
        return int(self._descriptor)

    def close(self) -> None:
        os.close(self._descriptor)

    def dirty(self) -> Dirty | None:
        self.collect()
        found = self._found()
        return found and Dirty(found.folders | self._unheard, found.trees)

    def recorded(self) -> None:
        if self._everything or any(path.endswith(_RULE_FILES) for path in self._paths):
            self._data_version = None  # folders may have left the view, and their watches must go too
        super().recorded()

    def collect(self) -> None:
        for _ in range(_MAX_READS):
            try:
                self._take(os.read(self._descriptor, _READ_SIZE))
            except BlockingIOError:
                break
        else:
            self._lose_track()
        self._follow_other_scans()

    def entering(self, folder: bytes) -> None:
        """Watched first and listed second, so that nothing falls in between."""
        if folder in self._watch_of:
            return
        path = self._tree.root + b"/" + folder if folder else self._tree.root
        # Only its parent hears that a folder was moved away, which would leave its watch under the wrong name.
        is_beneath_unheard = bool(folder) and os.path.dirname(folder) in self._unheard
        if is_beneath_unheard or len(self._watch_of) >= self.most_watches or self._is_on_shared_mount(path):
            self._unheard.add(folder)
        elif (watch := self._libc.inotify_add_watch(self._descriptor, path, _MASK)) >= 0:
            self._watch_of[folder] = watch
            self._folders_of[watch].add(folder)
            self._unheard.discard(folder)
        elif ctypes.get_errno() in (errno.ENOENT, errno.ENOTDIR):
            self._unheard.discard(folder)
        else:
            self._unheard.add(folder)

    def _take(self, events: bytes) -> None:
        offset = 0
        while offset < len(events):
            watch, mask, _, length = _EVENT.unpack_from(events, offset)
            offset += _EVENT.size + length
            name = events[offset - length : offset].rstrip(b"\0")
            if mask & (_OVERFLOW | _UNMOUNT):
                # A move may be among what was lost, so no watch can be trusted to be where it was.
                self._forget(list(self._watch_of))
                self._data_version = None
                self._lose_track()
            for folder in tuple(self._folders_of.get(watch, ())):
                if mask & _IGNORED:
                    self._forget([folder])
                    self._note(folder, tree=True)
                elif name and (folder or name != b".devs"):
                    self._entry_changed(os.path.join(folder, name), mask)

    def _entry_changed(self, path: bytes, mask: int) -> None:
        is_other_folder = bool(mask & _IS_FOLDER and mask & _COMES_OR_GOES)
        if is_other_folder and path in self._watch_of:
            beneath = path + b"/"
            moved = [] if mask & _DELETE else [folder for folder in self._watch_of if folder.startswith(beneath)]
            self._forget([path, *moved])
        self._note(path, tree=is_other_folder)

    def _forget(self, folders: list[bytes]) -> None:
        for folder in folders:
            watch = self._watch_of.pop(folder)
            self._folders_of[watch].discard(folder)
            if not self._folders_of[watch]:
                del self._folders_of[watch]
                self._libc.inotify_rm_watch(self._descriptor, watch)

    def _follow_other_scans(self) -> None:
        """Another process may have brought folders into view. They look unchanged, so no scan here would enter them."""
        version = self._tree.version()
        if version == self._data_version:
            return
        listed = self._tree.folders()
        self._data_version = version
        in_view = {b"", *listed}
        self._forget([folder for folder in self._watch_of if folder not in in_view])
        self._unheard &= in_view
        for folder in sorted(in_view - self._watch_of.keys() - self._unheard):
            if not folder.startswith(b"\0"):
                self.entering(folder)
                self._folders.add(folder)
                self._stir()

    def _is_on_shared_mount(self, path: bytes) -> bool:
        try:
            device = os.lstat(path).st_dev
        except OSError:
            return False
        if device not in self._shared_devices:
            self._shared_devices[device] = shared_file_system(os.fsdecode(path) + "/") is not None
        return self._shared_devices[device]


def _system_limit() -> int:
    try:
        with open("/proc/sys/fs/inotify/max_user_watches", "rb") as file:
            return int(file.read())
    except (OSError, ValueError):
        return 8192
