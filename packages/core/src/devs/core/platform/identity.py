"""Telling a folder from another that was made in its place, which often gets the same inode number."""

import fcntl
import os
import sys
from contextlib import suppress

_GET_INODE_GENERATION = 0x80087601  # Linux's FS_IOC_GETVERSION


def folder_identity(path: str) -> bytes:
    descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
    try:
        status, generation = os.fstat(descriptor), b""
        if sys.platform == "linux":
            with suppress(OSError):
                generation = fcntl.ioctl(descriptor, _GET_INODE_GENERATION, bytes(8))
        return f"{status.st_ino} {generation.hex()} {getattr(status, 'st_birthtime', '')}".encode()
    finally:
        os.close(descriptor)
