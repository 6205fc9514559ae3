"""The resident's side of the socket. A thread accepts hooks, and sends heartbeats to those that wait."""

import os
import select
import socket
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from devs.core.client import protocol
from devs.core.platform.sockets import is_this_user, peer_pid

_READ_SECONDS = 1.0
_MAX_ABSENCE = 5.0


class Listener:
    def __init__(self, path: str) -> None:
        self._path = path
        self._listener = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM)
        with suppress(FileNotFoundError):
            os.unlink(path)  # left by a resident that was killed
        self._listener.bind(path)
        self._inode = os.lstat(path).st_ino
        self._listener.listen(256)
        self._listener.setblocking(False)
        # The thread writes to one end when a caller has come, and ends when the other end is shut.
        self.wakeup, self._bell_push = socket.socketpair()
        self.wakeup.setblocking(False)
        self._bell_push.setblocking(False)
        self._callers: deque[socket.socket] = deque()  # the first is being served
        self._lock = threading.Lock()
        self._turn_away_at = float("inf")
        self._thread = threading.Thread(target=self._accept_loop, name="listener", daemon=True)
        self._thread.start()

    def wake(self) -> None:
        """Wake the thread that waits on `wakeup`."""
        with suppress(OSError):
            self._bell_push.send(b"!")

    def has_caller(self) -> bool:
        with suppress(BlockingIOError):
            self.wakeup.recv(4096)
        return bool(self._callers)

    def request(self) -> list[bytes] | None:
        """The first caller's fields. None if malformed, or if the caller has given up and done the work itself."""
        caller, frame = self._callers[0], bytearray()
        try:
            while not protocol.is_whole(frame):
                if not select.select([caller], [], [], _READ_SECONDS)[0] or not (chunk := caller.recv(1 << 16)):
                    return None
                frame += chunk
                if len(frame) > protocol.MAX_MESSAGE_SIZE:
                    return None
            return None if select.select([caller], [], [], 0)[0] else protocol.fields_of(bytes(frame))
        except (OSError, ValueError):
            return None

    def caller_pid(self) -> int | None:
        return peer_pid(self._callers[0])

    def answer(self, text: str | None) -> None:
        with self._lock:
            caller = self._callers.popleft()
        with caller, suppress(OSError):
            caller.settimeout(_READ_SECONDS)
            caller.sendall(protocol.ANSWER + protocol.framed(*([] if text is None else [os.fsencode(text)])))

    @contextmanager
    def unattended(self) -> Iterator[None]:
        """Mark background work. If it takes long, new requests are declined, so that no agent is held up."""
        self._turn_away_at = time.monotonic() + _MAX_ABSENCE
        try:
            yield
        finally:
            with self._lock:
                self._turn_away_at = float("inf")

    def is_reachable(self) -> bool:
        try:
            return os.lstat(self._path).st_ino == self._inode and self._thread.is_alive()
        except OSError:
            return False

    def close(self) -> None:
        """Stop listening. Hooks that are still waiting record their own events."""
        with suppress(OSError):
            if os.lstat(self._path).st_ino == self._inode:
                os.unlink(self._path)
        self.wakeup.shutdown(socket.SHUT_WR)
        self._thread.join()
        for one in (self._listener, self.wakeup, self._bell_push, *self._callers):
            one.close()

    def _accept_loop(self) -> None:
        pulse_at = 0.0
        while True:
            patience = protocol.PULSE_SECONDS if self._callers else None
            ready = select.select([self._listener, self._bell_push], [], [], patience)[0]
            if self._bell_push in ready:
                return
            if not self._callers:
                pulse_at = time.monotonic() + protocol.PULSE_SECONDS
            if ready:
                self._accept()
            if time.monotonic() >= pulse_at:
                pulse_at = time.monotonic() + protocol.PULSE_SECONDS
                with self._lock:
                    while self._callers and time.monotonic() >= self._turn_away_at:
                        self._callers.popleft().close()
                    for caller in self._callers:
                        with suppress(OSError):
                            caller.send(protocol.PULSE)

    def _accept(self) -> None:
        try:
            caller = self._listener.accept()[0]
        except (BlockingIOError, ConnectionError):
            return
        if not is_this_user(caller):
            caller.close()
            return
        caller.setblocking(False)
        with self._lock:
            self._callers.append(caller)
        self.wake()
