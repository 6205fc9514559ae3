"""Git's answers, kept until one of the files behind them changes. A hook that finds one here starts no process."""

import json
import os
import stat
import time
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from hashlib import sha256
from typing import NamedTuple

from devs.core.base.errors import BusyError, DevsError
from devs.core.base.locate import DEVS_DIR
from devs.core.git.dirs import read_quietly

_MAX_IN_MEMORY = 256
_TICK_NS = 10_000_000
_COARSE_TICK_NS = 2_000_000_000  # of a file system that keeps no fractions of a second
_ABSENT = ""
_PIPE = "pipe"


class Answer(NamedTuple):
    data: bytes
    more_files: Iterable[bytes] = ()  # that turned out to bear on it


class _Entry(NamedTuple):
    context: str
    stamps: dict[str, str]
    failed_with_path: str | None  # the PATH on which git was missing, or refused
    data: bytes


_in_memory: dict[bytes, _Entry] = {}


def cached(
    workspace: bytes, question: bytes, files: Iterable[bytes], ask: Callable[[], Answer], context: bytes = b""
) -> bytes | None:
    """The answer to `question`, asking only if `files` or `context` changed. It is kept in `workspace`'s own folder.

    None if git cannot answer: it is not installed, is too old for the repository, or finds it damaged.
    """
    entry = _refreshed(workspace, question, files, ask, context)
    return entry.data if entry.failed_with_path is None else None


def cached_or_last(
    workspace: bytes, question: bytes, files: Iterable[bytes], ask: Callable[[], Answer], context: bytes = b""
) -> bytes:
    """The same, but git's last answer stands while it cannot give one, so that files do not drop out of view."""
    return _refreshed(workspace, question, files, ask, context).data


def file_stamp(path: str | bytes) -> str:
    """Changes whenever the file does, or a folder's list of entries; empty if there is none."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return _ABSENT
    if stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode):
        return f"{status.st_ino:x}.{status.st_size:x}.{status.st_mtime_ns:x}.{status.st_ctime_ns:x}"
    return _PIPE if stat.S_ISFIFO(status.st_mode) else _ABSENT


def is_settled(stamp: str, since_ns: int) -> bool:
    """False if the file was written so near `since_ns`, or after it, that another write could leave the same stamp."""
    if stamp in (_ABSENT, _PIPE):
        return True
    changed = int(stamp.rpartition(".")[2], 16)
    tick = _TICK_NS if changed % 1_000_000_000 else _COARSE_TICK_NS
    return not since_ns - tick < changed < time.time_ns() + tick


def _refreshed(
    workspace: bytes, question: bytes, files: Iterable[bytes], ask: Callable[[], Answer], context: bytes
) -> _Entry:
    path = b"%s/%s/git-cache/%s" % (workspace, DEVS_DIR.encode(), sha256(question).hexdigest()[:24].encode())
    files = list(files)
    digest = sha256(b"\0".join((context, *files))).hexdigest()[:24]
    entry = _in_memory.get(path)
    if not (entry and _is_current(entry, digest)):
        entry = _load(path) or entry
        if not (entry and _is_current(entry, digest)):
            entry = _ask(digest, files, ask, entry)
            _save(path, entry)
        if len(_in_memory) >= _MAX_IN_MEMORY:
            _in_memory.clear()
        _in_memory[path] = entry
    return entry


def _is_current(entry: _Entry, context: str) -> bool:
    return (
        entry.context == context
        and entry.failed_with_path in (None, os.environ.get("PATH", ""))
        and all(file_stamp(file) == stamp for file, stamp in entry.stamps.items())
    )


def _ask(context: str, files: list[bytes], ask: Callable[[], Answer], last: _Entry | None) -> _Entry:
    started = time.time_ns()
    stamps = _stamps(files)
    answer, failed_with_path = None, None
    try:
        if _PIPE not in stamps.values():  # git would wait on it for ever
            answer = ask()
    except BusyError:
        context = ""  # it may be quicker next time
    except DevsError:
        pass
    if answer is None:
        failed_with_path = os.environ.get("PATH", "")
        programs = [os.fsencode(folder) + b"/git" for folder in failed_with_path.split(os.pathsep)]
        answer = Answer(last.data if last else b"", [*programs, *map(os.fsencode, last.stamps if last else ())])
    stamps = _stamps(answer.more_files) | stamps
    settled = all(is_settled(stamp, started) for stamp in stamps.values())
    return _Entry(context if settled else "", stamps, failed_with_path, answer.data)


def _stamps(files: Iterable[bytes]) -> dict[str, str]:
    return {os.fsdecode(file): file_stamp(file) for file in files}


def _load(path: bytes) -> _Entry | None:
    checksum, _, body = read_quietly(path, follow_symlinks=False).partition(b"\n")
    if checksum != b"%d" % zlib.crc32(body):
        return None
    header, _, data = body.partition(b"\n")
    try:
        context, stamps, failed_with_path = json.loads(header)
        return _Entry(context, dict(stamps), failed_with_path, data)
    except (ValueError, TypeError):
        return None


def _save(path: bytes, entry: _Entry) -> None:
    """Not synced: the checksum tells a torn file, and git can be asked again. Without a recorder nothing is written."""
    folder, temporary = os.path.dirname(path), b"%s.%s" % (path, os.urandom(4).hex().encode())
    body = json.dumps(entry[:3]).encode() + b"\n" + entry.data
    with suppress(OSError):
        os.mkdir(folder, 0o700)
    if os.path.islink(folder):
        return
    try:
        with open(temporary, "xb") as file:
            file.write(b"%d\n%s" % (zlib.crc32(body), body))
        os.replace(temporary, path)
    except OSError:
        with suppress(OSError):
            os.unlink(temporary)
