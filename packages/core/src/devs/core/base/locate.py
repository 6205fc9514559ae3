"""Finding the project. The thin hook imports this, so it uses `os` alone."""

from __future__ import annotations

import os

from devs.core.base.errors import DevsError, NoRecorderError
from devs.core.platform.folding import real_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path

STATE_FILE_PATH = ".devs/state.sqlite"
DEVS_DIR = os.path.dirname(STATE_FILE_PATH)
# In a workspace other than the first, three lines: its random id, then the root of the project that holds the
# recorder, absolute and relative.
LINK_FILE_PATH = f"{DEVS_DIR}/workspace"
# Anyone may leave a `.git` or a `.devs` in these, and it must not capture the projects beneath.
_SHARED_FOLDERS = ("/tmp", "/var/tmp", "/private/tmp", "/private/var/tmp")
# The same text as an extended attribute of the workspace's folder, where `git clean` cannot reach it.
SPARE_LINK = "user.devs.workspace"
_project_ids: dict[str, str] = {}  # a hook asks a dozen times, and `functools` is slow to import


class Location:
    """A workspace, and the project whose recorder it uses."""

    __slots__ = ("project", "root", "workspace_uid")

    def __init__(self, root: str, project: str | None = None, workspace_uid: str | None = None) -> None:
        self.root = root
        self.project = project or root
        self.workspace_uid = workspace_uid

    @property
    def state_path(self) -> str:
        return os.path.join(self.project, STATE_FILE_PATH)

    @property
    def devs_dir(self) -> str:
        """The workspace's own folder: its lock and spool."""
        return os.path.join(self.root, DEVS_DIR)

    @property
    def recorder_dir(self) -> str:
        """The folder that all workspaces share: the database, settings and diagnostics."""
        return os.path.join(self.project, DEVS_DIR)


def find_recorder(start: str) -> Location | None:
    """The nearest workspace at or above `start` that has a recorder."""
    for folder in candidates(start):
        if found := workspace_at(folder):
            return found
    return None


def workspace_at(folder: str) -> Location | None:
    """The workspace whose root is `folder`. Where only a link says so, its recorder may be gone."""
    if _has_recorder(folder):
        return Location(folder)
    uid, absolute, relative = read_link(folder) or (None, "", "")
    # The relative path comes first, so that a workspace copied along with its project uses the copy's recorder.
    if relative and _has_recorder(beside := real_path(os.path.join(folder, relative))):
        return Location(folder, beside, uid)
    if (main := main_checkout(folder)) and _has_recorder(main):
        return Location(folder, main, uid)
    if absolute and (_has_recorder(absolute) or os.path.exists(os.path.join(folder, LINK_FILE_PATH))):
        return Location(folder, real_path(absolute), uid)
    return None


def read_link(folder: str) -> tuple[str, str, str] | None:
    text = _read(os.path.join(folder, LINK_FILE_PATH)) or _read_spare_link(folder)
    lines = text.removesuffix("\n").split("\n")
    is_sound = len(lines) == 3 and "\0" not in text and lines[0].isalnum() and os.path.isabs(lines[1])
    return (lines[0], lines[1], lines[2]) if is_sound else None


def _read_spare_link(folder: str) -> str:
    from devs.core.platform import xattrs  # a hook at the root of its project never needs it

    return os.fsdecode(xattrs.read(folder, SPARE_LINK))


def require_project(location: Location) -> None:
    """Refuse a workspace whose project is no longer where its link says."""
    if not os.path.isdir(location.project):
        raise NoRecorderError(
            f"this workspace belongs to {location.project}, which was moved or deleted",
            f"run `devs workspace list` where that project is now; or to record it alone: rm {LINK_FILE_PATH}"
            " && devs init",
        )


def find_project(start: str) -> Location | None:
    """Where the recorder for `start` is, or else where it would go."""
    if found := find_recorder(start):
        require_project(found)
        return found
    for folder in candidates(start):
        if any(os.path.lexists(os.path.join(folder, name)) for name in (".git", ".jj", ".hg")):
            return Location(folder, main_checkout(folder))
    return next((Location(folder) for folder in candidates(start) if _is_monorepo(folder)), None)


def require_recorder(start: str) -> Location:
    if found := find_recorder(start):
        return found
    from devs.core.base.survivors import nearest_without_recorder

    if emptied := nearest_without_recorder(start):
        raise NoRecorderError(f"no recorder in {emptied}: it was deleted, but it has a survivor", "devs recover")
    raise NoRecorderError(f"no recorder in {os.path.abspath(start)} or above it", "devs init")


def resolve_state_path(from_dir: str | os.PathLike[str] | None = None) -> Path:
    """The state file of the project around `from_dir` (by default the current directory). It need not exist yet."""
    from pathlib import Path

    start = os.fspath(from_dir or os.getcwd())
    if found := find_project(start):
        return Path(found.state_path)
    raise NoRecorderError(f"{os.path.abspath(start)} is not inside a project", "devs init")


def refuse_as_root(folder: str) -> None:
    if _is_refused(real_path(folder)):
        raise DevsError(f"{folder} is too wide to record: it is not a project", "cd your-project && devs init")


def project_id(root: str) -> str:
    if root not in _project_ids:
        import hashlib

        _project_ids[root] = f"{project_name(root)}_{hashlib.sha256(os.fsencode(root)).hexdigest()[:16]}"
    return _project_ids[root]


def project_name(root: str) -> str:
    return "".join(c if c.isascii() and c.isalnum() else "_" for c in os.path.basename(root))[:20]


def candidates(start: str) -> list[str]:
    """`start` and the folders above it that may be a project's root, nearest first."""
    folders = [real_path(start)]
    while (above := os.path.dirname(folders[-1])) != folders[-1]:
        folders.append(above)
    home = _home()
    return [folder for folder in folders[:-1] if folder != home and folder not in _SHARED_FOLDERS]


def nearest_checkout(folder: bytes) -> bytes | None:
    """The nearest git checkout at or above a folder."""
    while not os.path.lexists(folder + b"/.git"):
        if folder == (folder := os.path.dirname(folder)):
            return None
    return folder


def main_checkout(folder: str) -> str | None:
    """If `folder` is a linked git worktree of a repository that is not bare, that repository's checkout."""
    git_dir = worktree_git_dir(folder)
    if git_dir is None:
        return None
    common = _read(os.path.join(git_dir, "commondir"))
    checkout, name = os.path.split(real_path(os.path.join(git_dir, common)))
    return checkout if common and name == ".git" and not _is_refused(checkout) else None


def worktree_git_dir(folder: str) -> str | None:
    pointer = _read(os.path.join(folder, ".git"))
    if not pointer.startswith("gitdir:") or "\0" in pointer:
        return None
    git_dir = os.path.normpath(os.path.join(folder, pointer.removeprefix("gitdir:").strip()))
    registered = os.path.dirname(real_path(os.path.join(git_dir, _read(os.path.join(git_dir, "gitdir")))))
    if registered == folder or os.path.basename(os.path.dirname(git_dir)) != "worktrees":
        return git_dir
    # Git's pointers are absolute, so in a worktree copied or moved with its repository they still name the original.
    name = os.path.basename(git_dir)
    inside = [os.path.join(above, ".git", "worktrees", name) for above in candidates(folder)[1:]]
    beside = os.path.normpath(os.path.join(folder, os.path.relpath(git_dir, registered)))
    return next((one for one in (beside, *inside) if os.path.isdir(one)), git_dir)


def _has_recorder(folder: str) -> bool:
    return os.path.exists(os.path.join(folder, STATE_FILE_PATH))


def _home() -> str:
    return real_path(os.path.expanduser("~"))


def _is_refused(folder: str) -> bool:
    return folder in (os.sep, _home(), *_SHARED_FOLDERS)


def _read(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.read(8192)).removesuffix("\n")
    except OSError:
        return ""


def _is_monorepo(folder: str) -> bool:
    import json
    import tomllib

    def parsed(name: str) -> str:
        with open(os.path.join(folder, name), encoding="utf-8-sig") as file:
            return file.read()

    for test in (
        lambda: "workspace" in tomllib.loads(parsed("pyproject.toml"))["tool"]["uv"],
        lambda: json.loads(parsed("package.json"))["private"] is True,
    ):
        try:
            if test():  # type: ignore[no-untyped-call,unused-ignore]
                return True
        except (OSError, ValueError, LookupError, TypeError):
            continue
    return False
