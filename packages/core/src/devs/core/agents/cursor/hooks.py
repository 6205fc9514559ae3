"""Cursor's hooks, written from its documentation. Its payloads hold the user's e-mail address, which is never kept."""

import json
from typing import Any

from devs.core.agents import claude_style
from devs.core.agents.events import AgentEvent
from devs.core.agents.fields import (
    Description,
    Payload,
    decoded,
    edit_of,
    fitted,
    identifier,
    items,
    member,
    named_paths,
    paths_among,
    present,
    session_id,
    string,
    without,
)

MAX_CONTEXT_LENGTH = 10_000

_EDIT_TOOLS = frozenset({"Write", "Edit", "StrReplace", "Delete"})
# Not `Task`: whether the calls of Cursor's subagents are hooked is not known.
_READ_TOOLS = frozenset({"Read", "Grep", "Glob", "WebFetch", "WebSearch", "TodoWrite"})
_PATH_KEYS = ("file_path", "path", "target_file")


def events(payload: Payload) -> list[AgentEvent]:
    roots = paths_among(items(payload, "workspace_roots"))
    event = AgentEvent(
        "message",
        "cursor",
        session_id(payload, "conversation_id", "session_id"),
        turn=identifier(payload, "generation_id"),
        cwd=string(payload, "cwd") or next(iter(roots), None),
        model=string(payload, "model"),
    )
    transcript = string(payload, "transcript_path")
    match _event_name(payload):
        case "sessionStart":
            return [event._replace(kind="session_start", details=present(source="startup", transcript=transcript))]
        case "sessionEnd":
            details = present(reason=string(payload, "reason"), transcript=transcript)
            return [event._replace(kind="session_end", details=details)]
        case "beforeSubmitPrompt" | "userPromptSubmit" if prompt := string(payload, "prompt"):
            return [event._replace(kind="prompt", text=prompt)]
        case "afterAgentResponse" if text := string(payload, "text"):
            return [event._replace(text=text)]
        case "stop":
            status = string(payload, "status")
            details = present(
                error=status == "error" and status, interrupted=status == "aborted", transcript=transcript
            )
            return [event._replace(kind="turn_end", details=details)]
        case "preCompact":
            return [event._replace(kind="compaction", details=present(trigger=string(payload, "trigger")))]
        case "preToolUse":
            return [_call(event, payload)._replace(kind="call_start")]
        case "postToolUse":
            return [_ended(_call(event, payload), decoded(payload.get("tool_output")))]
        case "postToolUseFailure":
            call = _call(event, payload)._replace(output=payload.get("error_message"))
            if payload.get("is_interrupt") is True:
                return [call._replace(status="interrupted")]
            return [call._replace(status="denied" if payload.get("failure_type") == "permission_denied" else "error")]
        case "subagentStart" if identifier(payload, "subagent_id"):
            return [_subagent(event, payload)._replace(kind="session_start")]
        case "subagentStop" if identifier(payload, "subagent_id"):
            return [_subagent(event, payload)._replace(kind="session_end", text=string(payload, "summary"))]
    return []


def deny(payload: Payload, reason: str) -> str:
    return json.dumps({"permission": "deny", "user_message": reason, "agent_message": reason})


def ask(payload: Payload, reason: str) -> str | None:
    """Cursor does not enforce "ask" at preToolUse."""
    return None


def inject(payload: Payload, text: str) -> str | None:
    if _event_name(payload) not in ("sessionStart", "postToolUse"):
        return None
    return json.dumps({"additional_context": fitted(text, MAX_CONTEXT_LENGTH)})


def describe_call(tool: str, input: Any) -> Description:
    if tool in _EDIT_TOOLS:
        return edit_of(named_paths(input, *_PATH_KEYS))
    if tool in _READ_TOOLS:
        return "read", named_paths(input, *_PATH_KEYS), None
    return "any", (), string(input, "command") if tool == "Shell" else None


def trim_output(tool: str, output: Any) -> Any:
    return without(output, "content", "contents", "originalContent", "newContent") if tool in _EDIT_TOOLS else output


def _event_name(payload: Payload) -> str:
    """In Cursor's spelling, also when it runs a hook that was set up under Claude Code's."""
    name = string(payload, "hook_event_name") or ""
    return name[:1].lower() + name[1:]


def _call(event: AgentEvent, payload: Payload) -> AgentEvent:
    return claude_style.call_end(event, payload | {"tool_input": decoded(payload.get("tool_input"))}, describe_call)


def _ended(call: AgentEvent, output: Any) -> AgentEvent:
    failed = member(output, "isError") is True or (call.tool == "Shell" and member(output, "exitCode"))
    return call._replace(output=trim_output(call.tool or "", output), status="error" if failed else "ok")


def _subagent(event: AgentEvent, payload: Payload) -> AgentEvent:
    details = present(agent_type=string(payload, "subagent_type"), transcript=string(payload, "agent_transcript_path"))
    parent = identifier(payload, "parent_conversation_id") or event.session
    return event._replace(session=parent, subagent=identifier(payload, "subagent_id"), details=details)
