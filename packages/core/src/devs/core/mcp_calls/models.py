"""A client's connection, its requests, and the calls that they become."""

import math
import os
import threading
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from devs.core.base import clock
from devs.core.platform import processes
from devs.core.store.rows import Json

Outcome = Literal["ok", "error"]


class ServedRequest(NamedTuple):
    tool: str
    arguments: Json
    client: str  # the name that the client gave itself
    meta: Json  # the request's `_meta`
    session_id: str | None = None  # if the caller named one


class Identity(NamedTuple):
    id: str
    agent: str = ""  # this and the next are for a session that may not exist yet
    external_id: str | None = None


@dataclass
class ServedCall:
    request: ServedRequest
    session: Identity
    step: int | None = None  # None until it is recorded
    seq: int | None = None
    hooked_in: int | None = None  # the workspace, if a hook saw the call and so records it
    at: str = field(default_factory=clock.now)
    ending: tuple[Outcome, str | None] | None = None

    @property
    def session_id(self) -> str:
        return self.session.id


class Caller:
    """One connection of a client. The threads that serve it share this."""

    def __init__(self) -> None:
        self.process = processes.calling_agent()
        self.server_process = processes.identify(os.getpid())
        self.own_session: str | None = None  # the one made for this connection, once it has been needed
        self.lock = threading.Lock()
        self.claimed: set[int] = set()  # hooked calls that are being served, or have been and are still open
        self.unrecorded: list[ServedCall] = []  # answered while someone held the write lock
        self.scanned_at = -math.inf  # by the monotonic clock
