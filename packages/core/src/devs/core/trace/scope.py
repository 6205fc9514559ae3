"""Which paths trace mode guards, saves or passes over, and which processes are devs's own."""

import os
import re
import tempfile

from devs.core.agents import LAUNCHABLE
from devs.core.base import paths
from devs.core.base.locate import Location
from devs.core.files.rebuildable import is_rebuildable
from devs.core.git.dirs import read_quietly
from devs.core.platform import userdirs

_SYSTEM = (b"/proc", b"/sys", b"/var/cache")
# Its script, or Python with one of its modules.
_DEVS = re.compile(rb"(?:[^\0]*python[^\0/]*\0(?:-\w+\0)*)(?:(?:[^\0]*/)?devs\0|(?:from )?devs\.(?:cli|core|memory)\b)")


class Scope:
    def __init__(self, location: Location) -> None:
        self.root = os.fsencode(location.root)
        self._guarded = {_real(one) for one in (location.devs_dir, location.recorder_dir, userdirs.state_dir())}
        self._guarded_prefixes = tuple(one + b"/" for one in self._guarded)
        self._temporary = {_real(one) for one in (tempfile.gettempdir(), "/tmp", "/var/tmp")}
        self._always_passed = dict.fromkeys((*_SYSTEM, _real(os.path.dirname(userdirs.cache_dir()))), True)
        self._always_passed[b""] = False
        self._passed_folders = dict(self._always_passed)
        self._scratch: set[bytes] = set()
        own = [spec.layout(location.root, "user").folder for spec in LAUNCHABLE.values()]
        own += [os.path.expanduser(path) for spec in LAUNCHABLE.values() for path in spec.other_state]
        self._own = {_real(path) for path in own}  # the agents' state
        self._own_prefixes = tuple(path[:-1] for path in self._own if path.endswith(b"*"))

    def is_guarded(self, path: bytes, *, moves: bool) -> bool:
        """Whether it is the recorder or the vault, or a folder that would take one of them along."""
        if (path + b"/").startswith(self._guarded_prefixes):
            return True
        return moves and any(paths.is_under(one, path) for one in self._guarded)

    def inside(self, path: bytes) -> bytes | None:
        """Relative to the workspace, if it lies there."""
        return path[len(self.root) + 1 :] if path.startswith(self.root + b"/") else None

    def note_new(self, path: bytes) -> None:
        """What the run itself puts straight into a temporary folder is scratch, with all that comes to be in it."""
        if os.path.dirname(path) in self._temporary:
            self._scratch.add(path)

    def note_filled(self, path: bytes) -> None:
        """Scratch into which something was moved unsaved is scratch no more."""
        for tree in (path, *(b"/" + folder for folder in paths.ancestors(path[1:]))):
            if os.path.dirname(tree) in self._temporary:
                self._scratch.discard(tree)
        self._passed_folders = dict(self._always_passed)

    def is_passed_over(self, path: bytes, is_dir: bool) -> bool:
        if is_dir:
            return self._is_passed_folder(path)
        return self._is_passed_folder(path.rpartition(b"/")[0]) or self._is_own(path)

    def _is_passed_folder(self, folder: bytes) -> bool:
        if folder not in self._passed_folders:
            self._passed_folders[folder] = self.is_passed_over(folder, False) or is_rebuildable(b"", folder[1:], True)
        return self._passed_folders[folder]

    def _is_own(self, path: bytes) -> bool:
        return path in self._own or path in self._scratch or path.startswith(self._own_prefixes)


def is_devs(thread: int) -> bool:
    """Whether it belongs to devs, or to a git that devs started. This stops mistakes, and is no security boundary."""
    while (command := read_quietly(b"/proc/%d/cmdline" % thread)) and not _DEVS.match(command):
        if os.path.basename(command.partition(b"\0")[0]) != b"git":
            return False
        thread = status_number(thread, b"PPid")
    return bool(command)


def status_number(thread: int, field: bytes) -> int:
    found = re.search(rb"^%s:\s*(\d+)" % field, read_quietly(b"/proc/%d/status" % thread), re.MULTILINE)
    return int(found[1]) if found else 0


def _real(path: str) -> bytes:
    return os.fsencode(os.path.realpath(path))
