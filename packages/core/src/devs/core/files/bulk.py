"""Storing many new files at once. Hashing and zstd release the GIL, so threads use every core."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from hashlib import sha256
from typing import NamedTuple

from devs.core.files.reader import Wanted, pieces
from devs.core.store import contents
from devs.core.store.contents import PIECE_SIZE, Encoded
from devs.core.store.rows import Version

_GROUP_BYTES = 2 << 20
_GROUP_FILES = 200
_MAX_WORKERS = 8
_JOBS_AHEAD = 20  # enough to keep the workers busy while a commit waits for the disk; it also bounds memory


class _Done(NamedTuple):
    encoded: list[Encoded]
    versions: dict[bytes, Version]
    pieces: list[bytes] | None = None  # for a large file, whose pieces came in earlier jobs, their hashes


def store_on_all_cores(root: bytes, files: list[Wanted], writer: contents.Writer) -> Iterator[dict[bytes, Version]]:
    """Yields files as they are stored. One that gives any trouble is left out, for `reader.read_one` to judge."""
    for done in _in_order(_jobs(root, files)):
        for encoded in done.encoded:
            writer.put_encoded(encoded)
        if done.pieces is not None:
            [version] = done.versions.values()
            assert version.sha256
            writer.join(done.pieces, version.sha256, version.size)
        yield done.versions


def _in_order(jobs: Iterator[Callable[[], _Done]]) -> Iterator[_Done]:
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_WORKERS)) as pool:
        running: deque[Future[_Done]] = deque()
        for job in jobs:
            running.append(pool.submit(job))
            if len(running) > _JOBS_AHEAD:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


def _jobs(root: bytes, files: list[Wanted]) -> Iterator[Callable[[], _Done]]:
    group, size = [], 0
    for file in files:
        if file.size >= PIECE_SIZE:
            yield from _jobs_for_large(root, file)
            continue
        group.append(file)
        size += file.size
        if size >= _GROUP_BYTES or len(group) >= _GROUP_FILES:
            yield partial(_encode_files, root, group)
            group, size = [], 0
    yield partial(_encode_files, root, group)


def _jobs_for_large(root: bytes, file: Wanted) -> Iterator[Callable[[], _Done]]:
    """A job for each piece of a large file. It is read here, since its hash needs the pieces in order."""
    whole, size, digests = sha256(), 0, []
    try:
        for piece in pieces(root + b"/" + file.path, file.mode, file.size):
            whole.update(piece)
            size += len(piece)
            digests.append(sha256(piece).digest())
            yield partial(_encode_piece, digests[-1], piece)
    except OSError:
        return
    yield partial(_Done, [], {file.path: Version(whole.digest(), file.mode, size)}, digests)


def _encode_piece(digest: bytes, piece: bytes) -> _Done:
    return _Done([contents.encode(digest, piece)], {})


def _encode_files(root: bytes, files: list[Wanted]) -> _Done:
    done = _Done([], {})
    for file in files:
        try:
            data = b"".join(pieces(root + b"/" + file.path, file.mode, file.size))
        except OSError:
            continue
        digest = sha256(data).digest()
        done.encoded.append(contents.encode(digest, data))
        done.versions[file.path] = Version(digest, file.mode, len(data))
    return done
