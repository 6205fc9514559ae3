"""The git checkout around a project: what it tracks, keeping files out of its commits, and its other worktrees."""

import os
import re

from devs.core.base import paths
from devs.core.connect.jsonc import line_break
from devs.core.connect.staged_edits import StagedEdits
from devs.core.git.dirs import exclude_file, git_dirs, linked_worktrees
from devs.core.git.index import Tracked


class Checkout:
    """Outside a repository nothing is tracked and nothing needs hiding."""

    def __init__(self, root: str) -> None:
        self._root = root
        top = root
        while (directories := git_dirs(os.fsencode(top))) is None and top != os.path.dirname(top):
            top = os.path.dirname(top)
        self._top = top if directories else None
        self._git_dir, self._common_dir = map(os.fsdecode, directories or (b"", b""))
        self._tracked = Tracked(os.fsencode(top))

    def tracks(self, file: str) -> bool:
        """Whether writing `file` would change a tracked file, or follow a link that came with the repository."""
        target = self._relative(os.path.realpath(file))
        if target is not None:
            return self._tracked.may_have(os.fsencode(target))
        link = os.fsencode(self._relative(file) or "")
        return bool(link) and any(map(self._tracked.may_have, (link, *paths.ancestors(link))))

    def could_commit(self, edits: StagedEdits, file: str) -> bool:
        pattern = self._pattern(file)
        return pattern is not None and pattern not in edits.open(self._exclude_file).text.splitlines()

    def hides(self, edits: StagedEdits, file: str) -> bool:
        """Whether `hide` was called for the file in this checkout. That outlasts a `git clean`."""
        pattern = self._pattern(file)
        return pattern is not None and self._find(pattern, edits.open(self._exclude_file).text) is not None

    def hide(self, edits: StagedEdits, file: str) -> None:
        if (pattern := self._pattern(file)) is None:
            return
        edit = edits.open(self._exclude_file)
        if self._find(pattern, edit.text):
            return
        newline = line_break(edit.text)
        lines = self._mark + newline + pattern
        edit.text += lines + newline if not edit.text or edit.text.endswith("\n") else newline + lines

    def unhide(self, edits: StagedEdits, file: str) -> None:
        if (pattern := self._pattern(file)) is None:
            return
        edit = edits.open(self._exclude_file)
        if found := self._find(pattern, edit.text):
            before = edit.text[: found.start()]
            if not found[0].endswith("\n"):
                before = before.removesuffix(line_break(edit.text))
            edit.text = before + edit.text[found.end() :]

    def worktrees(self) -> list[str]:
        """The project's folder in each checkout of the repository that is on disk."""
        if self._top is None:
            return []
        tops = [os.path.dirname(self._common_dir)] if os.path.basename(self._common_dir) == ".git" else []
        tops += map(os.fsdecode, linked_worktrees(os.fsencode(self._common_dir)).values())
        inside = os.path.relpath(self._root, self._top)
        return [os.path.realpath(root) for top in tops if os.path.isdir(root := os.path.join(top, inside))]

    @property
    def _exclude_file(self) -> str:
        return os.fsdecode(exclude_file(os.fsencode(self._common_dir)))

    @property
    def _mark(self) -> str:
        # Worktrees share the file, so each has its own lines and leaves those of the others.
        where = "" if self._git_dir == self._common_dir else f" in worktree {os.path.basename(self._git_dir)}"
        return f"# Added by devs connect{where}"

    def _find(self, pattern: str, text: str) -> re.Match[str] | None:
        return re.search(rf"^{re.escape(self._mark)}\r?\n{re.escape(pattern)}(?:\r?\n|\Z)", text, re.MULTILINE)

    def _pattern(self, file: str) -> str | None:
        path = self._relative(os.path.realpath(file))
        return None if path is None else "/" + re.sub(r"[\\*?\[]", r"\\\g<0>", path).replace("\n", "?")

    def _relative(self, path: str) -> str | None:
        prefix = os.path.join(self._top or "", "")
        return path.removeprefix(prefix) if self._top and path.startswith(prefix) else None
