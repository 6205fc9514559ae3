"""Keeping a git tree in step with the record, as commands for `git fast-import`."""

import hashlib
import os
import re
from collections.abc import Container, Iterator
from contextlib import suppress

from devs.core.base import paths
from devs.core.base.errors import DamagedError
from devs.core.files.ignore import Rules
from devs.core.git.runner import LINK, SUBMODULE, Git
from devs.core.history import states
from devs.core.history.models import Omission
from devs.core.store import contents
from devs.core.store.rows import Change, is_known
from devs.core.store.store import Store
from devs.core.workspaces import registry
from devs.core.workspaces.export.filters import ATTRIBUTES, Filters
from devs.core.workspaces.registry import WorkspaceRow

# What `git fsck` refuses, since some file system would take it for .git. HFS+ passes over the invisible characters.
_INVISIBLE = re.compile(rb"\xe2\x80[\x8c-\x8f\xaa-\xae]|\xe2\x81[\xaa-\xaf]|\xef\xbb\xbf")
_LIKE_GIT = re.compile(rb"(?i)(^|[/\\])(\.git|git~1)[. ]*($|[/\\:])")
_LIKE_GITMODULES = re.compile(rb"(?i)(^|[/\\])(\.gitmodules|gitmod~[1-4]|gi7eba~[1-9])[. ]*($|[/\\:])")
_LIKE_GITATTRIBUTES_FOLDER = re.compile(rb"(?i)(^|/)(\.gitattributes|gitatt~[1-4]|gi7d29~[1-9])[. ]*(:[^/]*)?/")


class ExportedTree:
    """Starts as the tree of `commit`. A path that the recorder cannot speak for keeps whatever git had there."""

    def __init__(self, store: Store, git: Git, workspace: WorkspaceRow, commit: str | None, event_id: int) -> None:
        self._store = store
        self._workspace = workspace
        self._entries = git.tree(commit)
        self._submodules = {path for path, (mode, _) in self._entries.items() if mode == SUBMODULE}
        self._algorithm = git.ask("rev-parse", "--show-object-format") or "sha1"
        root = workspace.root if registry.is_present(store, workspace) else git.root
        self._checkout = root if workspace.stamp is not None else git.root
        self._rules = Rules(os.fsencode(root))
        self._git_rules = Rules(os.fsencode(root), gitignore_only=True, checkout=os.fsencode(self._checkout))
        self._tracked = self._git_rules.tracked
        self._filters = Filters(git)
        for path, (mode, blob) in self._entries.items() if self._filters else ():
            if os.path.basename(path) == ATTRIBUTES and mode != SUBMODULE:
                self._filters.add_attributes(path, git.run("cat-file", "blob", blob))
        self._event_id = event_id  # 0 before the first commit
        self._pending: dict[bytes, Change] = {}  # whose contents are missing, until a later change replaces them
        self._updates: dict[bytes, tuple[int, str] | None] = {}
        self.omitted: dict[bytes, str] = {}
        self.missing: Omission | None = None  # why the last `advance` could not be finished

    def advance(self, event_id: int) -> Iterator[bytes]:
        """Take in the changes up to an event, and give the blobs that are new. Then call `commands`."""
        store, workspace = self._store, self._workspace.id
        if self._event_id:
            for observed in states.changes_between(store, workspace, self._event_id, event_id):
                self._pending[observed.change.path] = observed.change
        else:
            self._pending = states.files_at(store, workspace, event_id)
            self._pending |= self._deleted_before_recording(self._pending)
        self._event_id, self.missing = event_id, None
        if self._filters:
            self._look_up_filters()
        for path, change in list(self._pending.items()):
            try:
                yield from self._take(change)
            except DamagedError as error:
                self.missing = Omission(path=paths.escape(path), reason=f"the export stops short of it: {error}")
            else:
                del self._pending[path]

    def commands(self) -> bytes:
        """The file commands of the next commit. Empty if it would change nothing, or if a content is missing."""
        if self.missing:
            return b""
        deletions, additions = [], []
        for path, entry in self._updates.items():
            if entry is None and path in self._entries:
                del self._entries[path]
                deletions.append(b"D %s\n" % _quoted(path))
            elif entry and entry != self._entries.get(path):
                self._entries[path] = entry
                additions.append(b"M %o %s %s\n" % (entry[0], entry[1].encode(), _quoted(path)))
        self._updates.clear()
        return b"".join(deletions + additions)  # a file may take the place of a folder

    def _look_up_filters(self) -> None:
        files = {path: change.new for path, change in self._pending.items() if change.new and change.new.is_file}
        for path, version in files.items():
            if os.path.basename(path) == ATTRIBUTES and version.sha256:
                with suppress(DamagedError):  # `_take` reports it, and no commit is made
                    self._filters.add_attributes(path, contents.read(self._store, version.sha256))
        self._filters.look_up(files)

    def _deleted_before_recording(self, recorded: Container[bytes]) -> dict[bytes, Change]:
        sparse = Git(self._checkout).sparse_paths()
        absent = (path for path in self._entries if path not in recorded and path not in sparse)
        seen = (path for path in absent if self._rules.in_view(path, False))
        return {path: Change(path, "deleted", None, None) for path in seen if not self._was_not_copied(path)}

    def _was_not_copied(self, path: bytes) -> bool:
        last = self._in_parent(path)
        return last is not None and (last.private or not is_known(last.new))

    def _in_parent(self, path: bytes) -> Change | None:
        """What a created workspace was made from."""
        parent, event = self._workspace.parent_id, self._workspace.base_event_id
        return states.last_change(self._store, parent, path, event) if parent and event else None

    def _take(self, change: Change) -> Iterator[bytes]:
        path, version = change.path, change.new
        if self._submodules and not self._submodules.isdisjoint((path, *paths.ancestors(path))):
            return
        self.omitted.pop(path, None)
        if version is None or version.is_folder:
            self._updates[path] = None
            return
        if change.reason == "ignored" or self._is_withheld(change):
            if not self._tracked.has(path):
                self._updates[path] = None
            return
        if version.sha256 is None:
            self.omitted[path] = f"it was not captured: {change.reason}".replace("_", " ")
        elif _is_refused_by_git(path, version.is_file):
            self.omitted[path] = "git does not allow its name"
        else:
            data = contents.read(self._store, version.sha256)
            mode = LINK if not version.is_file else 0o100755 if version.mode & 0o100 else 0o100644
            if version.is_file and (filtered := self._filters.store(path, data)):
                self._updates[path] = (mode, filtered)
                return
            blob = hashlib.new(self._algorithm, b"blob %d\0" % len(data))
            blob.update(data)
            self._updates[path] = (mode, blob.hexdigest())
            if self._entries.get(path, (0, ""))[1] != blob.hexdigest():
                yield from (b"blob\ndata %d\n" % len(data), data, b"\n")

    def _is_withheld(self, change: Change) -> bool:
        path = change.path
        if change.private:
            # A created workspace has no git, so it cannot know that git tracks what is ignored or looks private.
            given = self._in_parent(path)
            return not (given and not given.private and self._tracked.has(path))
        # By today's rules: it may have been recorded before anyone thought to ignore it, or by a `!` in .devsignore.
        return path not in self._entries and not self._git_rules.in_view(path, False)


def _is_refused_by_git(path: bytes, is_file: bool) -> bool:
    visible = _INVISIBLE.sub(b"", path)
    return bool(
        _LIKE_GIT.search(visible)
        or _LIKE_GITMODULES.search(paths.parent(visible) if is_file else visible)
        or _LIKE_GITATTRIBUTES_FOLDER.search(visible)
    )


def _quoted(path: bytes) -> bytes:
    return b'"%s"' % path.replace(b"\\", b"\\\\").replace(b'"', b'\\"').replace(b"\n", b"\\n")
