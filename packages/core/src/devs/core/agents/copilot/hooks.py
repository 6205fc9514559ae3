"""Copilot CLI's hooks. They give calls no ids, and come in two spellings: its own, and one like Claude Code's."""

import json
from typing import Any, Literal

from devs.core.agents import claude_style
from devs.core.agents.events import AgentEvent
from devs.core.agents.fields import (
    Description,
    Payload,
    decoded,
    fitted,
    member,
    present,
    session_id,
    string,
    timestamp,
)
from devs.core.agents.tool_table import ToolTable

MAX_CONTEXT_LENGTH = 10_000

TOOLS = ToolTable(
    shells=("bash",),
    editors=("create", "edit"),
    readers=("view", "grep", "glob", "web_fetch", "web_search", "ask_user", "report_intent", "sql", "skill"),
    path_keys=("path", "paths"),
    patchers=("apply_patch",),
)
# Hooks in Claude Code's spelling rename the tools, several to one name. Each call must match the transcript's.
_NAMES = {
    **dict.fromkeys(("Bash", "powershell"), "bash"),
    **dict.fromkeys(("Edit", "str_replace_editor"), "edit"),
    **dict.fromkeys(("Grep", "rg"), "grep"),
    **dict.fromkeys(("Agent", "Task"), "task"),
    "Write": "create",
    "Read": "view",
    "Glob": "glob",
    "WebFetch": "web_fetch",
    "WebSearch": "web_search",
    "AskUserQuestion": "ask_user",
    "TodoWrite": "update_todo",
}
# In its own spelling a payload does not name its event. The first of these fields that it has does.
_EVENT_BY_FIELD = {
    "hookName": None,
    "toolResult": "PostToolUse",
    "toolName": "PreToolUse",
    "agentName": None,
    "stopReason": "Stop",
    "trigger": "PreCompact",
    "source": "SessionStart",
    "prompt": "UserPromptSubmit",
    "reason": "SessionEnd",
}


def events(payload: Payload) -> list[AgentEvent]:
    session = session_id(payload, "session_id", "sessionId")
    event = AgentEvent("message", "copilot", session, at=timestamp(payload, "timestamp"), cwd=string(payload, "cwd"))
    match _event_name(payload):
        case "SessionStart":
            source = "resume" if payload.get("source") == "resume" else "startup"
            return [event._replace(kind="session_start", details={"source": source})]
        case "PreToolUse":
            return [_call(event, payload)]
        case "PostToolUse":
            call, result = _call(event, payload), payload.get("tool_result", payload.get("toolResult"))
            text = string(result, "text_result_for_llm", "textResultForLlm") or ""
            status = status_of(call.tool, string(result, "result_type", "resultType") or "success", text)
            return [call._replace(kind="call_end", output=text, status=status)]
        case "PostToolUseFailure":
            return [_call(event, payload)._replace(kind="call_end", output=payload.get("error"), status="error")]
        case "Stop":
            transcript = string(payload, "transcript_path", "transcriptPath")
            return [event._replace(kind="turn_end", details=present(transcript=transcript))]
        case "PreCompact":
            return [event._replace(kind="compaction", details=present(trigger=string(payload, "trigger")))]
        case "UserPromptSubmit" | "SessionEnd" as name:
            return claude_style.session_events(event, {**payload, "hook_event_name": name})
    return []


def deny(payload: Payload, reason: str) -> str:
    return _decision("deny", reason)


def ask(payload: Payload, reason: str) -> str | None:
    return _decision("ask", reason)


def inject(payload: Payload, text: str) -> str | None:
    if _event_name(payload) not in ("SessionStart", "UserPromptSubmit", "PostToolUse"):
        return None
    return json.dumps({"additionalContext": fitted(text, MAX_CONTEXT_LENGTH)})


def describe_call(tool: str, input: Any) -> Description:
    return TOOLS.describe(tool, input)


def trim_output(tool: str, output: Any) -> Any:
    """The text that the model reads holds no copies of files."""
    return output


def named_call(tool: str | None, input: Any) -> tuple[str, Any]:
    """The tool and input, the same whichever hook or transcript reports them."""
    tool, input = _NAMES.get(tool or "", tool or "unknown"), decoded(input)
    is_patch = tool == "edit" and not member(input, "path") and TOOLS.describe("apply_patch", input)[1]
    return "apply_patch" if is_patch else tool, input


def status_of(tool: str | None, result_type: str, text: str) -> Literal["ok", "error", "denied"]:
    if result_type != "success":
        return "denied" if result_type in ("denied", "rejected") else "error"
    # Any command that ran is a success to Copilot. Its last line has the exit code.
    last_line = text.rstrip().rpartition("\n")[2]
    _, has_code, code = last_line.rpartition(" with exit code ")
    return "error" if tool == "bash" and last_line.startswith("<") and has_code and code != "0>" else "ok"


def _event_name(payload: Payload) -> str | None:
    if name := string(payload, "hook_event_name"):
        return name
    name = next((event for field, event in _EVENT_BY_FIELD.items() if field in payload), None)
    return "PostToolUseFailure" if name == "PreToolUse" and "error" in payload else name


def _call(event: AgentEvent, payload: Payload) -> AgentEvent:
    tool, input = string(payload, "tool_name", "toolName"), payload.get("tool_input", payload.get("toolArgs"))
    return TOOLS.call_start(event, None, *named_call(tool, input))


def _decision(verdict: Literal["deny", "ask"], reason: str) -> str:
    """In both the forms that Copilot documents. Never "allow", which would override the user's `--deny-tool`."""
    nested = json.loads(claude_style.decision(verdict, reason))
    return json.dumps({"permissionDecision": verdict, "permissionDecisionReason": reason, **nested})
