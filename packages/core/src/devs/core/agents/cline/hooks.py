"""Cline's hooks. It waits only for those of tool calls."""

import json
import shlex
from typing import Any, Literal

from devs.core.agents.cline import store
from devs.core.agents.events import AgentEvent
from devs.core.agents.fields import (
    Description,
    Payload,
    decoded,
    fitted,
    identifier,
    items,
    member,
    paths_among,
    plain_text,
    present,
    session_id,
    string,
    timestamp,
)
from devs.core.agents.tool_table import ToolTable

MAX_CONTEXT_LENGTH = 10_000

_SHELL_TOOL = "run_commands"
_TOOLS = ToolTable(
    shells=(),
    editors=("editor",),
    readers=("read_files", "search_codebase", "fetch_web_content", "ask_question", "skills"),
    path_keys=("path", "files", "paths", "file_paths"),
    patchers=("apply_patch",),
)


def events(payload: Payload) -> list[AgentEvent]:
    session = identifier(payload.get("sessionContext"), "rootSessionId") or session_id(payload, "taskId")
    event = AgentEvent(
        "message",
        "cline",
        session,
        subagent=identifier(payload, "agent_id") if payload.get("parent_agent_id") else None,
        at=timestamp(payload, "timestamp"),
        cwd=next(iter(paths_among(items(payload, "workspaceRoots"))), None),
    )
    end = event._replace(kind="session_end" if event.subagent else "turn_end")
    transcript = store.transcript_of(session)
    match payload.get("hookName"):
        case "agent_start" | "agent_resume":
            # Never "resume", which would close the running calls: this hook can be overtaken by the first of them.
            return [event._replace(kind="session_start", details={"source": "startup"})]
        case "tool_call":
            return [*_prompt(event, payload), _call(event, payload.get("tool_call"))]
        case "tool_result":
            result = payload.get("tool_result")
            status, text = outcome(member(result, "output"), string(result, "error"))
            return [_call(event, result)._replace(kind="call_end", status=status, output=text)]
        case "agent_end":
            reply = string(payload.get("turn"), "outputText")
            return [*_prompt(event, payload), end._replace(text=reply, details={"transcript": transcript})]
        case "agent_abort":
            return [end._replace(details=present(interrupted=True, transcript=transcript))]
        case "agent_error":
            error = string(payload.get("error"), "message") or "unknown"
            return [end._replace(details=present(error=error, transcript=transcript))]
    return []


def deny(payload: Payload, reason: str) -> str:
    """This ends Cline's whole turn. A hook has no way to stop the one call."""
    return json.dumps({"cancel": True, "errorMessage": reason})


def ask(payload: Payload, reason: str) -> str | None:
    """Asked for a review, Cline still runs the call when it approves calls by itself."""
    return None


def inject(payload: Payload, text: str) -> str | None:
    if payload.get("hookName") != "tool_result":
        return None
    return json.dumps({"contextModification": fitted(text, MAX_CONTEXT_LENGTH)})


def describe_call(tool: str, input: Any) -> Description:
    if tool != _SHELL_TOOL:
        return _TOOLS.describe(tool, input)
    given = decoded(member(input, "commands")) or input
    commands = list(filter(None, map(_command_line, given if isinstance(given, list) else [given])))
    # Each runs in a shell of its own, so that a `cd` in one does not move the next.
    script = commands[0] if len(commands) == 1 else "\n".join(f"( {command}\n)" for command in commands)
    return "any", (), script or None


def trim_output(tool: str, output: Any) -> Any:
    """Cline's results hold no copies of files."""
    return output


def outcome(output: Any, error: str | None) -> tuple[Literal["ok", "error"], str]:
    """The status and text of a call. A tool reports on each command or file that it was given."""
    output = decoded(output)
    reports = output if isinstance(output, list) else [output]
    has_failed = any(member(one, "success") is False or member(one, "isError") is True for one in reports)
    texts = (string(one, "result", "error") or plain_text(member(one, "content") or one) for one in reports)
    return "error" if error or has_failed else "ok", "\n".join(filter(None, texts)) or error or ""


def _prompt(event: AgentEvent, payload: Payload) -> list[AgentEvent]:
    """No hook carries the prompt, so it is looked up when the model first answers."""
    text = store.last_prompt(event.session) if payload.get("iteration") == 1 and not event.subagent else ""
    return [event._replace(kind="prompt", text=text, late=True)] if text else []


def _command_line(command: Any) -> str | None:
    program, arguments = string(command, "command", "cmd"), items(command, "args")
    if program and arguments:
        return shlex.join([program, *map(str, arguments)])
    return command if isinstance(command, str) else program


def _call(event: AgentEvent, call: Any) -> AgentEvent:
    start = _TOOLS.call_start(event, identifier(call, "id"), string(call, "name"), member(call, "input"))
    return start._replace(command=describe_call(start.tool or "", start.input)[2])
