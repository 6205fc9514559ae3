"""Which files of a workspace are recorded."""

import hashlib
import os
from enum import IntEnum
from typing import NamedTuple

from devs.core.base.globs import PatternList, pattern_list
from devs.core.base.locate import read_link
from devs.core.files.sqlite_files import SIDECARS, is_sidecar
from devs.core.git.config import read_config
from devs.core.git.dirs import exclude_file, git_dirs, read_quietly
from devs.core.git.index import Tracked
from devs.core.privacy import never_recorded
from devs.core.privacy.private_names import is_private_name

# A plain `venv` or `env` may be source code; such a folder counts only when it holds pyvenv.cfg.
_REBUILDABLE_FOLDERS = frozenset(
    (
        b".gradle",
        b".hypothesis",
        b".import_linter_cache",
        b".mypy_cache",
        b".next",
        b".nox",
        b".nuxt",
        b".parcel-cache",
        b".pnpm-store",
        b".pytest_cache",
        b".pytype",
        b".ruff_cache",
        b".sass-cache",
        b".svelte-kit",
        b".tox",
        b".turbo",
        b".venv",
        b"__pycache__",
        b"node_modules",
    )
)
FINDER_FILE = b".DS_Store"  # macOS leaves one in any folder that is looked at
_BUILT_INS = b"/".join(
    sorted(never_recorded.NAMES | never_recorded.FOLDER_NAMES | _REBUILDABLE_FOLDERS | {FINDER_FILE, *SIDECARS})
)


class Verdict(IntEnum):
    RECORD = 0
    PRIVATE = 1  # recorded as private, whether or not git ignores it
    TRACKED = 2  # ignored, but recorded because git tracks it or something beneath it
    IGNORED = 3  # by git's rules or as rebuildable, unless git comes to track it
    EXCLUDED = 4  # by .devsignore or as never recorded, whatever git says

    @property
    def in_view(self) -> bool:
        return self < Verdict.IGNORED


class _Folder(NamedTuple):
    """What applies to the entries of a folder. Each number is how much of a path to cut off to make it relative."""

    pattern_lists: tuple[tuple[int, PatternList], ...]  # strongest first
    indexes: tuple[tuple[int, Tracked], ...]
    verdict: Verdict  # of the folder itself
    ignore_case: bool


class _SharedRules(NamedTuple):
    """The rules of a repository that are in no .gitignore."""

    ignore_case: bool
    contents: tuple[bytes, bytes]

    @classmethod
    def read(cls, checkout: bytes, workspace: bytes) -> "_SharedRules":
        directories, config = git_dirs(checkout), read_config(checkout, workspace)
        own = read_quietly(exclude_file(directories[1])) if directories else b""
        return cls(config.ignore_case, (own, read_quietly(os.path.join(checkout, config.excludes_path))))


class Rules:
    """The ignore rules of the workspace at `root`. It remembers what it has read, so make a new one for each scan."""

    def __init__(self, root: bytes, *, gitignore_only: bool = False, checkout: bytes | None = None) -> None:
        """`checkout` lends its index and excludes to a `root` that is not one."""
        self._root = root
        self.tracked = Tracked(checkout or root)
        self._shared = _SharedRules.read(checkout or root, checkout or root)
        devsignore = b"" if gitignore_only else read_quietly(root + b"/.devsignore")
        self._devsignore = pattern_list(devsignore, self._shared.ignore_case) if devsignore else None
        self.stamp = _digest(_BUILT_INS, bytes([self._shared.ignore_case]), devsignore, *self._shared.contents)
        """A digest of every rule that is not in a folder's own .gitignore."""
        self._folders: dict[bytes, _Folder] = {}

    def verdict(self, path: bytes, is_dir: bool) -> Verdict:
        """What to do with an entry whose parent folder is in view. A symlink is never a folder."""
        parent, _, name = path.rpartition(b"/")
        if self._is_never_recorded(path, name, is_dir):
            return Verdict.EXCLUDED
        if self._devsignore is not None:
            excluded = self._devsignore.ignores(path, name, is_dir)
            if excluded is not None:
                return Verdict.EXCLUDED if excluded else Verdict.RECORD
        folder = self._folders.get(parent) or self._load(parent)
        ignored = folder.verdict is not Verdict.RECORD
        if not ignored:
            if not is_dir and is_private_name(name) and not _is_tracked(folder, path, is_dir):
                return Verdict.PRIVATE
            for cut, patterns in folder.pattern_lists:
                answer = patterns.ignores(path[cut:], name, is_dir)
                if answer is not None:
                    ignored = answer
                    break
        if ignored or name == FINDER_FILE or (is_dir and self._is_rebuildable(path, name)):
            return Verdict.TRACKED if _is_tracked(folder, path, is_dir) else Verdict.IGNORED
        return Verdict.RECORD

    def is_excluded(self, path: bytes, is_dir: bool) -> bool:
        """Whether devs keeps nothing of an entry, not even in the vault. The folders above it are not judged."""
        name = path.rpartition(b"/")[2]
        is_listed = self._devsignore is not None and self._devsignore.ignores(path, name, is_dir)
        return bool(is_listed) or self._is_never_recorded(path, name, is_dir)

    def in_view(self, path: bytes, is_dir: bool) -> bool:
        """Whether a scan reaches `path` and records it."""
        return not path or (self._load(path.rpartition(b"/")[0]).verdict.in_view and self.verdict(path, is_dir).in_view)

    def made_public(self, path: bytes) -> bool:
        """Whether the user has said that this file is no secret: git tracks it, or a `!` in .devsignore matches it."""
        parent, _, name = path.rpartition(b"/")
        if self._devsignore is not None and self._devsignore.ignores(path, name, False) is False:
            return True
        return _is_tracked(self._load(parent), path, False)

    def nested_stamp(self, folder: bytes) -> bytes:
        """Like `stamp`, for the repository nested at `folder`; empty if there is none."""
        shared = self._nested_rules(folder)
        return _digest(bytes([shared.ignore_case]), *shared.contents) if shared else b""

    def _nested_rules(self, folder: bytes) -> _SharedRules | None:
        absolute = self._root + b"/" + folder
        return _SharedRules.read(absolute, self._root) if git_dirs(absolute) else None

    def _is_never_recorded(self, path: bytes, name: bytes, is_dir: bool) -> bool:
        if name in never_recorded.NAMES:
            return True
        return self._is_set_apart(path, name) if is_dir else is_sidecar(self._root + b"/" + path)

    def _is_set_apart(self, path: bytes, name: bytes) -> bool:
        return name in never_recorded.FOLDER_NAMES or is_workspace(self._root + b"/" + path)

    def _is_rebuildable(self, path: bytes, name: bytes) -> bool:
        return name in _REBUILDABLE_FOLDERS or os.access(self._root + b"/" + path + b"/pyvenv.cfg", os.F_OK)

    def _load(self, path: bytes) -> _Folder:
        # A loop, since folders can nest deeper than Python can recurse.
        missing = []
        ancestor = path
        while ancestor not in self._folders:
            missing.append(ancestor)
            if not ancestor:
                break
            ancestor = ancestor.rpartition(b"/")[0]
        for ancestor in reversed(missing):
            self._folders[ancestor] = self._read_folder(ancestor) if ancestor else self._read_root()
        return self._folders[path]

    def _read_root(self) -> _Folder:
        ignore_case, contents = self._shared
        lists = _pattern_lists(0, ignore_case, _read_gitignore(self._root), *contents)
        return _Folder(lists, ((0, self.tracked),), Verdict.RECORD, ignore_case)

    def _read_folder(self, path: bytes) -> _Folder:
        parent = self._folders[path.rpartition(b"/")[0]]
        if not parent.verdict.in_view:
            return parent
        absolute = self._root + b"/" + path
        cut = len(path) + 1
        verdict = self.verdict(path, True)
        nested = self._nested_rules(path) if verdict.in_view else None
        if nested is None:
            lists = _pattern_lists(cut, parent.ignore_case, _read_gitignore(absolute)) + parent.pattern_lists
            return _Folder(lists, parent.indexes, verdict, parent.ignore_case)
        # As in git, the rules from above stop here, also for a submodule in an ignored folder.
        lists = _pattern_lists(cut, nested.ignore_case, _read_gitignore(absolute), *nested.contents)
        indexes = ((cut, Tracked(absolute, self._root)), *parent.indexes)
        return _Folder(lists, indexes, Verdict.RECORD, nested.ignore_case)


def _pattern_lists(cut: int, ignore_case: bool, *contents: bytes) -> tuple[tuple[int, PatternList], ...]:
    return tuple((cut, pattern_list(content, ignore_case)) for content in contents if content)


def _digest(*parts: bytes) -> bytes:
    return hashlib.sha256(b"".join(b"%d:%s" % (len(part), part) for part in parts)).digest()[:8]


def is_workspace(folder: bytes) -> bool:
    """Whether a folder inside one workspace is another: a linked git worktree, or one that devs made."""
    directories = git_dirs(folder)
    return (directories is not None and directories[0] != directories[1]) or read_link(os.fsdecode(folder)) is not None


def _read_gitignore(folder: bytes) -> bytes:
    return read_quietly(folder + b"/.gitignore", follow_symlinks=False)


def _is_tracked(parent: _Folder, path: bytes, is_dir: bool) -> bool:
    for cut, index in parent.indexes:
        relative = path[cut:]
        if is_dir and index.has_under(relative):
            return True
        if index.has(relative):  # for a folder, as a submodule
            return True
    return False
