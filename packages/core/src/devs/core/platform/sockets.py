"""Who is at the other end of a Unix socket."""

import os
import socket
import struct
import sys


def is_this_user(caller: socket.socket) -> bool:
    """The socket's private folder keeps others out everywhere. Linux can also say who is calling."""
    if sys.platform != "linux":
        return True
    _, user, _ = struct.unpack("iII", caller.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
    return bool(user == os.geteuid())
