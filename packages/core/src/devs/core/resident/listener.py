"""The resident's side of the socket. While it is busy, a thread accepts hooks and sends them heartbeats."""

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
_ACTIVE_SECONDS = 5.0  # after a caller, during which the thread only looks in at each pulse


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
        # Each thread wakes the other through these. The accepting one ends when the other's end is shut.
        self._wakeup, self._bell_push = socket.socketpair()
        self._wakeup.setblocking(False)
        self._bell_push.setblocking(False)
        self._callers: deque[socket.socket] = deque()  # the first is being served
        self._lock = threading.Lock()
        self._turn_away_at = float("inf")
        self._active_until = 0.0
        self._thread = threading.Thread(target=self._accept_loop, name="listener", daemon=True)
        self._thread.start()

    def wake(self) -> None:
        """Wake the thread that is in `wait`."""
        with suppress(OSError):
            self._bell_push.send(b"!")

    def wait(self, others: list[int], seconds: float) -> None:
        """Until there is a caller, `wake` is called, or one of the other descriptors can be read."""
        wakeup = self._wakeup.fileno()
        if wakeup in select.select([self._listener.fileno(), wakeup, *others], [], [], seconds)[0]:
            self._wakeup.recv(4096)

    def has_caller(self) -> bool:
        return bool(self._callers) or self._accept()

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
        self._wakeup.shutdown(socket.SHUT_WR)
        self._thread.join()
        for one in (self._listener, self._wakeup, self._bell_push, *self._callers):
            one.close()

    def _accept_loop(self) -> None:
        while True:
            # Waking this thread for each hook would cost the hook two handovers of the interpreter's lock.
            is_active = self._callers or time.monotonic() < self._active_until
            waited = [self._bell_push] if is_active else [self._bell_push, self._listener]
            ready = select.select(waited, [], [], protocol.HEARTBEAT_SECONDS if is_active else None)[0]
            if self._bell_push in ready and not self._bell_push.recv(4096):
                return
            while self._accept():
                self.wake()
            with self._lock:
                while self._callers and time.monotonic() >= self._turn_away_at:
                    self._callers.popleft().close()
                for caller in self._callers:
                    with suppress(OSError):
                        caller.send(protocol.HEARTBEAT)

    def _accept(self) -> bool:
        try:
            caller = self._listener.accept()[0]
        except (BlockingIOError, ConnectionError):
            return False
        if not is_this_user(caller):
            caller.close()
            return False
        caller.setblocking(False)
        with self._lock:
            self._callers.append(caller)
        now = time.monotonic()
        was_resting, self._active_until = now >= self._active_until - 1, now + _ACTIVE_SECONDS
        if was_resting:  # the thread may not have seen this caller come, and has to give it a pulse
            self._wakeup.send(b"!")
        return True
