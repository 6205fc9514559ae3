"""Noticing a new worktree, which has none of the settings that git does not track."""

import os
import shlex
from contextlib import suppress

from devs.core.base.atomic import write_atomically
from devs.core.git.dirs import git_dirs, linked_worktrees, read_quietly

# In a worktree's own git directory, so that it goes with the worktree: the agents that devs connected there by itself.
_MARK = b"devs-connected"
# Not post-checkout: Git LFS and the hook managers own that name, and LFS refuses to install beside a stranger's.
_HOOK = b"/hooks/post-index-change"
_HOOK_OPENING = b"#!/bin/sh\n# Added by devs connect, to connect each new worktree. devs disconnect removes it.\n"


def is_marked(worktree: str) -> bool:
    return os.path.exists(_mark_path(worktree) or b"")


def marked_agents(worktree: str) -> list[str]:
    return os.fsdecode(read_quietly(path)).split() if (path := _mark_path(worktree)) else []


def mark(worktree: str, agents: list[str]) -> None:
    if path := _mark_path(worktree):
        write_atomically(os.fsdecode(path), "".join(f"{agent}\n" for agent in agents).encode())


def has_unmarked(project: str) -> bool:
    """Cheap enough for a hook."""
    roots = linked_worktrees(os.fsencode(project) + b"/.git").values()
    return any(os.path.exists(root + b"/.git") and not is_marked(os.fsdecode(root)) for root in roots)


def set_hook(project: str, program: str | None) -> None:
    """Have git run `program` in each new worktree; or with None, no longer. Another's hook is left alone."""
    path = os.fsencode(project) + b"/.git" + _HOOK
    present = read_quietly(path, follow_symlinks=False)
    # A link to a folder of hooks leads to files that are tracked, or that other repositories share.
    if os.path.islink(os.path.dirname(path)) or (os.path.lexists(path) and not present.startswith(_HOOK_OPENING)):
        return
    with suppress(OSError):
        if program is None:
            os.unlink(path)
            os.rmdir(os.path.dirname(path))  # if that was its only hook
        elif present != (script := _script(program)):
            write_atomically(os.fsdecode(path), script, 0o755)


def _script(program: str) -> bytes:
    return _HOOK_OPENING + os.fsencode(
        f'[ "$1" = 1 ] && [ -f .git ] && read -r _ folder <.git && [ ! -e "$folder/{_MARK.decode()}" ] || exit 0\n'
        "unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE\n"
        f"{shlex.quote(program)} connect --worktrees </dev/null >/dev/null 2>&1 || true\n"
    )


def _mark_path(worktree: str) -> bytes | None:
    directories = git_dirs(os.fsencode(worktree))
    return directories[0] + b"/" + _MARK if directories and directories[0] != directories[1] else None
