"""Making a write survive a power cut."""

import fcntl
import os
from contextlib import suppress


def sync(descriptor: int) -> None:
    # On a Mac, fsync leaves the bytes in the drive's cache. Not every file system there has F_FULLFSYNC.
    if full := getattr(fcntl, "F_FULLFSYNC", None):
        with suppress(OSError):
            fcntl.fcntl(descriptor, full)
            return
    os.fsync(descriptor)


def sync_file(path: str | bytes) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        sync(descriptor)
    finally:
        os.close(descriptor)


def sync_folder(folder: str | bytes) -> None:
    # Some file systems cannot sync a folder, and its entries are in place either way.
    with suppress(OSError):
        sync_file(folder)
