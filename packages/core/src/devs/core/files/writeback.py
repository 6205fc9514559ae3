"""Putting versions on disk, or taking them off it. The caller makes sure that the recorder holds all that will go."""

import errno
import os
import stat
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import NamedTuple

from devs.core.base import paths
from devs.core.base.errors import DamagedError
from devs.core.files import identities, listing, reader
from devs.core.files.ignore import FINDER_FILE
from devs.core.files.scan import Written
from devs.core.platform import folding
from devs.core.store import contents
from devs.core.store.rows import Version
from devs.core.store.store import Store

TEMPORARY_NAME = b".devs-writing"  # one name is enough under the workspace lock, and a rerun clears what a kill left
# No scan records these, but a recorder that came with a cloned repository could name them.
_FORBIDDEN = frozenset((b"", b".", b"..", b".git", b".devs"))
_PROGRESS_EVERY = 16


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


# What to do to an entry of an open folder. One that puts a version there returns its stat.
_Step = Callable[[Store, int, bytes, Write], os.stat_result | None]


def write_all(store: Store, root: bytes, writes: Sequence[Write]) -> Outcome:
    """Apply `writes` under `root`. Doing so again after an interruption does only what is left."""
    return _apply(store, root, writes, partial(_create, root, {}))


def fill(store: Store, root: bytes, versions: Mapping[bytes, Version]) -> Outcome:
    """Write into a new folder that the caller throws away on failure, so that no file needs a temporary name."""
    with store.reading():  # or each content would take and drop SQLite's locks
        return _apply(store, root, [Write(path, None, version) for path, version in versions.items()], _create_in_place)


def _apply(store: Store, root: bytes, writes: Sequence[Write], create: _Step) -> Outcome:
    outcome = Outcome({}, [], {})
    ordered = sorted(writes, key=lambda write: write.path.rpartition(b"/"))  # folder by folder, parents first
    steps: list[tuple[_Step, Write]] = [
        *((_open_up, w) for w in ordered if w.old and w.old.is_folder),
        *((_remove, w) for w in reversed(ordered) if w.old and (not w.new or w.new.is_folder != w.old.is_folder)),
        *((create, w) for w in ordered if w.new),
        *((_set_folder_mode, w) for w in reversed(ordered) if w.new and w.new.is_folder),
    ]
    given_up = set()
    spellings = Counter(folding.fold(write.path) for write in writes)
    with _Folders(root) as folders:
        for done, (step, write) in enumerate(steps):
            if store.progress and done % _PROGRESS_EVERY == 0:
                store.progress("Writing files", done, len(steps))
            if write.path in given_up:
                continue
            has_twin = spellings[folding.fold(write.path)] > 1
            if has_twin and step in (_open_up, _remove) and folding.other_spelling(root, write.path):
                continue  # it is gone already, and what its name opens is its replacement
            folder, _, name = write.path.rpartition(b"/")
            try:
                if _is_forbidden(root, write.path):
                    raise OSError(errno.EINVAL, "no recorded path can lead there")
                descriptor = folders.open(folder, make=step is create)
                if step is create and create is not _create_in_place and descriptor is not None and not write.old:
                    _respell_folder(root, descriptor, write)
                if descriptor is not None and (status := step(store, descriptor, name, write)) and write.new:
                    outcome.written[write.path] = Written(write.new, listing.pack(status))
            except _ChangedError:
                given_up.add(write.path)
                outcome.changed.append(write.path)
            except OSError as error:
                given_up.add(write.path)
                outcome.failed[write.path] = error.strerror or str(error)
            except DamagedError as error:
                raise DamagedError(f"{paths.escape(write.path)}: {error}", error.hint) from error
    return outcome


def _is_forbidden(root: bytes, path: bytes) -> bool:
    if _FORBIDDEN.isdisjoint(folding.fold(path).split(b"/")):
        return False
    return not _FORBIDDEN.isdisjoint(path.split(b"/")) or folding.folds_names(root)


def _respell_folder(root: bytes, folder: int, write: Write) -> None:
    """A folder that still holds other things cannot make way for its twin, so it takes the twin's name."""
    if write.new and write.new.is_folder and (other := folding.other_spelling(root, write.path)):
        name, old_name = os.path.basename(write.path), os.path.basename(other)
        if stat.S_ISDIR(os.lstat(old_name, dir_fd=folder).st_mode):
            os.rename(old_name, name, src_dir_fd=folder, dst_dir_fd=folder)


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
                inner = _open_folder(descriptor, name, make)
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


def _open_folder(above: int, name: bytes, make: bool) -> int:
    flags = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
    try:
        return os.open(name, flags, dir_fd=above)
    except FileNotFoundError:
        if not make:
            raise
    os.mkdir(name, dir_fd=above)
    return os.open(name, flags, dir_fd=above)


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
        for litter in (TEMPORARY_NAME, FINDER_FILE):
            with suppress(FileNotFoundError):
                os.unlink(paths.join(name, litter), dir_fd=folder)
        os.rmdir(name, dir_fd=folder)
    elif there == write.old:
        os.unlink(name, dir_fd=folder)
    else:
        raise _ChangedError


def _create(
    root: bytes, linked: dict[tuple[int, int, Version], bytes], store: Store, folder: int, name: bytes, write: Write
) -> os.stat_result:
    """`linked` has the first path written for each file with several names, so that the others can link to it."""
    new = write.new
    assert new
    there = _on_disk(folder, name, write)
    if there == new or (there and there.is_folder and new.is_folder):
        return os.lstat(name, dir_fd=folder)
    if there != (write.old if write.old and write.old.is_folder == new.is_folder else None):
        raise _ChangedError
    if new.is_folder:
        _create_in_place(store, folder, name, write)
        _give_to_owner(store, folder, name, write)
        return os.lstat(name, dir_fd=folder)
    before = listing.stat_or_none(name, folder) if there else None
    with _temporary(folder):
        if before and (first := linked.get((before.st_dev, before.st_ino, new))):
            os.link(root + b"/" + first, TEMPORARY_NAME, dst_dir_fd=folder, follow_symlinks=False)
        else:
            _create_in_place(store, folder, TEMPORARY_NAME, write, before)
            if not (before and new.is_file):
                _give_to_owner(store, folder, TEMPORARY_NAME, write)
        after = listing.stat_or_none(name, folder)
        if (before and listing.pack(before)) != (after and listing.pack(after)):
            raise _ChangedError  # while the new bytes were being written
        os.rename(TEMPORARY_NAME, name, src_dir_fd=folder, dst_dir_fd=folder)
    if before and before.st_nlink > 1:
        linked.setdefault((before.st_dev, before.st_ino, new), write.path)
    return os.lstat(name, dir_fd=folder)


def _give_to_owner(store: Store, folder: int, name: bytes, write: Write) -> None:
    """Or what root brings back would be root's."""
    if os.geteuid() == 0 and write.new:
        above = os.fstat(folder)
        owner = identities.of(store, write.path).owner or (above.st_uid, above.st_gid)
        with suppress(OSError):  # as on a disk that has no owners
            os.chown(name, *owner, dir_fd=folder, follow_symlinks=False)
        if write.new.is_file and write.new.mode & (stat.S_ISUID | stat.S_ISGID):  # chown clears those
            os.chmod(name, stat.S_IMODE(write.new.mode), dir_fd=folder)


def _create_in_place(
    store: Store, folder: int, name: bytes, write: Write, replaced: os.stat_result | None = None
) -> os.stat_result:
    """It fails if anything has that name."""
    new = write.new
    assert new and new.sha256 is not None
    if new.is_file:
        return _write_file(store, folder, name, new, replaced)
    if new.is_folder:
        os.mkdir(name, 0o700, dir_fd=folder)
    else:
        os.symlink(contents.read(store, new.sha256), name, dir_fd=folder)
    return os.lstat(name, dir_fd=folder)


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


def _write_file(
    store: Store, folder: int, name: bytes, version: Version, replaced: os.stat_result | None
) -> os.stat_result:
    assert version.sha256
    mode = 0o600 if replaced else version.mode & 0o777  # its group may be about to change
    descriptor = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode, dir_fd=folder)
    try:
        for piece in contents.stream(store, version.sha256):
            while piece:
                piece = piece[os.write(descriptor, piece) :]
        if replaced:
            with suppress(OSError):  # only root may keep another's ownership
                os.fchown(descriptor, replaced.st_uid, replaced.st_gid)
        status = os.fstat(descriptor)
        if status.st_mode == version.mode:
            return status
        os.fchmod(descriptor, stat.S_IMODE(version.mode))
        return os.fstat(descriptor)
    finally:
        os.close(descriptor)


def _set_folder_mode(store: Store, folder: int, name: bytes, write: Write) -> None:
    assert write.new
    if not stat.S_ISDIR(os.lstat(name, dir_fd=folder).st_mode):
        raise _ChangedError
    os.chmod(name, stat.S_IMODE(write.new.mode), dir_fd=folder)
