"""Copying a file without copying its bytes, on APFS, btrfs and XFS."""

import errno
import fcntl
import os
import sys

_FICLONE = 0x40049409
_CLONE_NOFOLLOW, _CLONE_NOOWNERCOPY = 1, 2
_CANNOT_CLONE = (errno.EXDEV, errno.ENOTSUP, errno.EOPNOTSUPP, errno.EINVAL, errno.ENOTTY, errno.ENOSYS, errno.EPERM)


def clone_file(source: str | bytes, target: str | bytes) -> bool:
    """Make the new file `target`, with mode 0600, share the blocks of the regular file `source`.

    Returns False, leaving no `target`, where the disk cannot do that. Other failures raise OSError. On Linux it opens
    `source`, which drops this process's SQLite locks on it.
    """
    try:
        if sys.platform == "darwin":
            _clonefile(source, target)
        elif sys.platform == "linux":
            _ficlone(source, target)
        else:
            return False
    except OSError as error:
        if error.errno in _CANNOT_CLONE:
            return False
        raise
    return True


def _clonefile(source: str | bytes, target: str | bytes) -> None:
    from devs.core.platform import libc

    libc.call("clonefile", os.fsencode(source), os.fsencode(target), _CLONE_NOFOLLOW | _CLONE_NOOWNERCOPY)
    os.chmod(target, 0o600, follow_symlinks=not os.path.islink(target))


def _ficlone(source: str | bytes, target: str | bytes) -> None:
    original = os.open(source, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        clone = os.open(target, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        try:
            fcntl.ioctl(clone, _FICLONE, original)
        except OSError:
            os.unlink(target)
            raise
        finally:
            os.close(clone)
    finally:
        os.close(original)
