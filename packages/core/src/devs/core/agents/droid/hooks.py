"""Droid's hooks. They follow Claude Code's, but give calls no ids and do not report the end of one that failed."""

import re
from typing import Any

from devs.core.agents import claude_style
from devs.core.agents.claude import hooks as claude
from devs.core.agents.droid import records
from devs.core.agents.events import AgentEvent
from devs.core.agents.fields import Description, Payload, string
from devs.core.agents.tool_table import ToolTable

TOOLS = ToolTable(
    shells=("Execute",),
    editors=("Create", "Edit", "MultiEdit"),
    readers=("Read", "LS", "Grep", "Glob", "FetchUrl", "WebSearch", "AskUser", "TodoWrite", "ExitSpecMode", "Skill"),
    path_keys=("file_path", "path", "directory_path"),
    patchers=("ApplyPatch",),
)

deny, inject = claude.deny, claude.inject


def events(payload: Payload) -> list[AgentEvent]:
    event = claude_style.common_fields("droid", payload)
    call = TOOLS.call_start(event, None, string(payload, "tool_name"), payload.get("tool_input"))
    match payload.get("hook_event_name"):
        case "PreToolUse":
            return [*_unreported(event, payload), call]
        case "PostToolUse":
            return [call._replace(kind="call_end", output=payload.get("tool_response"))]
        case "Stop":
            return [*_unreported(event, payload), *claude_style.session_events(event, payload)]
    return claude_style.session_events(event, payload)


def ask(payload: Payload, reason: str) -> str | None:
    """At its highest autonomy, Droid runs a call that it was told to ask about."""
    return None


def describe_call(tool: str, input: Any) -> Description:
    return TOOLS.describe(tool, input)


def trim_output(tool: str, output: Any) -> Any:
    """Droid's results hold no copies of files."""
    return output


def todo_list(input: Any) -> Any:
    """Droid's list is text, with lines such as `1. [pending] Write a.py`."""
    if (text := string(input, "todos")) is None:
        return input
    lines = (re.match(r"\s*(?:\d+[.)]|[-*])?\s*(?:\[(\w+)\])?\s*(.+)", line.rstrip()) for line in text.splitlines())
    return {"todos": [{"status": line[1], "content": line[2]} for line in lines if line]}


def _unreported(event: AgentEvent, payload: Payload) -> list[AgentEvent]:
    """The prompt, for which `droid exec` fires no hook, or the calls that have just failed.

    Left open, a failed command would be a suspect for every later change.
    """
    prompt, failures = records.latest(string(payload, "transcript_path"))
    if prompt:
        return [event._replace(kind="prompt", text=prompt, late=True)]
    return [
        TOOLS.call_start(event, None, tool, input)._replace(
            kind="call_end", late=True, status=status, output=output, at=at
        )
        for tool, input, status, output, at in failures
    ]
