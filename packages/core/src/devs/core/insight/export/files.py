"""Writing an export so that it is whole or absent."""

import errno
import filecmp
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from devs.core.platform.syncing import sync_file


@contextmanager
def replacing(path: str) -> Iterator[str]:
    """A new file, for its owner's eyes only, that takes the name `path` if the block ends well."""
    descriptor, temporary = tempfile.mkstemp(dir=os.path.dirname(path), prefix=".devs-export-")
    os.close(descriptor)
    try:
        yield temporary
        sync_file(temporary)
        os.replace(temporary, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(temporary)


class StagedFolder:
    """Files that join a folder together, once all are written. One that the folder has already is left as it is."""

    def __init__(self, folder: str, staging: str) -> None:
        self._folder, self._staging = folder, staging
        self._changed: list[tuple[str, str]] = []

    @contextmanager
    def file(self, *names: str) -> Iterator[str]:
        # It has no suffix, so that no reader's pattern finds it.
        descriptor, temporary = tempfile.mkstemp(dir=self._staging)
        os.close(descriptor)
        yield temporary
        target = os.path.join(self._folder, *names)
        if os.path.isfile(target):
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
def staged(folder: str) -> Iterator[StagedFolder]:
    is_new = not os.path.exists(folder)
    os.makedirs(folder, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory(dir=folder, prefix=".devs-export-") as staging:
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
