"""Claude Code's hook format, which others share: the common fields, the session events and the replies."""

import json
from collections.abc import Callable
from typing import Any, Literal

from devs.core.agents.authorship import typed_part
from devs.core.agents.events import AgentEvent
from devs.core.agents.fields import Description, Payload, fitted, identifier, present, session_id, string

EVENTS = (
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "Stop",
    "Interrupt",
    "SubagentStart",
    "SubagentStop",
    "PostCompact",
    "SessionEnd",
)


def common_fields(agent: str, payload: Payload) -> AgentEvent:
    """An event with what every payload holds, for the caller to give a kind and the rest."""
    return AgentEvent(
        "message",
        agent,
        session_id(payload, "session_id"),
        subagent=identifier(payload, "agent_id"),
        turn=identifier(payload, "prompt_id", "turn_id"),
        cwd=string(payload, "cwd"),
        permission_mode=string(payload, "permission_mode"),
        model=string(payload, "model"),
    )


def call_end(event: AgentEvent, call: Payload, describe_call: Callable[[str, Any], Description]) -> AgentEvent:
    """The call that a payload names, without its outcome."""
    tool, input = string(call, "tool_name") or "unknown", call.get("tool_input")
    effect, paths, command = describe_call(tool, input)
    call_id = identifier(call, "tool_use_id")
    return event._replace(
        kind="call_end", id=call_id, tool=tool, input=input, effect=effect, paths=paths, command=command
    )


def session_events(event: AgentEvent, payload: Payload) -> list[AgentEvent]:
    """The events that are not about a tool call."""
    transcript = string(payload, "transcript_path")
    reply = string(payload, "last_assistant_message")
    agent_type = string(payload, "agent_type")
    match payload.get("hook_event_name"):
        case "SessionStart":
            details = present(source=string(payload, "source"), agent_type=agent_type, transcript=transcript)
            return [event._replace(kind="session_start", details=details)]
        case "SessionEnd":
            details = present(reason=string(payload, "reason"), transcript=transcript)
            return [event._replace(kind="session_end", details=details)]
        # A subagent's transcript is its own file; `transcript_path` is the parent's.
        case "SubagentStart" if event.subagent:
            details = present(agent_type=agent_type, transcript=string(payload, "agent_transcript_path"))
            return [event._replace(kind="session_start", details=details)]
        case "SubagentStop" if event.subagent:
            details = present(agent_type=agent_type, transcript=string(payload, "agent_transcript_path"))
            return [event._replace(kind="session_end", text=reply, details=details)]
        case "UserPromptSubmit" if prompt := string(payload, "prompt"):
            sent_by_a_person = string(payload, "source") in (None, "user", "sdk") and not event.subagent
            # The clients also send their own notices through this hook.
            if sent_by_a_person and (typed := typed_part(prompt, is_marked_typed=True)):
                return [event._replace(kind="prompt", text=typed)]
            return [event._replace(kind="message", role="system", text=prompt)]
        case "Stop":
            details = present(transcript=transcript, is_idle=payload.get("background_tasks") == [])
            return [event._replace(kind="turn_end", text=reply, details=details)]
        case "StopFailure":
            details = present(error=string(payload, "error") or "unknown", transcript=transcript)
            return [event._replace(kind="turn_end", text=reply, details=details)]
        case "Interrupt":
            return [event._replace(kind="turn_end", details=present(interrupted=True, transcript=transcript))]
        case "PostCompact":
            details = present(trigger=string(payload, "trigger"))
            return [event._replace(kind="compaction", text=string(payload, "compact_summary"), details=details)]
    return []


def decision(verdict: Literal["deny", "ask"], reason: str) -> str:
    """Never "allow", which would skip the user's own approval."""
    fields = {"hookEventName": "PreToolUse", "permissionDecision": verdict, "permissionDecisionReason": reason}
    return json.dumps({"hookSpecificOutput": fields})


def context(payload: Payload, text: str, limit: int) -> str | None:
    name = payload.get("hook_event_name")
    if name not in ("SessionStart", "SubagentStart", "UserPromptSubmit", "PostToolUse", "PostToolUseFailure"):
        return None
    return json.dumps({"hookSpecificOutput": {"hookEventName": name, "additionalContext": fitted(text, limit)}})
