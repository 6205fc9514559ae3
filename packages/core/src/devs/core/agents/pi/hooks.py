"""What plugin.js sends: {event, payload, cwd, ctx: {sessionId, sessionFile}}."""

import json
from typing import Any, Literal

from devs.core.agents.events import AgentEvent
from devs.core.agents.fields import (
    Description,
    Payload,
    identifier,
    items,
    member,
    plain_text,
    present,
    session_id,
    string,
)
from devs.core.agents.generic import hooks as generic
from devs.core.agents.tool_table import ToolTable

TOOLS = ToolTable(
    shells=("bash",), editors=("write", "edit"), readers=("read", "grep", "find", "ls"), path_keys=("path",)
)

deny = generic.deny


def events(payload: Payload) -> list[AgentEvent]:
    body, context = payload.get("payload"), payload.get("ctx")
    cwd = string(payload, "cwd") or string(context, "cwd")
    event = AgentEvent("message", "pi", session_id(context, "sessionId"), cwd=cwd)
    transcript, reason = string(context, "sessionFile"), string(body, "reason")
    call = TOOLS.call_start(event, identifier(body, "toolCallId"), string(body, "toolName"), member(body, "input"))
    match payload.get("event"):
        case "session_start" if reason != "reload":
            source = reason if reason in ("resume", "fork") else "startup"
            return [event._replace(kind="session_start", details=present(source=source, transcript=transcript))]
        case "session_shutdown" if reason != "reload":
            return [event._replace(kind="session_end", details=present(reason=reason, transcript=transcript))]
        case "before_agent_start" if prompt := string(body, "prompt"):
            return [event._replace(kind="prompt", text=prompt)]
        case "tool_call":
            return [call]
        case "tool_result":
            text = plain_text(member(body, "content"))
            return [call._replace(kind="call_end", output=text, status=status_of(body, text, has_run=True))]
        case "tool_execution_end" if call.id:
            text = plain_text(member(member(body, "result"), "content"))
            return [call._replace(kind="call_end", late=True, output=text, status=status_of(body, text, has_run=False))]
        case "agent_end":
            return [_turn_end(event, next(reversed(items(body, "messages")), None), transcript)]
        case "session_compact":
            return [event._replace(kind="compaction", text=string(body, "summary"))]
    return []


def ask(payload: Payload, reason: str) -> str | None:
    """The plugin shows a dialog, and blocks the call where it cannot."""
    return json.dumps({"decision": "ask", "reason": reason})


def inject(payload: Payload, text: str) -> str | None:
    is_read = payload.get("event") in ("session_start", "before_agent_start", "tool_result")
    return json.dumps({"context": text}) if is_read else None


def describe_call(tool: str, input: Any) -> Description:
    return TOOLS.describe(tool, input)


def trim_output(tool: str, output: Any) -> Any:
    """Only the text is kept, and the patches are in the details."""
    return output


def status_of(result: Any, text: str, *, has_run: bool) -> Literal["ok", "error", "denied", "interrupted"]:
    if member(result, "isError") is not True:
        return "ok"
    if text.endswith(("Command aborted", "Operation aborted")):
        return "interrupted"
    is_invalid = text.startswith("Validation failed") or (text.startswith("Tool ") and text.endswith(" not found"))
    return "error" if has_run or is_invalid else "denied"


def _turn_end(event: AgentEvent, last: Any, transcript: str | None) -> AgentEvent:
    reply = plain_text(member(last, "content")) if member(last, "role") == "assistant" else ""
    reason = member(last, "stopReason")
    error = reason == "error" and (string(last, "errorMessage") or reason)
    details = present(error=error, interrupted=reason == "aborted", transcript=transcript)
    return event._replace(kind="turn_end", text=reply or None, details=details)
