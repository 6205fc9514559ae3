"""Who is at the other end of a Unix socket."""

import os
import socket
import struct
import sys


def is_this_user(caller: socket.socket) -> bool:
    """The socket's private folder keeps others out everywhere. Linux can also say who is calling."""
    return sys.platform != "linux" or _credentials(caller)[1] == os.geteuid()


def peer_pid(caller: socket.socket) -> int | None:
    """The caller's number as seen from here, on systems where it may know itself by another."""
    return _credentials(caller)[0] if sys.platform == "linux" else None


def _credentials(caller: socket.socket) -> tuple[int, ...]:
    return struct.unpack("iII", caller.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
