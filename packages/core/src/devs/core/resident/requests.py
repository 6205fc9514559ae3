"""Reading a hook's request, and deciding whether it is this resident's to answer."""

import os
import sysconfig
from contextlib import suppress
from typing import Any, NamedTuple

from devs.core.base.locate import Location, find_recorder
from devs.core.client import protocol
from devs.core.client.delivery import Delivery
from devs.core.hook import entry
from devs.core.hook.payload import parse
from devs.core.platform import processes


class Request(NamedTuple):
    """With no delivery, it asks what is dirty."""

    delivery: Delivery | None = None
    payload: dict[str, Any] | None = None


class OtherInstallationError(Exception):
    """A hook of another version or installation has come, which will start a resident of its own."""


class Requests:
    def __init__(self, location: Location) -> None:
        self._place = protocol.place(location)
        self._installation = protocol.installation()
        schemes = (sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user"))
        self._programs = [os.path.join(sysconfig.get_path("scripts", scheme), "devs") for scheme in schemes]
        self._variables: bytes | None = None

    def read(self, fields: list[bytes], caller: int | None) -> Request | None:
        """None declines. Otherwise this process has taken over the hook's variables."""
        with suppress(ValueError):
            match fields:
                case [protocol.VERSION, b"relay", program, variables, agent, key, began, pids, raw]:
                    if self.is_outdated():
                        raise OtherInstallationError
                    pid, parent, claimed = pids.decode().split(" ", 2)
                    # In a sandbox with its own numbers for processes, only the hook can tell which the agent is.
                    if not self._is_own(program) or caller not in (None, int(pid)):
                        return None
                    self._adopt(variables)
                    request = _delivered(agent, key, began, processes.agent_of_hook(int(parent), claimed), raw)
                    return request if entry.is_enabled() and self._is_for_here(request.payload or {}) else None
                case [protocol.VERSION, question, installation, place, variables, *details] if (
                    installation == protocol.as_field(self._installation)
                ):
                    if place != protocol.as_field(self._place):
                        return None
                    if question == b"dirty":
                        return Request()
                    agent, key, began, process, raw = details
                    pid, _, started = process.decode().partition(" ")
                    self._adopt(variables)
                    return _delivered(agent, key, began, (int(pid), int(started)) if pid else None, raw)
                case [_, b"hook", *_]:  # in every version, these two come first
                    raise OtherInstallationError
        return None

    def is_outdated(self) -> bool:
        try:
            return protocol.installation() != self._installation
        except OSError:
            return True

    def _is_own(self, program: bytes) -> bool:
        for own in self._programs:
            with suppress(OSError):
                if os.path.samefile(own, program):
                    return True
        return False

    def _is_for_here(self, payload: dict[str, Any]) -> bool:
        for folder in entry.named_folders(payload):
            if folder == self._place[0]:
                return True
            if not os.path.isabs(folder):
                return False
            if found := find_recorder(folder):
                return protocol.place(found) == self._place
        return False

    def _adopt(self, variables: bytes) -> None:
        """Take over a hook's environment variables, so that its settings apply whoever started the resident."""
        if variables != self._variables:
            theirs, self._variables = protocol.read_variables(variables), variables
            for name in protocol.shared_variables().keys() - theirs.keys():
                del os.environb[name]
            os.environb.update(theirs)


def _delivered(agent: bytes, key: bytes, began: bytes, process: tuple[int, int] | None, raw: bytes) -> Request:
    return Request(Delivery(os.fsdecode(agent), key.decode(), float(began), process, raw), parse(raw))
