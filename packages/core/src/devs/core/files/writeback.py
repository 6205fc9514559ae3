"""Putting versions on disk. Only `history.operation` calls this, once the recorder holds all that will be replaced."""

import errno
import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from devs.core.base import names
from devs.core.files import listing, reader
from devs.core.files.scan import Written
from devs.core.store import contents
from devs.core.store.rows import Version
from devs.core.store.store import Store

TEMPORARY_NAME = b".devs-writing"  # one name is enough under the workspace lock, and a rerun clears what a kill left
# No scan records these, but a recorder that came with a cloned repository could name them.
_FORBIDDEN = frozenset((b"", b".", b"..", b".git", b".devs"))


class Write(NamedTuple):
    path: bytes
    old: Version | None
    new: Version | None


class Outcome(NamedTuple):
    written: dict[bytes, Written]
    changed: list[bytes]  # left alone, because they no longer hold what the plan expected
    failed: dict[bytes, str]  # what the system said


class _ChangedError(Exception):
    pass


def write_all(store: Store, root: bytes, writes: Sequence[Write]) -> Outcome:
    """Apply `writes` under `root`. Doing so again after an interruption does only what is left."""
    outcome = Outcome({}, [], {})
    ordered = sorted(writes, key=lambda write: write.path)
    steps = [
        *((_open_up, w) for w in ordered if w.old and w.old.is_folder),
        *((_remove, w) for w in reversed(ordered) if w.old and (not w.new or w.new.is_folder != w.old.is_folder)),
        *((_create, w) for w in ordered if w.new),
        *((_set_folder_mode, w) for w in reversed(ordered) if w.new and w.new.is_folder),
    ]
    given_up = set()
    with _Folders(root) as folders:
        for done, (step, write) in enumerate(steps):
            if store.progress:
                store.progress("Writing files", done, len(steps))
            if write.path in given_up:
                continue
            folder, _, name = write.path.rpartition(b"/")
            try:
                if not _FORBIDDEN.isdisjoint(write.path.split(b"/")):
                    raise OSError(errno.EINVAL, "no recorded path can lead there")
                descriptor = folders.open(folder, make=step is _create)
                if descriptor is not None:
                    step(store, descriptor, name, write)
                    if step is _create and write.new:
                        status = os.lstat(name, dir_fd=descriptor)
                        outcome.written[write.path] = Written(write.new, listing.pack(status))
            except _ChangedError:
                given_up.add(write.path)
                outcome.changed.append(write.path)
            except OSError as error:
                given_up.add(write.path)
                outcome.failed[write.path] = error.strerror or str(error)
    return outcome


class _Folders:
    """Opens folders one component at a time, so that no symlink is passed through. It keeps the last one open."""

    def __init__(self, root: bytes) -> None:
        self._root = os.open(root, os.O_RDONLY | os.O_DIRECTORY)
        self._last: tuple[bytes, int] | None = None

    def __enter__(self) -> "_Folders":
        return self

    def __exit__(self, *_: object) -> None:
        self._forget()
        os.close(self._root)

    def open(self, folder: bytes, *, make: bool) -> int | None:
        """None if it is not there and need not be made."""
        if self._last and self._last[0] == folder:
            return self._last[1]
        self._forget()
        descriptor = os.dup(self._root)
        for name in folder.split(b"/") if folder else ():
            try:
                if make and not listing.stat_or_none(name, descriptor):
                    os.mkdir(name, dir_fd=descriptor)
                inner = os.open(name, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=descriptor)
            except OSError as error:
                if not make and error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP):
                    return None
                raise
            finally:
                os.close(descriptor)
            descriptor = inner
        self._last = (folder, descriptor)
        return descriptor

    def _forget(self) -> None:
        if self._last:
            os.close(self._last[1])
            self._last = None


def _on_disk(folder: int, name: bytes, write: Write) -> Version | None:
    """What is there now, from its bytes: a stat is not proof enough to overwrite."""
    status = listing.stat_or_none(name, folder)
    if status is None:
        return None
    mode = reader.LINK_MODE if stat.S_ISLNK(status.st_mode) else status.st_mode
    if stat.S_ISDIR(mode):
        return Version(b"", mode, 0)
    if not any(side and (side.mode, side.size) == (mode, status.st_size) for side in (write.old, write.new)):
        raise _ChangedError
    digest, size = reader.digest_of(reader.pieces(name, mode, status.st_size, folder))
    return Version(digest, mode, size)


def _open_up(store: Store, folder: int, name: bytes, write: Write) -> None:
    """A read-only folder that is to change or go must first let its entries change."""
    status = listing.stat_or_none(name, folder)
    if status and stat.S_ISDIR(status.st_mode) and status.st_mode & 0o700 != 0o700:
        os.chmod(name, stat.S_IMODE(status.st_mode) | 0o700, dir_fd=folder)


def _remove(store: Store, folder: int, name: bytes, write: Write) -> None:
    assert write.old
    there = _on_disk(folder, name, write)
    if there is None or there == write.new or (there.is_folder and write.new and write.new.is_folder):
        return
    if there.is_folder and write.old.is_folder:
        with suppress(FileNotFoundError):
            os.unlink(names.join(name, TEMPORARY_NAME), dir_fd=folder)
        os.rmdir(name, dir_fd=folder)
    elif there == write.old:
        os.unlink(name, dir_fd=folder)
    else:
        raise _ChangedError


def _create(store: Store, folder: int, name: bytes, write: Write) -> None:
    new = write.new
    assert new and new.sha256 is not None
    there = _on_disk(folder, name, write)
    if there == new or (there and there.is_folder and new.is_folder):
        return
    if there != (write.old if write.old and write.old.is_folder == new.is_folder else None):
        raise _ChangedError
    if new.is_folder:
        os.mkdir(name, 0o700, dir_fd=folder)
        return
    before = listing.stat_or_none(name, folder) if there else None
    with _temporary(folder):
        if new.is_file:
            _write_file(store, folder, new, before)
        else:
            os.symlink(contents.read(store, new.sha256), TEMPORARY_NAME, dir_fd=folder)
        after = listing.stat_or_none(name, folder)
        if (before and listing.pack(before)) != (after and listing.pack(after)):
            raise _ChangedError  # while the new bytes were being written
        os.rename(TEMPORARY_NAME, name, src_dir_fd=folder, dst_dir_fd=folder)


@contextmanager
def _temporary(folder: int) -> Iterator[None]:
    with suppress(FileNotFoundError):
        os.unlink(TEMPORARY_NAME, dir_fd=folder)
    try:
        yield
    except BaseException:
        with suppress(OSError):
            os.unlink(TEMPORARY_NAME, dir_fd=folder)
        raise


def _write_file(store: Store, folder: int, version: Version, replaced: os.stat_result | None) -> None:
    assert version.sha256
    descriptor = os.open(TEMPORARY_NAME, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder)
    with open(descriptor, "wb") as file:
        file.writelines(contents.stream(store, version.sha256))
        file.flush()
        if replaced:
            with suppress(OSError):  # only root may keep another's ownership
                os.fchown(descriptor, replaced.st_uid, replaced.st_gid)
        os.fchmod(descriptor, stat.S_IMODE(version.mode))


def _set_folder_mode(store: Store, folder: int, name: bytes, write: Write) -> None:
    assert write.new
    if not stat.S_ISDIR(os.lstat(name, dir_fd=folder).st_mode):
        raise _ChangedError
    os.chmod(name, stat.S_IMODE(write.new.mode), dir_fd=folder)
