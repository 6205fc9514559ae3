"""The socket between a hook and the resident, and the hook's side of it. The thin hook imports this: mind each import.

A hook sends one message. The resident repeats HEARTBEAT until it has an answer, then ANSWER and a message that
has one field, or none to decline. A message is its length and then its fields, and a field is its length and then its
bytes. Lengths take four bytes, the high one first. A request's fields are VERSION, the question, and then:

    dirty   installation, place, variables
    hook    installation, place, variables, agent, key, time, the agent's process, input
    relay   the path of `devs`, variables, agent, key, time, "PID PARENT CLAIMED", input

`relay` comes from the C client, which leaves it to the resident to find the project and the agent's process.
"""

import _socket
import os
import select
import time

from devs.core.base.locate import Location
from devs.core.client.delivery import Delivery

VERSION = b"1"
HEARTBEAT, ANSWER = b".", b"="
HEARTBEAT_SECONDS = 0.2
SILENCE_SECONDS = 1.5  # a resident without a pulse for this long is stuck
MAX_SECONDS = 24.0  # and so is one that overruns a hook's longest scan; agents are told to allow 30
MAX_INPUT_SIZE = 4 << 20  # anything larger is recorded by the hook itself, so that the resident stays small
MAX_MESSAGE_SIZE = 2 * MAX_INPUT_SIZE
_MAX_FIELDS = 64

# The variables that can change what is recorded. No others reach the resident, since they may hold an agent's secrets.
_PREFIXES = (b"DEVS_", b"XDG_", b"GIT_CONFIG_GLOBAL", b"GIT_CONFIG_SYSTEM", b"GIT_CONFIG_NOSYSTEM")
_NAMES = (b"HOME", b"PATH")


class StuckError(Exception):
    """The resident is there, and does not answer."""


def socket_folder() -> str:
    # Not from a variable: an agent and a terminal must agree on it. Not in the project: a socket's path is limited to
    # about 100 bytes, and many tools fail to copy a tree that holds one.
    return f"/tmp/devs-{os.geteuid()}"


def socket_path(location: Location) -> str:
    """Raises OSError unless the folder exists and is this user's alone."""
    folder = socket_folder()
    status = os.lstat(folder)
    if status.st_uid != os.geteuid() or status.st_mode & 0o170077 != 0o040000:
        raise PermissionError(1, "not a private folder", folder)
    return f"{folder}/{socket_name(location)}"


def socket_name(location: Location) -> str:
    root = os.stat(location.root)
    return f"{root.st_dev:x}-{root.st_ino:x}"


def installation() -> tuple[str, int, int]:
    """Differs between two installations of devs, and after an upgrade."""
    status = os.stat(__file__)
    return os.path.abspath(__file__), status.st_ino, status.st_mtime_ns


def shared_variables() -> dict[bytes, bytes]:
    environment = os.environb
    return {name: environment[name] for name in environment if name.startswith(_PREFIXES) or name in _NAMES}


def read_variables(field: bytes) -> dict[bytes, bytes]:
    pairs = (one.partition(b"=") for one in field.split(b"\0"))
    return {name: value for name, _, value in pairs if name.startswith(_PREFIXES) or name in _NAMES}


def place(location: Location) -> tuple[str, str, str | None]:
    return location.root, location.project, location.workspace_uid


def as_field(value: tuple[object, ...]) -> bytes:
    """For a value that the resident only compares with its own."""
    return ascii(value).encode()


def framed(*fields: bytes) -> bytes:
    body = b"".join([part for field in fields for part in (len(field).to_bytes(4), field)])
    return len(body).to_bytes(4) + body


def fields_of(frame: bytes) -> list[bytes]:
    """Raises ValueError unless the fields fill the frame exactly."""
    fields: list[bytes] = []
    end = 4
    while end < len(frame) and len(fields) < _MAX_FIELDS:
        start = end + 4
        end = start + int.from_bytes(frame[end:start])
        fields.append(frame[start:end])
    if not end == len(frame) == 4 + int.from_bytes(frame[:4]):
        raise ValueError("not a message")
    return fields


def is_whole(frame: bytes | bytearray) -> bool:
    return len(frame) >= 4 + int.from_bytes(frame[:4])


def deliver(location: Location, delivery: Delivery) -> str | None:
    """The reply, once the resident has committed or spooled the delivery. None if the hook must do that itself."""
    if len(delivery.raw) > MAX_INPUT_SIZE:
        return None
    process = b"%d %d" % delivery.process if delivery.process else b""
    agent, key, began = os.fsencode(delivery.agent), delivery.key.encode(), b"%r" % delivery.time
    return ask(location, "hook", agent, key, began, process, delivery.raw)


def ask(location: Location, question: str, *details: bytes, seconds: float = MAX_SECONDS) -> str | None:
    """None if there is no resident, or it declines or dies. Raises StuckError."""
    give_up = time.monotonic() + seconds
    connection = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
    try:
        connection.settimeout(SILENCE_SECONDS)
        connection.connect(socket_path(location))
        variables = b"\0".join(map(b"=".join, shared_variables().items()))
        sender = as_field(installation()), as_field(place(location)), variables
        unsent = memoryview(framed(VERSION, question.encode(), *sender, *details))
        received = b""
        while time.monotonic() < give_up:
            # Both ways at once: a large message fills the socket while the resident is busy, and it still has a pulse.
            readable, writable, _ = select.select([connection], [connection] if unsent else [], [], SILENCE_SECONDS)
            if writable:
                unsent = unsent[connection.send(unsent) :]
            elif not readable:
                break
            elif not (chunk := connection.recv(1 << 16)):
                return None
            elif (received := (received + chunk).lstrip(HEARTBEAT)) and is_whole(received[1:]):
                return next(map(os.fsdecode, fields_of(received[1:])), None)
    except (OSError, ValueError):
        return None
    finally:
        connection.close()
    raise StuckError
