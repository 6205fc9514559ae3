"""Setting a workspace beside its parent: for each path that differs, what each has and what they both had."""

import os
from functools import cached_property
from typing import NamedTuple

from devs.core.agents.settings_files import HOOK_SETTINGS
from devs.core.base.errors import DevsError, NotFoundError
from devs.core.base.paths import ancestors, escape
from devs.core.files.ignore import Rules
from devs.core.git.runner import Git
from devs.core.history import states
from devs.core.platform import folding
from devs.core.store import log
from devs.core.store.rows import Version, is_known
from devs.core.store.store import Store
from devs.core.workspaces import bases, registry
from devs.core.workspaces.commit_files import FOLDER, read_commit
from devs.core.workspaces.registry import WorkspaceRow

_ONLY_ON_ONE_SIDE = (
    "SELECT a.path, a.sha256, a.mode, a.size, a.private FROM current_files a WHERE a.workspace_id = ? AND NOT EXISTS"
    " (SELECT 1 FROM current_files b WHERE b.workspace_id = ? AND b.folder = a.folder AND b.path = a.path"
    " AND b.sha256 IS a.sha256 AND b.mode = a.mode)"
)


class Difference(NamedTuple):
    path: bytes
    base: Version | None
    ours: Version | None
    theirs: Version | None


class _Side(NamedTuple):
    row: WorkspaceRow
    is_present: bool
    files: dict[bytes, Version]  # those that the other side does not have as they are
    private: set[bytes]


def counterpart(store: Store, name: str) -> WorkspaceRow:
    """The workspace called `name`, with its unsaved work recorded, if this one can merge with it."""
    here, other = registry.by_id(store, store.workspace_id), registry.by_name(store, name)
    if other.id == here.id:
        raise DevsError(f"{name!r} is this workspace", "name another: devs workspace list")
    if other.parent_id != here.id and here.parent_id != other.id:
        parent = registry.by_id(store, other.parent_id or here.parent_id or here.id)
        raise DevsError(
            f"neither of {here.name!r} and {name!r} was made from the other, so they have no base",
            f"merge through {parent.quoted}; `devs workspace list` shows each one's parent",
        )
    if registry.is_present(store, other):
        registry.record_unsaved_work(store, other)
    elif not other.removed_at and other.stamp is None:
        raise NotFoundError(
            f"workspace {name!r} is not at {other.root}, or belongs there to another copy of this project",
            "if it was moved, run `devs status` where it is now; if it is gone, run"
            f" `devs workspace remove {other.quoted}` and then merge what was last recorded",
        )
    return other


class Comparison:
    """Of the files as last recorded."""

    def __init__(self, store: Store, other_id: int) -> None:
        self._store = store
        self.notes: list[str] = []
        self.base_contents: dict[bytes, bytes] = {}  # by hash, those that came from git
        with store.reading():
            self.event_id = log.last_event_id(store)
            self._ours, self._theirs = (
                self._side(store.workspace_id, other_id),
                self._side(other_id, store.workspace_id),
            )
            self._merges = list(bases.standing_merges(store, store.workspace_id, other_id))
        self.here, self.other = self._ours.row, self._theirs.row
        self._child = self.other if self.other.parent_id == self.here.id else self.here
        if self.other.first_event_id is None:
            raise NotFoundError(f"no files have been recorded in {self.other.name!r}", "devs workspace list")
        if not self._theirs.is_present:
            self.notes.append(f"{self.other.name} is no longer on disk; these are its files as last recorded.")
        self.git_base = self._find_git_base() if self._child.base_event_id is None else None
        # Once git has merged or rebased between the two, its base is the later one.
        self._merges = [merge for merge in self._merges if merge.git_base == self.git_base]
        self.base_step_id = self._merges[0].step_id if self._merges else self._child.base_step_id
        self.differences = self._compare()

    def other_has_moved_on(self) -> bool:
        """Whether the other side has changed since the base, if only in the very ways that this one has."""
        base = self._merges[0].source_event if self._merges else self._child.base_event_id
        later = "SELECT 1 FROM change_log WHERE event_id > max(?, ?) AND +workspace_id = ? LIMIT 1"
        return base is None or bool(self._store.value(later, base, self.other.first_event_id, self.other.id))

    def _side(self, workspace_id: int, other_id: int) -> _Side:
        row, rows = (
            registry.by_id(self._store, workspace_id),
            self._store.rows(_ONLY_ON_ONE_SIDE, workspace_id, other_id),
        )
        files = {found[0]: Version(*found[1:4]) for found in rows}
        return _Side(row, registry.is_present(self._store, row), files, {found[0] for found in rows if found[4]})

    def _find_git_base(self) -> str | None:
        """Where the two branches parted: at first, the commit that the worktree was checked out from."""
        git, heads = Git(self._store.location.project), (self.here.git_commit, self.other.git_commit)
        if heads[0] and heads[1] and (common := git.ask("merge-base", heads[0], heads[1])):
            return common
        start = self._child.base_commit
        if start and not git.commit(start):
            raise NotFoundError(
                f"git no longer has commit {start[:12]}, from which {self._child.name!r} began",
                f"take files one by one: devs restore {registry.last_step_id(self._store, self.other.id)} PATH",
            )
        return start

    def _compare(self) -> list[Difference]:
        ours, theirs = self._ours.files, self._theirs.files
        unseen = self._not_checked_out()
        paths = [path for path in sorted({*ours, *theirs}) if path not in unseen and self._is_in_view(path)]
        found, held_back = [], []
        for difference in self._with_bases(paths):
            path = difference.path
            if path not in HOOK_SETTINGS and not self._is_private(path):
                found.append(difference)
            elif path in theirs and theirs[path] != difference.base and (path not in HOOK_SETTINGS or difference.base):
                held_back.append(escape(path))
        if held_back:
            more = f" and {len(held_back) - 10} more" if len(held_back) > 10 else ""
            self.notes.append(f"Private files and hook settings are not merged: {', '.join(held_back[:10])}{more}.")
        return found

    def _is_private(self, path: bytes) -> bool:
        """On either side. A created workspace has no git, so it cannot know that git tracks what looks private."""
        is_marked = path in self._ours.private or path in self._theirs.private
        return is_marked and not any(rules.made_public(path) for rules in self._rules)

    @cached_property
    def _rules(self) -> list[Rules]:
        roots = {self._store.location.project, *(s.row.root for s in (self._ours, self._theirs) if s.is_present)}
        return [Rules(os.fsencode(root)) for root in roots]

    def _not_checked_out(self) -> set[bytes]:
        """What a sparse checkout leaves out. Of one that is gone, that may be all that was never seen there."""
        if not self.git_base:
            return set()
        sides = [side for side in (self._ours, self._theirs) if side.is_present]
        files = {path for side in sides for path in Git(side.row.root).sparse_paths()}
        if not self._theirs.is_present:
            git = Git(self._store.location.project)
            committed = git.tree(git.commit(self.other.git_commit)).keys() & self._ours.files.keys()
            files |= {path for path in committed if not states.last_change(self._store, self.other.id, path)}
        return files | {folder for path in files for folder in ancestors(path)}

    def _is_in_view(self, path: bytes) -> bool:
        """A path that their side does not record, but may well have, is not one that they deleted."""
        theirs = self._theirs
        if path in theirs.files:
            return True
        last = states.last_change(self._store, theirs.row.id, path, self.event_id)
        if last is not None:
            return last.new is None
        absolute = os.path.join(os.fsencode(theirs.row.root), path)
        folder = os.path.dirname(absolute)
        is_there = theirs.is_present and os.path.lexists(absolute) and os.path.realpath(folder) == folder
        return not is_there or folding.other_spelling(os.fsencode(theirs.row.root), path) is not None

    def _with_bases(self, paths: list[bytes]) -> list[Difference]:
        ours, theirs, child = self._ours.files, self._theirs.files, self._child
        found: dict[bytes, Version | None] = {}
        for path in paths:
            if merge := next((merge for merge in self._merges if path not in merge.left), None):
                found[path] = self._recorded(path, merge.source_workspace, merge.source_event)
            elif child.parent_id and child.base_event_id:
                found[path] = self._recorded(path, child.parent_id, child.base_event_id)
        if self.git_base and (rest := [path for path in paths if path not in found]):
            git = Git(self._store.location.project)
            versions, self.base_contents = read_commit(git, self.git_base, rest, ours.keys() & theirs.keys())
            for path, version in versions.items():
                found[path] = _with_permissions(version, ours.get(path), theirs.get(path))
        return [Difference(path, found.get(path), ours.get(path), theirs.get(path)) for path in paths]

    def _recorded(self, path: bytes, workspace_id: int, event_id: int) -> Version | None:
        last = states.last_change(self._store, workspace_id, path, event_id)
        if last is None:
            return None
        # What was private or not captured was never handed over, so a side without it has not deleted it.
        was_withheld = last.private or not is_known(last.new)
        return None if was_withheld and not (path in self._ours.files and path in self._theirs.files) else last.new


def _with_permissions(base: Version, ours: Version | None, theirs: Version | None) -> Version:
    """Git keeps only whether a file can be run. Where a side agrees on that, take its other bits as unchanged."""
    for side in (theirs, ours):
        if side and base == FOLDER and side.is_folder:
            return side
        if side and side.is_file and base.is_file and not (side.mode ^ base.mode) & 0o100:
            return base._replace(mode=side.mode)
    return base
