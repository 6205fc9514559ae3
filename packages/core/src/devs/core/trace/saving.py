"""Saving what one system call is about to destroy. Each path is saved once in a stretch, as it was at first."""

import os
import stat
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from devs.core.base import paths
from devs.core.base.locate import Location
from devs.core.base.settings import load_settings
from devs.core.files.listing import is_recordable
from devs.core.files.rebuildable import lies_in_rebuildable
from devs.core.platform import open_files
from devs.core.protect import disk, inventory
from devs.core.protect.copying import Budget, NotSavedError
from devs.core.protect.vault import Entry, Item, save_item
from devs.core.trace import journal
from devs.core.trace.scope import Scope, is_devs
from devs.core.trace.syscalls import Action

# A move destroys nothing, and a file that stays open would be copied for every step. Past this, neither is saved.
_MAX_COURTESY_BYTES = 64 << 20
_MAX_MOVED_PATHS = 10_000
_MAX_MOVES = 64  # in flight at once; a thread that has ended never shows that its move failed
_IN_FLIGHT_SECONDS = 0.02  # a call that was let through so lately may not have happened yet
_SIDECARS = (b"-wal", b"-shm", b"-journal")


class RefusedError(Exception):
    """The call must fail. The text says why, unless the program is likely to manage without."""


class _Move(NamedTuple):
    """A rename or link of something that could not be saved beforehand. It may yet fail."""

    thread: int
    source: bytes
    target: bytes
    status: os.stat_result


class Stretch:
    def __init__(self, folder: bytes, location: Location, scope: Scope) -> None:
        settings = load_settings(location.recorder_dir)
        self._location, self._scope = location, scope
        self._is_strict = settings.irreversible == "ask"
        self._space = settings.protect_size
        self._began = time.time_ns()
        self._journal = journal.Writer(folder)
        self._entry = Entry(folder, b"", scope.root)
        self._seen: dict[bytes, Item | None] = {}  # None for what did not exist
        # Where each of these trees was when the stretch began. Empty if it is new, or saved whole under another name.
        self._origins: dict[bytes, bytes] = {}
        self._moves: list[_Move] = []
        self._holders: set[bytes] = set()  # the folders above what was moved unsaved
        self._touched: set[bytes] = set()
        self._opened: set[bytes] = set()
        self._symlinks: dict[bytes, bytes] = {}  # those that were made or moved, and what each points to
        self._latest: tuple[float, int, Action, list[bytes]] | None = None
        self._uncopied: set[bytes] | None = None

    def before(self, thread: int, action: Action, named: list[bytes]) -> None:
        if self._moves:
            self._follow_moves(thread)
        if action == "symlink":
            self._note_symlink(thread, *named)
            action, named = "create", named[:1]
        scope, moves = self._scope, action in ("rename", "exchange")
        if guarded := [path for path in named if scope.is_guarded(path, moves=moves)]:
            # `mkdir -p` of what is there changes nothing.
            if is_devs(thread) or (action == "create" and os.path.lexists(guarded[0])):
                return
            if action == "write" and os.path.basename(guarded[0]).startswith(b"state.sqlite"):
                raise RefusedError  # SQLite asks to write first, and then opens it for reading
            raise RefusedError(f"{os.fsdecode(guarded[0])} belongs to the recorder, which only devs may write")
        self._latest = time.monotonic(), thread, action, named
        self._save_for(thread, action, named)
        for path in filter(None, named):
            if (inner := scope.inside(path)) is not None:
                self.touch(inner + b"/" if moves else inner)

    def _save_for(self, thread: int, action: Action, named: list[bytes]) -> None:
        if action in ("rename", "exchange"):
            self._before_move(thread, *named, is_exchange=action == "exchange")
        elif action == "link":  # a write through the new name would reach the old one's content
            try:
                self._save(thread, named[0], may_link=False)
            except NotSavedError:
                self._moves.append(_Move(thread, named[0], named[1], os.lstat(named[0])))
            self._note_if_new(named[1])
        elif action == "create":
            self._note_if_new(named[0])
        else:
            self._save_or_refuse(thread, named[0], may_link=action == "delete")
            if action == "write":
                self._opened.add(named[0])
            if action != "delete" and named[0] in self._symlinks:
                self._save_pointee(thread, named[0])

    def touch(self, path: bytes) -> None:
        if path not in self._touched:
            self._touched.add(path)
            self._journal.touch(path)

    def take_over(self, earlier: "Stretch") -> None:
        """A file that is still open can be written with no further call, and so can one whose call is on its way."""
        earlier._journal.close()
        earlier._follow_moves(0)
        for path, pids in open_files.writers(earlier._opened).items():
            with suppress(OSError, RefusedError):
                is_small = os.path.getsize(path) <= _MAX_COURTESY_BYTES
                if (inner := self._scope.inside(path)) is not None:
                    self.touch(inner)  # what it has written since the cut is no person's
                if is_small or inner is not None:
                    self.before(min(pids), "write", [path])
        self._latest = None
        if earlier._latest and time.monotonic() - earlier._latest[0] < _IN_FLIGHT_SECONDS:
            with suppress(RefusedError):
                self.before(*earlier._latest[1:])

    def _note_symlink(self, thread: int, place: bytes, pointee: bytes) -> None:
        """Another thread's open, read just before the symlink is there, can still happen just after."""
        self._symlinks[place] = pointee
        if place in self._opened:
            self._save_pointee(thread, place)

    def _save_pointee(self, thread: int, place: bytes) -> None:
        with suppress(NotSavedError):
            self._save(thread, os.path.realpath(self._symlinks[place]), may_link=False)

    def _before_move(self, thread: int, source: bytes, target: bytes, *, is_exchange: bool) -> None:
        status = _status(target)
        is_folder = status is not None and stat.S_ISDIR(status.st_mode)
        if not source or source == target or (is_folder and not is_exchange and os.listdir(target)):
            return  # it will fail, or do nothing
        if os.path.islink(source):
            self._note_symlink(thread, target, os.path.join(os.path.dirname(target), os.readlink(source)))
        if not is_exchange:
            self._save_or_refuse(thread, target, may_link=True)
        ways = [(source, target), (target, source)] if is_exchange else [(source, target)]
        if not all(self._save_tree(thread, path) for path, _ in ways):
            self._moves += [_Move(thread, *way, status) for way in ways if (status := self._at_stake(way[0]))]
            return
        if self._seen.get(source) and not self._seen.get(target) and self._scope.inside(target) is None:
            self._keep(target, Item(target[1:]))
        self._origins[source] = self._origins[target] = b""

    def _at_stake(self, path: bytes) -> os.stat_result | None:
        """Its status, unless there is certainly nothing to save in it."""
        status, origin = _status(path), self._origin(path)
        if status is None or path in self._holders or (origin and self._needs_saving(origin, status)):
            return status
        # In the workspace, a folder may hold data that has no copy.
        inner = self._scope.inside(origin) if stat.S_ISDIR(status.st_mode) else None
        return status if inner and _under(self._uncopied or (), inner) else None

    def _follow_moves(self, calling: int) -> None:
        """What was moved unsaved is saved if it is destroyed under its new name, and comes back under its old one."""
        done = [move for move in self._moves if (now := _status(move.target)) and os.path.samestat(now, move.status)]
        self._moves = [move for move in self._moves if move not in done and move.thread != calling][-_MAX_MOVES:]
        origins = {move.target: self._origin(move.source) for move in done}
        _carry(self._seen, done)
        _carry(self._origins, done)
        self._origins |= origins
        for move in done:
            self._holders.update(b"/" + folder for folder in paths.ancestors(move.target[1:]))
            self._holders.update([move.target + one[len(move.source) :] for one in _under(self._holders, move.source)])
            self._scope.note_filled(move.target)

    def _save_tree(self, thread: int, root: bytes) -> bool:
        """By copies, since the files live on."""
        if root in self._holders:
            return False
        if not (origin := self._origin(root)):
            return True
        found, size = [], 0
        if (status := _status(root)) is None or not self._needs_saving(origin, status):
            return False
        try:
            for inner, status in disk.walk(root):
                found.append(root + b"/" + inner if inner else root)
                size += status.st_size if status and stat.S_ISREG(status.st_mode) else 0
                if size > min(self._space, _MAX_COURTESY_BYTES) or len(found) > _MAX_MOVED_PATHS:
                    return False
            for path in found:
                self._save(thread, path, may_link=False)
        except (NotSavedError, PermissionError):
            return False
        return True

    def _save_or_refuse(self, thread: int, path: bytes, *, may_link: bool) -> None:
        try:
            self._save(thread, path, may_link=may_link)
        except NotSavedError as error:
            with suppress(OSError):
                self._journal.line("stopped" if self._is_strict else "unsaved", paths.escape(path), error.message)
            if self._is_strict:
                raise RefusedError(f"{os.fsdecode(path)} cannot be saved first: {error.message}") from error
            if status := _status(path):
                item = Item(
                    self._origin(path)[1:], status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns
                )
                self._keep(path, item)

    def _save(self, thread: int, path: bytes, *, may_link: bool) -> None:
        earlier = self._seen.get(path)
        is_linked = earlier is not None and bool(earlier.links) and not may_link
        origin = b"/" + earlier.path if earlier else self._origin(path)
        if not origin or (not is_linked and path in self._seen):
            return
        status = _status(path)
        if earlier:  # its deletion failed, and now the link would share a write
            if status is None or not os.path.samestat(status, os.stat(self._entry.file(earlier.content or ""))):
                return
        elif status is None:
            self._note_if_new(path)
            return
        elif not self._needs_saving(origin, status) or is_devs(thread):
            return
        size = status.st_size if stat.S_ISREG(status.st_mode) else 0
        # A link takes no new space, but keeps the old from being freed. Counting it is what stops a runaway command.
        if size > self._space and not (may_link and self._scope.inside(origin)):
            raise NotSavedError("the step has used up protect_size (`devs config` can raise it, or set irreversible)")
        try:
            item = save_item(self._entry, path[1:], status, may_link and status.st_nlink == 1, Budget())
            self._keep(path, item._replace(path=origin[1:]))
        except OSError as error:
            raise NotSavedError(f"it could not be copied: {error.strerror}") from error
        self._space = max(self._space - size, 0)

    def _needs_saving(self, path: bytes, status: os.stat_result) -> bool:
        if not is_recordable(status.st_mode):
            return False
        if (inner := self._scope.inside(path)) is None:
            return path != self._scope.root and not self._scope.is_passed_over(path, stat.S_ISDIR(status.st_mode))
        if self._uncopied is None:
            self._uncopied = set(inventory.uncopied(self._location, b""))
        return not self._uncopied.isdisjoint((inner, *paths.ancestors(inner))) or self._is_unscanned(inner, status)

    def _is_unscanned(self, inner: bytes, status: os.stat_result) -> bool:
        """Whether a person has changed a file in the workspace since the stretch began, so that no scan may hold it."""
        if status.st_ctime_ns <= self._began or stat.S_ISDIR(status.st_mode) or b".git" in inner.split(b"/"):
            return False
        return not journal.is_among(inner, self._touched) and not lies_in_rebuildable(self._scope.root, inner, False)

    def _note_if_new(self, path: bytes) -> None:
        if path in self._seen or not (path.endswith(_SIDECARS) or self._origin(path)) or os.path.lexists(path):
            return
        self._seen[path] = None
        self._origins[path] = b""
        self._scope.note_new(path)
        # A log that stayed beside its restored database would be played into it.
        if path.endswith(_SIDECARS) and self._seen.get(path.rpartition(b"-")[0]):
            self._keep(path, Item(path[1:]))

    def _origin(self, path: bytes) -> bytes:
        """Where it was when the stretch began. Empty if there is nothing to save."""
        tree = path
        while tree and tree not in self._origins:
            tree = tree.rpartition(b"/")[0]
        return self._origins[tree] and self._origins[tree] + path[len(tree) :] if tree else path

    def _keep(self, path: bytes, item: Item) -> None:
        self._entry.items.append(item)
        self._journal.line("item", paths.escape(item.path), *item[1:])
        self._seen[path] = item


def _carry(by_path: dict[bytes, Any], moves: list[_Move]) -> None:
    """What is known of each source's tree now holds for its target's."""
    carried = {
        move.target + path[len(move.source) :]: by_path[path] for move in moves for path in _under(by_path, move.source)
    }
    for move in moves:
        for path in _under(by_path, move.target):
            del by_path[path]
    by_path |= carried


def _under(known: Iterable[bytes], tree: bytes) -> list[bytes]:
    prefix = tree + b"/"
    return [path for path in known if path == tree or path.startswith(prefix)]


def _status(path: bytes) -> os.stat_result | None:
    try:
        return os.lstat(path)
    except OSError:
        return None
