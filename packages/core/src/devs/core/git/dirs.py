"""Where git keeps its files, and how to read one that may be missing or damaged."""

import os
import stat

_SMALL_SIZE = 8192


def read_quietly(path: bytes, *, offset: int = 0, follow_symlinks: bool = True) -> bytes:
    """The bytes of a regular file from `offset` on; empty for anything else, and for any failure."""
    # O_NONBLOCK: opening a named pipe would otherwise wait for a writer for ever.
    flags = os.O_RDONLY | os.O_NONBLOCK | (0 if follow_symlinks else os.O_NOFOLLOW)
    try:
        descriptor = os.open(path, flags)
    except (OSError, ValueError):
        return b""
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            return b""
        # Most are small, and setting up a file object costs more than reading them.
        if 0 < status.st_size < _SMALL_SIZE and len(data := os.pread(descriptor, _SMALL_SIZE, 0)) == status.st_size:
            return data[offset:]
        with open(descriptor, "rb", buffering=0, closefd=False) as file:
            if offset:
                file.seek(offset)
            return file.readall()
    except OSError:
        return b""
    finally:
        os.close(descriptor)


def git_dirs(root: bytes) -> tuple[bytes, bytes] | None:
    """The git directory and the common directory of the checkout at `root`. They differ in a linked worktree."""
    git_dir = root + b"/.git"
    try:
        if not stat.S_ISDIR(os.stat(git_dir).st_mode):
            pointer = read_quietly(git_dir)
            target = pointer.removeprefix(b"gitdir: ").rstrip(b"\r\n")
            if not pointer.startswith(b"gitdir: ") or not target:
                return None
            git_dir = os.path.realpath(os.path.join(root, target))
            if not os.path.isdir(git_dir):
                return None
        common = read_quietly(git_dir + b"/commondir").rstrip(b"\r\n")
        return git_dir, os.path.realpath(os.path.join(git_dir, common)) if common else git_dir
    except (OSError, ValueError):
        return None


def linked_worktrees(common_dir: bytes) -> dict[bytes, bytes]:
    """The folder of each linked worktree, by the name under which git keeps it. The folder may be gone."""
    linked = common_dir + b"/worktrees"
    found = {}
    for name in sorted(os.listdir(linked)) if os.path.isdir(linked) else ():
        if pointer := read_quietly(b"%s/%s/gitdir" % (linked, name)).rstrip(b"\r\n"):
            found[name] = os.path.dirname(os.path.normpath(os.path.join(linked, name, pointer)))
    return found


def exclude_file(common_dir: bytes) -> bytes:
    """The repository's own ignore rules, which are not committed."""
    return common_dir + b"/info/exclude"


def is_repository(folder: bytes) -> bool:
    """Whether a folder has what git requires of a repository."""
    head = read_quietly(folder + b"/HEAD").strip()
    has_head = head.startswith(b"ref:") or len(head) in (40, 64)
    return has_head and os.path.isdir(folder + b"/objects") and os.path.isdir(folder + b"/refs")


def submodule_dirs(common_dir: bytes) -> list[bytes]:
    """The repositories that are kept inside this one, whether or not they are checked out."""
    found = []
    for folder, folders, _ in os.walk(common_dir + b"/modules"):
        if is_repository(folder):
            found += [folder, *submodule_dirs(folder)]
            folders.clear()
    return found
