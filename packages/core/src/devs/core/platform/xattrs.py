"""Extended attributes, where the file system has them. The thin hook imports this, so it uses `os` alone."""

import os
import sys

_MAX_SIZE = 8192


def read(path: str, name: str) -> bytes:
    """Empty if there is none."""
    try:
        if sys.platform == "darwin":
            return _read_on_mac(path, name)
        return os.getxattr(path, name) if hasattr(os, "getxattr") else b""
    except OSError:
        return b""


def write(path: str, name: str, value: bytes) -> None:
    """Does nothing where the file system refuses."""
    try:
        if sys.platform == "darwin":
            from devs.core.platform import libc

            libc.call("setxattr", os.fsencode(path), name.encode(), value, libc.size(len(value)), 0, 0)
        elif hasattr(os, "setxattr"):
            os.setxattr(path, name, value)
    except OSError:
        return


def remove(path: str, name: str) -> None:
    try:
        if sys.platform == "darwin":
            from devs.core.platform import libc

            libc.call("removexattr", os.fsencode(path), name.encode(), 0)
        elif hasattr(os, "removexattr"):
            os.removexattr(path, name)
    except OSError:
        return


def _read_on_mac(path: str, name: str) -> bytes:
    from devs.core.platform import libc

    value = libc.buffer(_MAX_SIZE)
    length = libc.call("getxattr", os.fsencode(path), name.encode(), value, libc.size(_MAX_SIZE), 0, 0)
    return value.raw[:length]
