"""Reading files into the content store, on all cores when there are many."""

import errno
import os
import stat
import time
from collections.abc import Iterator, Sequence
from hashlib import sha256
from typing import NamedTuple

from devs.core.files.walk import check_deadline
from devs.core.store import contents
from devs.core.store.contents import PIECE_SIZE
from devs.core.store.rows import Version
from devs.core.store.store import Store

LINK_MODE = stat.S_IFLNK | 0o777
_WORTH_THREADS = 200  # files
_WORTH_THREADS_BYTES = 16 << 20
_BATCH_FILES, _BATCH_BYTES = 1000, 32 << 20
_BYTES_PER_SECOND = 80e6  # hashed, compressed and stored, on a slow machine


class Wanted(NamedTuple):
    path: bytes
    mode: int
    size: int
    neighbour: bytes | None  # the hash of the version that it replaces


# A version; None if the file has vanished; or why it could not be captured.
Outcome = Version | str | None


def read_all(store: Store, wanted: Sequence[Wanted], *, keep: bool = True) -> dict[bytes, Outcome]:
    """Hash each file and, with `keep`, store its content."""
    writer = contents.Writer(store) if keep else None
    outcomes: dict[bytes, Outcome] = {}
    fresh = [file for file in wanted if file.neighbour is None] if keep else []
    if writer and (len(fresh) >= _WORTH_THREADS or sum(file.size for file in fresh) >= _WORTH_THREADS_BYTES):
        from devs.core.files.bulk import store_on_all_cores

        for stored in store_on_all_cores(store.root, fresh, writer):
            outcomes.update(stored)
            _report(store, len(outcomes), len(wanted))
    for file in wanted:
        if file.path not in outcomes:
            outcomes[file.path] = read_one(store.root, file, writer, store.settings.max_file_size)
            _report(store, len(outcomes), len(wanted))
    if writer:
        writer.flush()
    return outcomes


def read_until(store: Store, wanted: Sequence[Wanted], until: float) -> dict[bytes, Outcome]:
    """Store the smallest files first, and leave out those that would take past `until`, by time.monotonic."""
    outcomes: dict[bytes, Outcome] = {}
    for batch in batches(wanted):
        size = sum(file.size for file in batch)
        is_owed = not outcomes and size <= _BATCH_BYTES  # so an ordinary step is whole, however slow its scan was
        if not is_owed and time.monotonic() + size / _BYTES_PER_SECOND > until:
            break
        outcomes.update(read_all(store, batch))
    return outcomes


def batches(wanted: Sequence[Wanted]) -> Iterator[list[Wanted]]:
    """The smallest files first. A batch takes a fraction of a second to store, unless it is one large file."""
    batch: list[Wanted] = []
    size = 0
    for file in sorted(wanted, key=lambda file: file.size):
        if batch and (len(batch) == _BATCH_FILES or size + file.size > _BATCH_BYTES):
            yield batch
            batch, size = [], 0
        batch.append(file)
        size += file.size
    if batch:
        yield batch


def read_one(root: bytes, file: Wanted, writer: contents.Writer | None, largest: int) -> Outcome:
    try:
        source = pieces(root + b"/" + file.path, file.mode, largest)
        if writer is None:
            digest, size = digest_of(source)
        elif file.size < PIECE_SIZE:
            data = b"".join(source)
            digest, size = writer.put(data, file.neighbour), len(data)
        else:
            digest, size = writer.put_pieces(source, file.neighbour)
    except OSError as error:
        if error.errno in (errno.EMFILE, errno.ENFILE, errno.ENOMEM):
            raise
        if error.errno in (errno.ENOENT, errno.ENOTDIR):
            return None
        return "too_large" if error.errno == errno.EFBIG else "unreadable"
    return Version(digest, file.mode, size)


def digest_of(source: Iterator[bytes]) -> tuple[bytes, int]:
    digest, size = sha256(), 0
    for piece in source:
        digest.update(piece)
        size += len(piece)
    return digest.digest(), size


def pieces(path: bytes, mode: int, largest: int, folder: int | None = None) -> Iterator[bytes]:
    """A file's bytes, or a link's target. A link is never followed, and a pipe never waited for."""
    if stat.S_ISLNK(mode):
        yield os.readlink(path, dir_fd=folder)
        return
    descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            raise OSError(errno.EINVAL, "no longer a regular file")
        total, step = 0, min(status.st_size + 1, PIECE_SIZE)
        while piece := os.read(descriptor, step):
            total += len(piece)
            if total > largest:
                raise OSError(errno.EFBIG, "too large")
            yield piece
            step = PIECE_SIZE if total != status.st_size else 1
    finally:
        os.close(descriptor)


def _report(store: Store, done: int, total: int) -> None:
    check_deadline(store)
    if store.progress:
        store.progress("Recording files", done, total)
