"""The payload for agents that have no module of their own. docs/agents.md describes it."""

import json
from typing import Any, get_args

from devs.core.agents.events import AgentEvent, Effect
from devs.core.agents.fields import (
    Description,
    Payload,
    edit_of,
    identifier,
    items,
    named_paths,
    paths_among,
    present,
    session_id,
    string,
    timestamp,
    token_counts,
)


def events(payload: Payload) -> list[AgentEvent]:
    event = AgentEvent(
        "message",
        _agent_name(payload),
        session_id(payload, "session_id"),
        subagent=identifier(payload, "subagent_id"),
        at=timestamp(payload, "at"),
        id=identifier(payload, "id"),
        turn=identifier(payload, "turn_id"),
        text=string(payload, "text"),
        cwd=string(payload, "cwd"),
        model=string(payload, "model"),
    )
    match payload.get("event"):
        case "session_start":
            return [event._replace(kind="session_start", details={"source": string(payload, "source") or "startup"})]
        case "session_end":
            return [event._replace(kind="session_end", details=present(reason=string(payload, "reason")))]
        case "session_title" if event.text:
            return [event._replace(kind="session_title")]
        case "prompt" if event.text:
            return [event._replace(kind="prompt")]
        case "message" if event.text:
            return [event._replace(role="system" if payload.get("role") == "system" else "assistant")]
        case "turn_end":
            details = present(error=string(payload, "error"), interrupted=payload.get("interrupted") is True)
            return [event._replace(kind="turn_end", details=details)]
        case "compaction":
            return [event._replace(kind="compaction")]
        case "call_start":
            return [_call(event, payload)._replace(kind="call_start")]
        case "call_end":
            status: Any = payload.get("status") or "ok"
            call = _call(event, payload)._replace(output=payload.get("output"))
            return [call._replace(status=status if status in ("ok", "denied", "interrupted") else "error")]
        case "usage":
            return [event._replace(kind="usage", details=token_counts(payload, "cached_tokens", "cache_write_tokens"))]
    return []


def deny(payload: Payload, reason: str) -> str:
    return json.dumps({"decision": "deny", "reason": reason})


def ask(payload: Payload, reason: str) -> str | None:
    return None


def inject(payload: Payload, text: str) -> str | None:
    return json.dumps({"context": text}) if payload.get("event") in ("session_start", "prompt", "call_end") else None


def describe_call(tool: str, input: Any) -> Description:
    """A tool's name proves nothing here, so only the payload's `effect` can narrow what a call may do."""
    return "any", named_paths(input, "path", "file_path"), string(input, "command")


def trim_output(tool: str, output: Any) -> Any:
    return output


def _agent_name(payload: Payload) -> str:
    # The name goes into the header of events, which can be neither masked nor erased.
    name = string(payload, "agent") or ""
    plain = name.isascii() and all(character.isalnum() or character in "-_." for character in name)
    return name if plain and 0 < len(name) <= 32 else "generic"


def _call(event: AgentEvent, payload: Payload) -> AgentEvent:
    tool, input = string(payload, "tool") or "unknown", payload.get("input")
    effect, paths, command = describe_call(tool, input)
    paths = paths_among(items(payload, "paths")) or named_paths(payload, "paths") or paths
    if payload.get("effect") in get_args(Effect):
        effect = edit_of(paths)[0] if payload["effect"] == "edit" else payload["effect"]
    command = string(payload, "command") or command
    return event._replace(kind="call_end", tool=tool, input=input, effect=effect, paths=paths, command=command)
