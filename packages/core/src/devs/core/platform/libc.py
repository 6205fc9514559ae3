"""Calls to the C library that `os` lacks. Import it where it is used: `ctypes` is slow to load."""

import ctypes
import os

library = ctypes.CDLL(None, use_errno=True)
buffer = ctypes.create_string_buffer
size = ctypes.c_size_t


def call(name: str, *arguments: object) -> int:
    """Call a function that returns -1 and sets errno on failure, which raises OSError."""
    result: int = getattr(library, name)(*arguments)
    if result < 0:
        raise last_error()
    return result


def last_error() -> OSError:
    code = ctypes.get_errno()
    return OSError(code, os.strerror(code))
