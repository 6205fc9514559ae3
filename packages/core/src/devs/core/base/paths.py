r"""Paths are bytes. This is the one escape with which they become text, and its inverse.

A backslash is doubled, and a byte that is not UTF-8 becomes `\xNN`.
"""

import os


def escape(path: bytes) -> str:
    return path.replace(b"\\", b"\\\\").decode("utf-8", "backslashreplace")


def unescape(text: str) -> bytes:
    """Undo `escape`. Any `\\xNN` is taken, and any other lone backslash stands for itself."""
    raw = text.encode("utf-8", "surrogateescape")
    if b"\\" not in raw:
        return raw
    import re

    return re.sub(rb"\\\\|\\x([0-9a-fA-F]{2})", lambda m: bytes([int(m[1], 16)]) if m[1] else b"\\", raw)


def escape_absolute(path: str | os.PathLike[str]) -> str:
    """For a path as `os` gives it, such as a workspace's root."""
    return escape(os.fsencode(path))


def unescape_absolute(text: str) -> str:
    return os.fsdecode(unescape(text))


def parent(path: bytes) -> bytes:
    """The folder of a workspace-relative path; the root is `b""`."""
    return path.rpartition(b"/")[0]


def ancestors(path: bytes) -> list[bytes]:
    """The folders above a workspace-relative path, nearest first, without the root."""
    found = []
    while path := parent(path):
        found.append(path)
    return found


def join(folder: bytes, name: bytes) -> bytes:
    return folder + b"/" + name if folder else name


def is_under(path: bytes, folder: bytes) -> bool:
    """Whether `path` is `folder` itself or lies inside it."""
    return not folder or path == folder or path.startswith(folder + b"/")
