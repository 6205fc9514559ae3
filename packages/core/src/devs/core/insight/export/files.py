"""Writing an export so that it is whole or absent."""

import errno
import filecmp
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path

from devs.core.base.atomic import locked
from devs.core.platform.syncing import sync_file

_WAIT_SECONDS = 600


@contextmanager
def _staging(folder: str, recorder_dir: str) -> Iterator[str]:
    """A hidden folder to write in. It takes the place of any that a killed export of this recorder left there."""
    # Other machines may be exporting to the same folder now, and locks there cannot be relied on.
    owner = sha256(os.fsencode(f"{os.uname().nodename} {recorder_dir}")).hexdigest()[:16]
    prefix = f".devs-export-{owner}-"
    with locked(os.path.join(recorder_dir, "staging.lock"), _WAIT_SECONDS):
        for left in Path(folder).glob(f"{prefix}*"):
            shutil.rmtree(left, ignore_errors=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=prefix) as staging:
            yield staging


@contextmanager
def replacing(path: str, recorder_dir: str) -> Iterator[str]:
    """A new file, for its owner's eyes only, that takes the name `path` if the block ends well."""
    with _staging(os.path.dirname(path), recorder_dir) as staging:
        descriptor, temporary = tempfile.mkstemp(dir=staging)
        os.close(descriptor)
        yield temporary
        sync_file(temporary)
        os.replace(temporary, path)


class StagedFolder:
    """Files that join a folder together, once all are written. One that the folder has already is left as it is."""

    def __init__(self, folder: str, staging: str) -> None:
        self._folder, self._staging = folder, staging
        self._changed: list[tuple[str, str]] = []

    def has(self, *names: str) -> bool:
        return os.path.isfile(os.path.join(self._folder, *names))

    @contextmanager
    def file(self, *names: str) -> Iterator[str]:
        # It has no suffix, so that no reader's pattern finds it.
        descriptor, temporary = tempfile.mkstemp(dir=self._staging)
        os.close(descriptor)
        yield temporary
        target = os.path.join(self._folder, *names)
        if self.has(*names):
            if filecmp.cmp(temporary, target, shallow=False):
                os.unlink(temporary)
                return
            shutil.copymode(target, temporary)  # its owner may have opened it to the team
        sync_file(temporary)
        self._changed.append((temporary, target))

    def publish(self) -> int:
        """Returns how many files were new or different."""
        for _, target in self._changed:
            _check_writable(target)
        for temporary, target in self._changed:
            os.makedirs(os.path.dirname(target), exist_ok=True)
            os.replace(temporary, target)
        return len(self._changed)


@contextmanager
def staged(folder: str, recorder_dir: str) -> Iterator[StagedFolder]:
    is_new = not os.path.exists(folder)
    os.makedirs(folder, exist_ok=True)
    try:
        with _staging(folder, recorder_dir) as staging:
            yield StagedFolder(folder, staging)
    except BaseException:
        if is_new:
            with suppress(OSError):
                os.rmdir(folder)
        raise


def _check_writable(target: str) -> None:
    if os.path.isdir(target):
        raise OSError(errno.EISDIR, f"{target} is a folder")
    folder = os.path.dirname(target)
    while not os.path.lexists(folder):
        folder = os.path.dirname(folder)
    if not (os.path.isdir(folder) and os.access(folder, os.W_OK | os.X_OK)):
        raise OSError(errno.EACCES, f"{folder} is not a folder that you may write to")
