"""`devs hook AGENT`. Whatever happens, it answers the agent and exits 0."""

import os
import sys
import time

from devs.core.agents.replies import neutral_reply
from devs.core.base import processes
from devs.core.base.locate import Location, find_recorder
from devs.core.hook.delivery import Delivery
from devs.core.hook.payload import parse, read_input
from devs.core.resident import wire

_PROJECT_VARIABLES = ("CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR", "CURSOR_PROJECT_DIR")


def run(agent: str) -> None:
    reply = neutral_reply(agent, {})
    try:
        started, raw = time.time(), read_input()
        payload = parse(raw)
        reply = neutral_reply(agent, payload or {})
        location = None if os.environ.get("DEVS_DISABLE", "0") not in ("", "0") else _locate(payload or {})
        if location:
            delivery = Delivery(agent, os.urandom(16).hex(), started, _agent_process(agent), raw)
            reply = _record(location, delivery, payload)
    except BaseException:
        if os.environ.get("DEVS_DEBUG"):
            sys.excepthook(*sys.exc_info())
    try:
        if reply:
            os.write(1, reply.encode() + b"\n")
    except OSError:
        return


def _record(location: Location, delivery: Delivery, payload: dict[str, object] | None) -> str:
    """A resident may die with the events committed or not. Either way they have their key, so trying again is safe."""
    try:
        if (reply := wire.deliver(location, delivery)) is not None:
            return reply
    except wire.StuckError:
        from devs.core.resident import control

        control.kill(location)
    from devs.core.hook.handle import handle_alone

    return handle_alone(location, delivery, payload)


def _locate(payload: dict[str, object]) -> Location | None:
    roots = payload.get("workspace_roots")
    starts = [payload.get("cwd"), *(roots if isinstance(roots, list) else ()), *map(os.environ.get, _PROJECT_VARIABLES)]
    for start in [start for start in starts if isinstance(start, str) and start and "\0" not in start] or ["."]:
        if found := find_recorder(start):
            return found
    return None


def _agent_process(agent: str) -> tuple[int, int] | None:
    pid = os.environ.get("CLAUDE_PID", "") if agent == "claude" else ""
    return (processes.identify(int(pid)) if pid.isdecimal() else None) or processes.calling_agent()
