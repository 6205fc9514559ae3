"""Keeping `.devs/` out of git: it holds exact copies of private files.

Two rules do it, because each can go missing: `.devs/.gitignore`, which also covers a repository that is made later,
and a line in the repository's own exclude file, which no checkout, stash or clean touches.
"""

import os
from contextlib import suppress

from devs.core.base.atomic import write_atomically
from devs.core.base.locate import DEVS_DIR, STATE_FILE_PATH, nearest_checkout
from devs.core.git.dirs import exclude_file, git_dirs, read_quietly
from devs.core.git.index import Tracked

GITIGNORE = b"*\n"  # itself too, so that git neither cleans, stashes nor commits it
_FIRST_RELEASE_GITIGNORE = b"*\n!.gitignore\n!POLICY.md\n"
_GITIGNORE_PATH = f"{DEVS_DIR}/.gitignore".encode()
_EXCLUDE_RULE = f"**/{DEVS_DIR}/*".encode()
_EXCLUDE_LINES = b"# The devs recorder holds copies of private files.\n%s\n" % _EXCLUDE_RULE


def keep_out_of_git(project: str) -> None:
    """Put back whichever rule is missing. While both stand, this only reads two small files."""
    root = os.fsencode(project)
    with suppress(OSError):
        _write_gitignore(root)
    with suppress(OSError):
        if (path := _exclude_file(root)) and _EXCLUDE_RULE not in (text := read_quietly(path)).splitlines():
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with open(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NONBLOCK, 0o666), "ab") as file:
                file.write((b"" if text[-1:] in b"\n" else b"\n") + _EXCLUDE_LINES)


def remove_exclude_rule(project: str) -> None:
    with suppress(OSError):
        if (path := _exclude_file(os.fsencode(project))) and _EXCLUDE_LINES in (text := read_quietly(path)):
            write_atomically(os.fsdecode(path), without_exclude_rule(text))


def without_exclude_rule(text: bytes) -> bytes:
    return text.replace(_EXCLUDE_LINES, b"")


def tracked_warning(project: str) -> str | None:
    """What to tell the user if git tracks the database, its WAL or a copy of either."""
    if not _is_tracked(os.fsencode(project), STATE_FILE_PATH.encode()):
        return None
    from shlex import quote

    return (
        f"GIT TRACKS THE RECORDER. {STATE_FILE_PATH} holds exact copies of private files such as .env. If a commit"
        " with it was shared, change those secrets; if not, drop it from those commits before you push. To untrack it"
        f" and keep it on disk: git -C {quote(project)} rm -rfq --cached {DEVS_DIR}"
    )


def _write_gitignore(root: bytes) -> None:
    path = root + b"/" + _GITIGNORE_PATH
    text = read_quietly(path, follow_symlinks=False)
    if text != _FIRST_RELEASE_GITIGNORE and b"*" in text.splitlines():
        return
    # A change to a tracked one would make git refuse to switch branches.
    wanted = _FIRST_RELEASE_GITIGNORE if _is_tracked(root, _GITIGNORE_PATH) else GITIGNORE
    if text != wanted:
        if os.path.islink(path):  # git reads no rules through a link
            os.unlink(path)
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW | os.O_NONBLOCK, 0o666), "wb") as file:
            file.write(wanted)  # over the old text, which starts alike, so that git never meets an empty file
            file.truncate()


def _exclude_file(root: bytes) -> bytes | None:
    checkout = nearest_checkout(root)
    directories = git_dirs(checkout) if checkout else None
    # Without HEAD it is no repository, or one that is being made or deleted just now.
    return exclude_file(directories[1]) if directories and os.path.exists(directories[0] + b"/HEAD") else None


def _is_tracked(root: bytes, prefix: bytes) -> bool:
    checkout = nearest_checkout(root)
    return bool(checkout and Tracked(checkout, root).has_prefix(os.path.relpath(root + b"/" + prefix, checkout)))
