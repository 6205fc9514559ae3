"""Claude Code's hooks."""

from typing import Any, Literal

from devs.core.agents import background, claude_style, own_tools
from devs.core.agents.events import AgentEvent
from devs.core.agents.fields import (
    Description,
    Payload,
    edit_of,
    identifier,
    items,
    member,
    named_paths,
    plain_text,
    string,
    without,
)

MAX_CONTEXT_LENGTH = 10_000

_EDIT_TOOLS = frozenset({"Edit", "MultiEdit", "NotebookEdit", "Write"})
_READ_TOOLS = frozenset(
    {"Read", "NotebookRead", "Grep", "Glob", "LS", "WebFetch", "WebSearch", "ToolSearch", "AskUserQuestion"}
    | {"TodoRead", "TodoWrite", "TaskCreate", "TaskGet", "TaskList", "TaskUpdate", "EnterPlanMode", "ExitPlanMode"}
    | {"Agent", "Task"}  # a subagent's own calls are hooked
)
# The fields in which a result only repeats a call's input.
_ECHOED_INPUT = {
    "Edit": ("oldString", "newString"),
    "MultiEdit": ("edits",),
    "Agent": ("prompt",),
    "Task": ("prompt",),
    "TodoWrite": ("oldTodos", "newTodos"),
}
_DENIAL_PHRASES = (
    "pretooluse:",
    "doesn't want to proceed",
    "doesn't want to take this action",
    "permission to use",
    "requested permission",
    "requires approval",
    "require approval",
    "has been denied",
    "was denied",
    "was blocked",
    "denied by",
    # When nobody can answer, the result is the question that devs asked.
    "which devs cannot undo",
    "which always_ask names",
)


def events(payload: Payload) -> list[AgentEvent]:
    event = claude_style.common_fields("claude", payload)
    match payload.get("hook_event_name"):
        case "PreToolUse":
            return [claude_style.call_end(event, payload, describe_call)._replace(kind="call_start")]
        case "PostToolUse":
            call, response = claude_style.call_end(event, payload, describe_call), payload.get("tool_response")
            if member(response, "interrupted") is True:
                call = call._replace(status="interrupted")
            return [call._replace(output=trim_output(call.tool or "", response))]
        case "PostToolUseFailure":
            call = claude_style.call_end(event, payload, describe_call)._replace(output=payload.get("error"))
            return [call._replace(status="interrupted" if payload.get("is_interrupt") is True else "error")]
        case "PostToolBatch":
            return [_late_end(event, call) for call in items(payload, "tool_calls") if identifier(call, "tool_use_id")]
    return claude_style.session_events(event, payload)


def deny(payload: Payload, reason: str) -> str:
    return claude_style.decision("deny", reason)


def ask(payload: Payload, reason: str) -> str | None:
    return claude_style.decision("ask", reason)


def inject(payload: Payload, text: str) -> str | None:
    return claude_style.context(payload, text, MAX_CONTEXT_LENGTH)


def describe_call(tool: str, input: Any) -> Description:
    if tool in _EDIT_TOOLS:
        return edit_of(named_paths(input, "file_path", "notebook_path"))
    if own_tools.is_own(tool) or tool in background.TASK_TOOLS:
        return "read", (), None
    if tool in _READ_TOOLS:
        return "read", named_paths(input, "file_path", "notebook_path", "path"), None
    return "any", (), string(input, "command") if tool in ("Bash", "PowerShell", "Monitor") else None


def trim_output(tool: str, output: Any) -> Any:
    if member(output, "userModified") is not True:
        output = without(output, *_ECHOED_INPUT.get(tool, ()))
    if tool in _EDIT_TOOLS:
        return without(output, "originalFile", "originalFileContents", "content", "original_file", "updated_file")
    if tool == "Read" and isinstance(member(output, "file"), dict):
        return {**output, "file": without(output["file"], "base64")}
    return output


def _late_end(event: AgentEvent, call: Payload) -> AgentEvent:
    """The end of a call from a batch's report. It counts only if the call had no report of its own."""
    text = plain_text(call.get("tool_response"))
    end = claude_style.call_end(event, call, describe_call)
    return end._replace(late=True, output=text, status=_why_it_did_not_run(text))


def _why_it_did_not_run(text: str) -> Literal["error", "denied", "interrupted"]:
    first_line = text[:500].partition("\n")[0].lower()
    if first_line.startswith("[request interrupted"):
        return "interrupted"
    return "denied" if any(phrase in first_line for phrase in _DENIAL_PHRASES) else "error"
