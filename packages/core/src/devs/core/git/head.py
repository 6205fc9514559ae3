"""Where HEAD stands, and how it came there. Damage reads as absence.

Plain ref files are read directly, so that undo's branch guard holds where git is not installed. Under reftable git is
asked.
"""

import json
import os
from collections.abc import Callable
from typing import NamedTuple

from devs.core.git.cache import Answer, cached
from devs.core.git.dirs import git_dirs, read_quietly
from devs.core.git.runner import Git

_MAX_SYMBOLIC_DEPTH = 5
_REFTABLE_HEAD = b"ref: refs/heads/.invalid"  # all that the file HEAD holds under reftable


class Head(NamedTuple):
    branch: str | None  # None when detached or unknown
    commit: str | None  # None when unborn or unknown
    reflog_size: int  # where `read_reflog` finds whatever happens next: bytes, or entries under reftable
    is_known: bool = True  # False under reftable, when git is missing or too old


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
    if value == _REFTABLE_HEAD:
        answer = _ask_reftable(root, directories, b"head", _head_from_git)
        return Head(*json.loads(answer)) if answer else Head(None, None, 0, is_known=False)
    branch = None
    for _ in range(_MAX_SYMBOLIC_DEPTH):
        if not value.startswith(b"ref:"):
            break
        name = value[4:].strip()
        if not name.startswith(b"refs/") or b".." in name:
            break
        branch = _text(name.removeprefix(b"refs/heads/"))
        value = read_quietly(common_dir + b"/" + name).strip() or _packed_ref(common_dir, name)
    try:
        reflog_size = os.stat(git_dir + b"/logs/HEAD").st_size
    except OSError:
        reflog_size = 0
    return Head(branch, value.decode() if _is_object_id(value) else None, reflog_size)


def read_reflog(root: bytes, offset: int) -> list[ReflogEntry]:
    """The moves of HEAD that were logged after `offset`, oldest first."""
    directories = git_dirs(root)
    if directories is None:
        return []
    if read_quietly(directories[0] + b"/HEAD").strip() == _REFTABLE_HEAD:
        answer = _ask_reftable(root, directories, b"reflog", _reflog_from_git)
        return [ReflogEntry(*entry) for entry in json.loads(answer or b"[]")[offset:]]
    entries = []
    # The piece after the last newline is empty, or a line that git is still writing.
    for line in read_quietly(directories[0] + b"/logs/HEAD", offset=offset).split(b"\n")[:-1]:
        header, _, message = line.partition(b"\t")
        fields = header.split(b" ", 2)
        if len(fields) == 3 and len(fields[0]) == len(fields[1]) and all(map(_is_object_id, fields[:2])):
            entries.append(ReflogEntry(fields[0].decode(), fields[1].decode(), _text(message)))
    return entries


def _ask_reftable(
    root: bytes, directories: tuple[bytes, bytes], question: bytes, ask: Callable[[Git], object]
) -> bytes | None:
    git = Git.reading(root, directories[0])
    files = [folder + b"/reftable/tables.list" for folder in directories]
    return cached(root, question + b" " + root, files, lambda: Answer(json.dumps(ask(git)).encode()))


def _head_from_git(git: Git) -> Head:
    branch = _text(git.run("branch", "--show-current").removesuffix(b"\n"))
    commit = git.commit("HEAD")
    entries = git.ask("rev-list", "--walk-reflogs", "--count", "HEAD", "--") if commit else None
    return Head(branch or None, commit, int(entries or 0))


def _reflog_from_git(git: Git) -> list[ReflogEntry]:
    lines = git.run("log", "--walk-reflogs", "--no-show-signature", "-z", "--format=%H %gs", "HEAD", "--")
    entries: list[ReflogEntry] = []
    for line in reversed(lines.split(b"\0")[:-1]):
        new, _, message = _text(line).partition(" ")
        # Git prints no entry's old value, which is the new value of the one before.
        entries.append(ReflogEntry(entries[-1].new if entries else "0" * len(new), new, message))
    return entries


def _packed_ref(common_dir: bytes, name: bytes) -> bytes:
    packed = read_quietly(common_dir + b"/packed-refs")
    end = packed.find(b" " + name + b"\n")
    return packed[packed.rfind(b"\n", 0, end) + 1 : end] if end >= 0 else b""


def _is_object_id(value: bytes) -> bool:
    return len(value) in (40, 64) and not value.strip(b"0123456789abcdef")


def _text(value: bytes) -> str:
    return value.decode("utf-8", "backslashreplace")
