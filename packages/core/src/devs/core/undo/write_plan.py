"""Planning a write to the user's files: what can be done, what must be left, and what stands in the way."""

import os
import shlex
import stat
from collections import defaultdict
from collections.abc import Iterable, Mapping
from hashlib import sha256

from devs.core.agents.settings_files import HOOK_SETTINGS
from devs.core.base import paths
from devs.core.diff.merge import merge_bytes
from devs.core.files import listing, reader, sqlite_files
from devs.core.files.ignore import FINDER_FILE, is_workspace
from devs.core.files.writeback import TEMPORARY_NAME, Write
from devs.core.history import states
from devs.core.history.lookup import PathFilter
from devs.core.platform import folding
from devs.core.protect.resource import Action
from devs.core.store import contents
from devs.core.store.events.writes import WriteFacts
from devs.core.store.rows import Version, is_known
from devs.core.store.store import Store

_WHY_NOT_HELD = {
    "too_large": "it is over the size limit, so the recorder does not hold its present content",
    "pending": "it is still changing, so the recorder does not hold its present content",
    "unreadable": "it cannot be read, so the recorder does not hold its present content",
}


class WritePlan:
    """Filled in by an operation right after a full scan, under the workspace lock.

    `for_agent` keeps it off private files and hook settings, even those that are named or missing.
    """

    def __init__(self, store: Store, paths: PathFilter | None = None, *, for_agent: bool = False) -> None:
        self.store = store
        self.paths = paths or PathFilter(store)
        self.for_agent = for_agent
        self.summary = ""
        self.facts: WriteFacts = {}  # for the step's first event
        self.writes: dict[bytes, Write] = {}
        self.conflicts: dict[bytes, str] = {}
        self.clashes: dict[bytes, str] = {}  # the conflicts that only a disk that folds names has
        self.omitted: dict[bytes, str] = {}
        self.postponed: set[bytes] = set()  # omitted, but another command could still take them back
        self.notes: list[str] = []
        self.merged: set[bytes] = set()
        self.uncertain: set[bytes] = set()
        self.new_contents: dict[bytes, bytes] = {}
        self.reverses: dict[int, set[bytes]] = defaultdict(set)  # by step, the paths being taken back
        self.in_part: set[int] = set()  # those of `reverses` that have other changes too
        self.reverses_lines: dict[int, set[bytes]] = defaultdict(set)  # by step, the paths that lose single lines
        self.lines: list[str] = []  # those lines, as PATH:START-END
        self.git = False  # also reverse the side effects that are reversed on request only
        self.actions: list[Action] = []  # for the resources to apply, once the files are written
        self.effects_left: set[bytes] = set()  # the keys of side effects that are omitted, in whole or in part
        self.always_record = False  # even if no file changes
        self._is_workspace: dict[bytes, bool] = {}

    def current(self, path: bytes) -> Version | None:
        """What is on disk. Its hash is None if the recorder does not hold it."""
        store = self.store
        row = store.row(
            "SELECT sha256, mode, size FROM current_files WHERE workspace_id = ? AND folder = ? AND path = ?",
            store.workspace_id,
            paths.parent(path),
            path,
        )
        if row:
            return Version._make(row)
        status = self._lstat(path)
        if status is None or folding.other_spelling(store.root, path):
            return None
        return (
            Version(b"", status.st_mode, 0)
            if stat.S_ISDIR(status.st_mode)
            else Version(None, status.st_mode, status.st_size)
        )

    def set(self, path: bytes, target: Version | None) -> None:
        """Make `path` hold `target`, unless that would cost something that the recorder does not hold."""
        current = self.current(path)
        if current == target and is_known(target):
            return
        if _is_finders(path) and not (is_known(current) and is_known(target)):
            return
        place = self.store.root + b"/" + path
        if sqlite_files.is_sidecar(place):  # an earlier release recorded them
            self.notes.append(f"{paths.escape(path)} is part of a database, and is never restored by itself.")
        elif sqlite_files.has_journal(place):
            self.postpone(path, "it is a database with rows in its journal; stop its server, or open and close it")
        elif inner := self._workspace_around(path, current):
            self.postpone(path, f"{paths.escape(inner)} is now another workspace, which is never written from here")
        elif not is_known(target):
            self.omitted[path] = "its earlier content was not captured"
        elif current and current.sha256 is None:
            if not self.disk_holds(path, current, target):
                self.omitted[path] = self._why_not_held(path, current, target)
        elif self.for_agent and (path in HOOK_SETTINGS or self._is_private(path)):
            self.postpone(path, "it is private or holds hook settings; a person can run the same command")
        elif path in HOOK_SETTINGS and current and path not in self.paths.paths:
            self.omitted[path] = "it holds an agent's hook settings, which are changed only when named"
        else:
            self.writes[path] = Write(path, current, target)

    def postpone(self, path: bytes, reason: str) -> None:
        self.omitted[path] = reason
        self.postponed.add(path)

    def combine(
        self,
        path: bytes,
        base: Version | None,
        ours: Version | None,
        theirs: Version | None,
        *,
        on_conflict: str | None = None,
        labels: tuple[str, str] = ("yours", "theirs"),
        may_touch: bool = False,
    ) -> Version | None:
        """`ours`, with the change from `base` to `theirs` applied. `on_conflict` is markers, ours or theirs."""
        if ours == base or not is_known(theirs):
            return theirs
        if theirs in (base, ours) or _is_finders(path):
            return ours
        if ours and not is_known(ours):
            return theirs  # `set` leaves it alone, and says why
        if ours and ours.is_folder and all(side is None or side.is_folder for side in (base, theirs)):
            return ours if theirs else None  # a folder goes only if it ends up empty
        if ours is None and all(side is None or side.is_folder for side in (base, theirs)):
            return None
        if not (
            ours and theirs and ours.is_file and theirs.is_file and (base is None or (base.is_file and base.sha256))
        ):
            self._conflict(path, "was deleted" if ours is None else "was changed", on_conflict)
            return theirs if on_conflict == "theirs" else ours

        mode = theirs.mode if base and ours.mode == base.mode else ours.mode
        if base and base.sha256 in (ours.sha256, theirs.sha256):
            return (theirs if ours.sha256 == base.sha256 else ours)._replace(mode=mode)
        result = merge_bytes(
            *(self.read(side) for side in (base, ours, theirs)),
            labels=labels,
            may_touch=may_touch,
            prefer="ours" if on_conflict == "ours" else "theirs" if on_conflict == "theirs" else None,
        )
        if result.conflicts and on_conflict == "markers" and not result.binary:
            self.omitted[path] = "it now holds conflict markers"
        elif result.conflicts:
            self._conflict(path, "was changed" if result.binary else _lines(result.conflicts), on_conflict)
        digest = sha256(result.data).digest()
        self.new_contents[digest] = result.data
        self.merged.add(path)
        return Version(digest, mode, len(result.data))

    def check_folders(self) -> None:
        """Keep the folders that other things still live in, and find what blocks a path."""
        leaving = {path: write.old for path, write in self.writes.items() if write.old and not write.new}
        for path in sorted(self.writes, reverse=True):  # children first
            _, old, new = self.writes[path]
            if old and old.is_folder and not (new and new.is_folder) and not self._will_be_empty(path):
                del self.writes[path]
                if new:
                    self.conflicts[path] = "is now a folder that holds other files"
        for folder in sorted({f for w in self.writes.values() if w.new for f in paths.ancestors(w.path)}):
            there = self.writes[folder].new if folder in self.writes else self.current(folder)
            if there and not there.is_folder:
                self.conflicts[folder] = "is no longer a folder"
            elif there is None and folder in self.writes:
                del self.writes[folder]
        if folding.folds_names(self.store.root):
            self._check_spellings(leaving)

    def _check_spellings(self, leaving: Mapping[bytes, Version]) -> None:
        """Find the new names that the disk would take for another, which stays."""
        made = {path: write.new for path, write in self.writes.items() if write.new and not write.old}
        first_spelling: dict[bytes, bytes] = {}
        for path in sorted({*made, *(folder for new in made for folder in paths.ancestors(new))}):
            other = folding.other_spelling(self.store.root, path)
            if other in leaving and other not in self.writes:  # a folder that is not empty can only be renamed
                other = None if path in made and made[path].is_folder else other
            elif other in leaving or (other and not self._lstat(other)):
                other = None
            other = other or first_spelling.setdefault(folding.fold(path), path)
            if other != path:
                self.conflicts[path] = self.clashes[path] = f"is the same name as {paths.escape(other)} on this disk"

    def _conflict(self, path: bytes, what: str, on_conflict: str | None) -> None:
        if on_conflict is None:
            self.conflicts[path] = what
        elif on_conflict == "markers":
            self.postpone(path, f"it {what} since, and cannot hold conflict markers")

    def read(self, version: Version | None) -> bytes:
        if version is None or not version.sha256:
            return b""
        known = self.new_contents.get(version.sha256)
        return contents.read(self.store, version.sha256) if known is None else known

    def _workspace_around(self, path: bytes, current: Version | None) -> bytes | None:
        for folder in [path, *paths.ancestors(path)] if current and current.is_folder else paths.ancestors(path):
            if folder not in self._is_workspace:
                status = self._lstat(folder)
                is_folder = status is not None and stat.S_ISDIR(status.st_mode)
                self._is_workspace[folder] = is_folder and is_workspace(self.store.root + b"/" + folder)
            if self._is_workspace[folder]:
                return folder
        return None

    def _will_be_empty(self, folder: bytes) -> bool:
        try:
            inside = os.listdir(self.store.root + b"/" + folder)
        except OSError:
            return False
        kept = (name for name in inside if name not in (TEMPORARY_NAME, FINDER_FILE))
        planned = (self.writes.get(paths.join(folder, name)) for name in kept)
        return all(write and write.new is None for write in planned)

    def _lstat(self, path: bytes) -> os.stat_result | None:
        """Nothing lies under a link, as far as the workspace goes."""
        absolute = self.store.root + b"/" + path
        try:
            status = listing.stat_or_none(absolute)
        except OSError:
            return None
        return status if status and os.path.realpath(os.path.dirname(absolute)) == os.path.dirname(absolute) else None

    def disk_holds(self, path: bytes, current: Version, target: Version | None) -> bool:
        """For a file that the recorder does not hold, whether it is `target` all the same."""
        if target is None or (target.mode, target.size) != (current.mode, current.size):
            return False
        try:
            source = reader.pieces(self.store.root + b"/" + path, current.mode, current.size)
            return reader.digest_of(source)[0] == target.sha256
        except OSError:
            return False

    def _why_not_held(self, path: bytes, current: Version, target: Version | None) -> str:
        last = states.last_change(self.store, self.store.workspace_id, path)
        if last and last.reason == "unreadable" and target and target.mode != current.mode:
            command = f"chmod {stat.S_IMODE(target.mode):o} {shlex.quote('./' + paths.escape(path))}"
            return f"{_WHY_NOT_HELD['unreadable']}; to give it its old mode: {command}"
        ignored = "it is ignored now, so the recorder does not hold its present content"
        return _WHY_NOT_HELD.get(last.reason or "", ignored) if last else ignored

    def _is_private(self, path: bytes) -> bool:
        last = states.last_change(self.store, self.store.workspace_id, path)
        return bool(last and last.private)


def _is_finders(path: bytes) -> bool:
    """The Finder rewrites these by itself, so they never stand in the way, even where git tracks one."""
    return os.path.basename(path) == FINDER_FILE


def _lines(ranges: Iterable[tuple[int, int]]) -> str:
    spans = [str(first) if first == last else f"{first}-{last}" for first, last in ranges]
    if len(spans) == 1 and "-" not in spans[0]:
        return f"line {spans[0]} was changed"
    return f"lines {', '.join(spans[:5])}{' and more' if len(spans) > 5 else ''} were changed"
