"""Writing recorded files into a folder that was just made.

Nothing there can be lost, so this leaves out the checks and temporary names of `files.writeback`, which cost more
than the writing itself.
"""

import os
import stat
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from hashlib import sha256

from devs.core.base import names
from devs.core.base.errors import DamagedError
from devs.core.files import listing
from devs.core.files.scan import Written
from devs.core.store import contents
from devs.core.store.rows import Version
from devs.core.store.store import Store

_BATCH = 100
_NEW_FILE = os.O_WRONLY | os.O_CREAT | os.O_EXCL


def fill(store: Store, root: bytes, versions: Mapping[bytes, Version]) -> dict[bytes, Written]:
    """Raises DamagedError if a content cannot be had."""
    folders = {path for path, version in versions.items() if version.is_folder}
    for parent in {*map(names.parent, versions)} - folders - {b""}:
        folders.update((parent, *names.ancestors(parent)))
    files = [(path, version) for path, version in versions.items() if version.sha256]
    written = {}
    descriptor = os.open(root, os.O_RDONLY | os.O_DIRECTORY)
    try:
        # Every folder is made before any link, so no later path can pass through one.
        for folder in sorted(folders):
            if folder.rpartition(b"/")[2] in (b"", b".", b".."):
                raise DamagedError(f"the path {names.escape(folder)} leaves the workspace", "devs verify")
            os.mkdir(folder, dir_fd=descriptor)
        for path, version, pieces in _with_contents(store, files):
            try:
                written[path] = Written(version, listing.pack(_write(descriptor, path, version, pieces)))
            except DamagedError as error:
                raise DamagedError(f"{names.escape(path)}: {error}", error.hint) from error
        for folder in sorted(folders & versions.keys(), reverse=True):
            os.chmod(folder, stat.S_IMODE(versions[folder].mode), dir_fd=descriptor)
    finally:
        os.close(descriptor)
    return written


def _with_contents(
    store: Store, files: list[tuple[bytes, Version]]
) -> Iterator[tuple[bytes, Version, Iterable[bytes]]]:
    """Most versions stand alone in one row, and are fetched many at a time."""
    for start in range(0, len(files), _BATCH):
        if store.progress:
            store.progress("Writing files", start, len(files))
        batch = files[start : start + _BATCH]
        select = "SELECT sha256, codec, data FROM contents WHERE codec IN ('raw', 'zstd') AND sha256 IN"
        rows = store.rows(f"{select} ({','.join('?' * len(batch))})", *(version.sha256 for _, version in batch))
        stored = {row[0]: row for row in rows}
        for path, version in batch:
            assert version.sha256
            data = None
            if row := stored.get(version.sha256):
                with suppress(ValueError):
                    data = contents.decode(row[1], row[2], None, version.size)
            is_sound = data is not None and sha256(data).digest() == version.sha256
            yield path, version, [data or b""] if is_sound else contents.stream(store, version.sha256)


def _write(root: int, path: bytes, version: Version, pieces: Iterable[bytes]) -> os.stat_result:
    if not version.is_file:
        os.symlink(b"".join(pieces), path, dir_fd=root)
        return os.lstat(path, dir_fd=root)
    descriptor = os.open(path, _NEW_FILE, version.mode & 0o777, dir_fd=root)
    try:
        for piece in pieces:
            while piece:
                piece = piece[os.write(descriptor, piece) :]
        status = os.fstat(descriptor)
        if status.st_mode == version.mode:
            return status
        os.fchmod(descriptor, stat.S_IMODE(version.mode))
        return os.fstat(descriptor)
    finally:
        os.close(descriptor)
