"""Gemini CLI's hooks. They carry no id for a call or a turn, and say nothing of subagents."""

import json
import os
from typing import Any, Literal

from devs.core.agents import own_tools
from devs.core.agents.events import AgentEvent
from devs.core.agents.fields import (
    Description,
    Payload,
    edit_of,
    fitted,
    items,
    member,
    named_paths,
    paths_among,
    plain_text,
    present,
    session_id,
    string,
    timestamp,
    without,
)

MAX_CONTEXT_LENGTH = 10_000

_SHELL_TOOL = "run_shell_command"
_EDIT_TOOLS = frozenset({"write_file", "replace"})
_READ_TOOLS = frozenset(
    {"read_file", "read_many_files", "list_directory", "glob", "grep_search", "search_file_content"}
    | {"web_fetch", "google_web_search", "ask_user", "write_todos", "enter_plan_mode", "exit_plan_mode"}
)
_SHELL_TRAILERS = ("</untrusted_context>", "Process Group PGID:", "Background PIDs:", "Signal:")
_ECHO_OPENING = " Here is the updated code:"


def events(payload: Payload) -> list[AgentEvent]:
    session = session_id(payload, "session_id")
    event = AgentEvent("message", "gemini", session, at=timestamp(payload, "timestamp"), cwd=string(payload, "cwd"))
    transcript = string(payload, "transcript_path")
    match payload.get("hook_event_name"):
        case "SessionStart":
            details = present(source=string(payload, "source"), transcript=transcript)
            return [event._replace(kind="session_start", details=details)]
        case "SessionEnd":
            details = present(reason=string(payload, "reason"), transcript=transcript)
            return [event._replace(kind="session_end", details=details)]
        case "BeforeAgent" if prompt := typed_words(string(payload, "prompt") or ""):
            return [event._replace(kind="prompt", text=prompt)]
        case "AfterAgent":
            reply = string(payload, "prompt_response")
            reply = None if reply == "[no response text]" else reply
            return [event._replace(kind="turn_end", text=reply, details=present(transcript=transcript))]
        case "BeforeTool":
            return [_call(event, payload)._replace(kind="call_start")]
        case "AfterTool":
            call, response = _call(event, payload), payload.get("tool_response")
            return [call._replace(output=trim_output(call.tool or "", response), status=status_of(call.tool, response))]
    return []


def deny(payload: Payload, reason: str) -> str:
    return json.dumps({"decision": "deny", "reason": reason})


def ask(payload: Payload, reason: str) -> str | None:
    """Asked to ask, a headless run hangs, and a hook cannot tell that it is in one."""
    return None


def inject(payload: Payload, text: str) -> str | None:
    name = payload.get("hook_event_name")
    if name not in ("SessionStart", "BeforeAgent", "AfterTool"):
        return None
    # Quoted history that closed the tag would pass for the user's words.
    text = fitted(text.replace("</hook_context>", "</hook-context>"), MAX_CONTEXT_LENGTH)
    return json.dumps({"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}})


def describe_call(tool: str, input: Any) -> Description:
    if tool in _EDIT_TOOLS:
        return edit_of(named_paths(input, "file_path"))
    if own_tools.is_own(tool):
        return "read", (), None
    if tool in _READ_TOOLS:
        listed = items(input, "include") + items(input, "paths") if tool == "read_many_files" else []
        return "read", named_paths(input, "file_path", "absolute_path", "dir_path", "path") + paths_among(listed), None
    return "any", (), string(input, "command") if tool == _SHELL_TOOL else None


def trim_output(tool: str, output: Any) -> Any:
    """Takes a hook's whole `tool_response`, or its text or its display alone, as transcripts hold them."""
    if tool not in _EDIT_TOOLS:
        return output
    if isinstance(output, dict):
        return {key: _without_file_copies(tool, value) for key, value in _without_file_copies(tool, output).items()}
    return _without_file_copies(tool, output)


def typed_words(prompt: str) -> str:
    """The prompt without the context that hooks put in front of it."""
    while prompt.startswith("<hook_context>") and "</hook_context>" in prompt:
        prompt = prompt.partition("</hook_context>")[2].lstrip("\r\n")
    return prompt


def _without_file_copies(tool: str, part: Any) -> Any:
    if isinstance(part, str):
        return part.partition(_ECHO_OPENING)[0]
    part = without(part, "originalContent", "newContent")
    return without(part, "fileDiff") if tool == "write_file" else part


def _call(event: AgentEvent, payload: Payload) -> AgentEvent:
    tool, input = string(payload, "tool_name") or "unknown", payload.get("tool_input")
    effect, paths, command = describe_call(tool, input)
    if command and event.cwd and (folder := named_paths(input, "dir_path")):
        event = event._replace(cwd=os.path.normpath(os.path.join(event.cwd, folder[0])))
    return event._replace(kind="call_end", tool=tool, input=input, effect=effect, paths=paths, command=command)


def status_of(tool: str | None, response: Any) -> Literal["ok", "error", "interrupted"]:
    if member(response, "error"):
        return "error"
    if tool != _SHELL_TOOL:
        return "ok"
    text = plain_text(member(response, "llmContent"))
    if text.removeprefix("<untrusted_context>\n").startswith(("Command was cancelled", "Command was automatically")):
        return "interrupted"
    # Only the lines that follow the output count: the command itself may print "Exit Code: 1".
    for line in reversed(text[-2000:].rstrip().split("\n")):
        if not line.startswith(_SHELL_TRAILERS):
            code = line.removeprefix("Exit Code: ")
            return "error" if code != line and code not in ("0", "(none)") else "ok"
    return "ok"
