"""How agents report a command that goes on after its call has returned, and the end of it."""

from devs.core.agents.events import AgentEvent
from devs.core.agents.fields import identifier, member, string

_FLAGS = ("run_in_background", "is_background")
_STOPPING_TOOLS = ("TaskStop", "KillShell", "KillBash")
_POLLING_TOOLS = ("TaskOutput", "BashOutput")
_FINISHED = ("completed", "failed", "killed", "stopped")
# They write no file, so what changes meanwhile is the background command's doing.
TASK_TOOLS = frozenset((*_STOPPING_TOOLS, *_POLLING_TOOLS))


def is_started(end: AgentEvent) -> bool:
    """Whether a call has left its command running. An agent also does that unasked, when a command is slow."""
    return bool(task_id(end)) or any(member(end.input, flag) is True for flag in _FLAGS)


def task_id(end: AgentEvent) -> str | None:
    return identifier(end.output, "backgroundTaskId")


def ended_tasks(event: AgentEvent) -> list[str]:
    """The ids of the background commands that this event reports as over."""
    if event.kind == "message" and event.role == "system":
        notices = (event.text or "").split("<task-notification>")[1:]
        return [_element(notice, "task-id") for notice in notices if _element(notice, "status") in _FINISHED]
    if event.kind == "call_end" and event.tool in TASK_TOOLS and event.status == "ok":
        status = string(member(event.output, "task"), "status") or string(event.output, "status")
        task = identifier(event.input, "task_id", "shell_id", "bash_id")
        return [task] if task and (event.tool in _STOPPING_TOOLS or status in _FINISHED) else []
    return []


def _element(text: str, name: str) -> str:
    return text.partition(f"<{name}>")[2].partition(f"</{name}>")[0].strip()
