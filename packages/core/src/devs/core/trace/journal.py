"""What a traced run has saved and touched, as files in the vault.

traces/ID/about.json    the workspace, the run's step and its process
traces/ID/socket        answers for as long as the supervisor lives
traces/ID/ended         the command has ended, and was traced throughout
traces/ID/NUMBER/       a stretch between two edges of calls: the saved files, `lines` about them, `touched` paths
"""

import json
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from devs.core.base import paths
from devs.core.git.dirs import read_quietly

TRACES = "traces"
ANYTHING = b"/"  # among the touched paths: a call could not be read, so any path may have been touched


class About(NamedTuple):
    workspace: str
    step: int
    pid: int
    started: int


class Trace:
    def __init__(self, folder: bytes) -> None:
        self.folder = folder

    def about(self) -> About | None:
        with suppress(ValueError, TypeError):
            return About(*json.loads(read_quietly(self.folder + b"/about.json")))
        return None

    def begin(self, about: About) -> None:
        with open(self.folder + b"/about.json", "w", encoding="ascii") as file:
            json.dump(about, file)

    def end(self) -> None:
        os.mkdir(self.folder + b"/ended")

    @property
    def has_ended(self) -> bool:
        return os.path.exists(self.folder + b"/ended")

    def stretches(self) -> list[bytes]:
        """Their folders, oldest first."""
        numbers = sorted(int(name) for name in os.listdir(self.folder) if name.isdigit())
        return [b"%s/%d" % (self.folder, number) for number in numbers]

    def listen(self) -> socket.socket:
        server = socket.socket(socket.AF_UNIX)
        with self._address() as address:
            server.bind(address)
        server.listen()
        return server

    def ask(self, request: bytes, seconds: float) -> bool | None:
        """True once the supervisor has done it, False if it is gone, None if it is busy."""
        with socket.socket(socket.AF_UNIX) as client, self._address() as address:
            client.settimeout(seconds)
            try:
                client.connect(address)
                client.sendall(request)
                return bool(client.recv(1)) or None  # it hangs up on a slow asker, and when it cannot do it
            except (ConnectionRefusedError, FileNotFoundError):
                return False
            except OSError:  # late, or a sandbox forbids sockets
                return None

    @contextmanager
    def _address(self) -> Iterator[str]:
        """Through a descriptor, since a socket's path must be short."""
        descriptor = os.open(self.folder, os.O_PATH)
        try:
            yield f"/proc/self/fd/{descriptor}/socket"
        finally:
            os.close(descriptor)


class Writer:
    """Appends to one stretch, unbuffered, so that a kill loses nothing."""

    def __init__(self, folder: bytes) -> None:
        os.mkdir(folder, 0o700)
        self._lines, self._touched = (
            os.open(folder + name, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600) for name in (b"/lines", b"/touched")
        )

    def line(self, *fields: object) -> None:
        os.write(self._lines, json.dumps(fields).encode() + b"\n")

    def touch(self, path: bytes) -> None:
        """`path` is relative to the workspace, and ends in a slash to stand for its whole tree."""
        os.write(self._touched, path + b"\0")

    def close(self) -> None:
        os.close(self._lines)
        os.close(self._touched)


def lines(stretch: bytes) -> list[list[Any]]:
    return [json.loads(line) for line in read_quietly(stretch + b"/lines").split(b"\n")[:-1]]


def touched(stretch: bytes) -> list[bytes]:
    return read_quietly(stretch + b"/touched").split(b"\0")[:-1]


def is_among(path: bytes, touches: set[bytes]) -> bool:
    """Whether a path was touched itself, or as part of a tree."""
    return path in touches or any(tree + b"/" in touches for tree in (path, *paths.ancestors(path)))
