"""What git knows about a checkout, read from its files. Git is never run, and damage reads as absence."""

import os
from typing import NamedTuple

from devs.core.git.config import git_config
from devs.core.git.dirs import git_dirs, read_quietly
from devs.core.git.index import Tracked

__all__ = ["Head", "ReflogEntry", "Tracked", "git_config", "git_dirs", "read_head", "read_reflog"]

_MAX_SYMBOLIC_DEPTH = 5
_REFTABLE_PLACEHOLDER = b"refs/heads/.invalid"


class Head(NamedTuple):
    branch: str | None  # None when detached or unknown
    commit: str | None  # None when unborn or unknown
    reflog_size: int  # bytes; where `read_reflog` finds whatever happens next


class ReflogEntry(NamedTuple):
    old: str
    new: str
    message: str


def read_head(root: bytes) -> Head | None:
    """Where HEAD stands, or None outside a repository."""
    directories = git_dirs(root)
    if directories is None:
        return None
    git_dir, common_dir = directories
    value = read_quietly(git_dir + b"/HEAD").strip()
    if not value:
        return None
    branch = None
    for _ in range(_MAX_SYMBOLIC_DEPTH):
        if not value.startswith(b"ref:"):
            break
        name = value[4:].strip()
        if name == _REFTABLE_PLACEHOLDER or not name.startswith(b"refs/") or b".." in name:
            break
        branch = _text(name.removeprefix(b"refs/heads/"))
        value = read_quietly(common_dir + b"/" + name).strip() or _packed_ref(common_dir, name)
    try:
        reflog_size = os.stat(git_dir + b"/logs/HEAD").st_size
    except OSError:
        reflog_size = 0
    return Head(branch, value.decode() if _is_object_id(value) else None, reflog_size)


def read_reflog(root: bytes, offset: int) -> list[ReflogEntry]:
    """The moves of HEAD that were logged after byte `offset`, oldest first."""
    directories = git_dirs(root)
    if directories is None:
        return []
    entries = []
    # The piece after the last newline is empty, or a line that git is still writing.
    for line in read_quietly(directories[0] + b"/logs/HEAD", offset=offset).split(b"\n")[:-1]:
        header, _, message = line.partition(b"\t")
        fields = header.split(b" ", 2)
        if len(fields) == 3 and len(fields[0]) == len(fields[1]) and all(map(_is_object_id, fields[:2])):
            entries.append(ReflogEntry(fields[0].decode(), fields[1].decode(), _text(message)))
    return entries


def _packed_ref(common_dir: bytes, name: bytes) -> bytes:
    packed = read_quietly(common_dir + b"/packed-refs")
    end = packed.find(b" " + name + b"\n")
    return packed[packed.rfind(b"\n", 0, end) + 1 : end] if end >= 0 else b""


def _is_object_id(value: bytes) -> bool:
    return len(value) in (40, 64) and not value.strip(b"0123456789abcdef")


def _text(value: bytes) -> str:
    return value.decode("utf-8", "backslashreplace")
