"""`devs hook AGENT`. Whatever happens, it answers the agent and exits 0.

While the resident answers, nothing about any agent is loaded here.
"""

import os
import sys
import time

from devs.core.base.locate import Location, find_recorder
from devs.core.client import protocol
from devs.core.client.delivery import Delivery
from devs.core.hook.payload import parse, read_input
from devs.core.platform import processes

TYPE_CHECKING = False  # `typing` is slow to import
if TYPE_CHECKING:
    from devs.core.store.store import Store


def run(agent: str, key: str = "", began: str = "", stuck_socket: str = "", *_: str) -> None:
    """The rest is given by the C client, when it has tried in vain."""
    reply = payload = None
    try:
        started, raw = float(began or time.time()), read_input()
        payload = parse(raw)
        starts, location = _search(payload or {}) if is_enabled() else ([], None)
        if notice := (location is None or location.root != location.project) and _revive(starts, location):
            location = _locate(starts)
        if location:
            # Claude Code gives its own as CLAUDE_PID.
            process = processes.agent_of_hook(os.getppid(), os.environ.get(f"{agent.upper()}_PID", ""))
            delivery = Delivery(agent, key or os.urandom(16).hex(), started, process, raw)
            reply = _record(location, delivery, payload, stuck_socket)
        if notice:
            from devs.core.recovery.auto_restore import with_notice

            reply = with_notice(agent, payload or {}, _or_neutral(agent, payload, reply), notice)
    except BaseException:
        if os.environ.get("DEVS_DEBUG"):
            sys.excepthook(*sys.exc_info())
    try:
        if reply := _or_neutral(agent, payload, reply):
            os.write(1, reply.encode() + b"\n")
    except OSError:
        return


def is_enabled() -> bool:
    return os.environ.get("DEVS_DISABLE", "0") in ("", "0")


def named_folders(payload: dict[str, object]) -> list[str]:
    """Where the payload says that the agent works."""
    roots = payload.get("workspace_roots") or payload.get("workspaceRoots")
    return _folders([payload.get("cwd"), *(roots if isinstance(roots, list) else ())])


def _record(location: Location, delivery: Delivery, payload: dict[str, object] | None, stuck_socket: str) -> str:
    """Deliver to the resident, or else record here. The events have a key, so a retry never doubles them."""
    try:
        if stuck_socket and os.path.basename(stuck_socket) == protocol.socket_name(location):
            raise protocol.StuckError
        if (reply := protocol.deliver(location, delivery)) is not None:
            return reply
    except protocol.StuckError:
        from devs.core.client import control

        control.kill(location)
    import gc

    gc.disable()  # the process is about to end, so collections would only make the agent wait
    from devs.core.hook.handle import handle_alone

    return handle_alone(location, delivery, payload, _start_resident)


def _start_resident(store: "Store") -> None:
    if store.settings.watch:
        from devs.core.client import launch

        launch.start(store)


def _or_neutral(agent: str, payload: dict[str, object] | None, reply: str | None) -> str:
    if reply is not None:
        return reply
    from devs.core.agents.replies import neutral_reply

    return neutral_reply(agent, payload or {})


def _search(payload: dict[str, object]) -> tuple[list[str], Location | None]:
    """The folders from which a recorder was looked for, and the one found."""
    starts = named_folders(payload)
    if location := _locate(starts):
        return starts, location
    from devs.core.agents import AGENTS

    others = _folders([os.environ.get(spec.project_variable) for spec in AGENTS.values() if spec.project_variable])
    others = others if starts or others else ["."]
    return starts + others, _locate(others)


def _folders(values: list[object]) -> list[str]:
    return [value for value in values if isinstance(value, str) and value and "\0" not in value]


def _locate(starts: list[str]) -> Location | None:
    return next(filter(None, map(find_recorder, starts)), None)


def _revive(starts: list[str], workspace: Location | None) -> str | None:
    """Bring back a deleted recorder, and say how that went. Where there never was one, this only lists one folder."""
    if workspace and os.path.exists(workspace.state_path):
        return None
    from devs.core.base.survivors import nearest_without_recorder

    for project in filter(None, map(nearest_without_recorder, [workspace.project] if workspace else starts)):
        from devs.core.recovery.auto_restore import revive

        return revive(project)
    return None
