"""The link by which a workspace finds its recorder."""

import os

from devs.core.base.atomic import write_atomically
from devs.core.base.errors import DevsError
from devs.core.base.locate import DEVS_DIR, LINK_FILE_PATH, SPARE_LINK, main_checkout, read_link, workspace_at
from devs.core.platform import xattrs


def write_link(root: str, uid: str, project: str) -> None:
    """Does nothing if the link already says so."""
    link, lines = os.path.join(root, LINK_FILE_PATH), (uid, project, os.path.relpath(project, root))
    if read_link(root) == lines and os.path.exists(link):
        return
    if any(os.path.islink(os.path.join(root, path)) for path in (DEVS_DIR, LINK_FILE_PATH)):
        from shlex import quote

        raise DevsError(f"{link} is reached through a symbolic link", f"rm -r {quote(os.path.join(root, DEVS_DIR))}")
    ignore = os.path.join(root, DEVS_DIR, ".gitignore")
    if not os.path.lexists(ignore):
        write_atomically(ignore, b"*\n")
    text = os.fsencode("".join(f"{line}\n" for line in lines))
    write_atomically(link, text)
    if main_checkout(root) is None:  # git itself says whose a worktree is
        xattrs.write(root, SPARE_LINK, text)


def drop_spare_link(root: str) -> None:
    xattrs.remove(root, SPARE_LINK)


def is_linked(root: str, uid: str, project: str) -> bool:
    """Whether `root` is that workspace of this very project, rather than of its original or of a copy."""
    found = workspace_at(root) if root else None
    return found is not None and (found.workspace_uid, found.project) == (uid, project)
