"""VS Code's hooks, written from its documentation. They follow Claude Code's, with its own tools and no failures."""

from typing import Any

from devs.core.agents import claude_style
from devs.core.agents.claude import hooks as claude
from devs.core.agents.events import AgentEvent
from devs.core.agents.fields import Description, Payload, identifier, present, session_id, string, timestamp
from devs.core.agents.tool_table import ToolTable

TOOLS = ToolTable(
    shells=("run_in_terminal", "send_to_terminal", "runTerminalCommand"),
    editors=(
        *("create_file", "replace_string_in_file", "multi_replace_string_in_file", "insert_edit_into_file"),
        *("edit_notebook_file", "create_directory", "createFile", "editFiles"),
    ),
    readers=(
        *("read_file", "list_dir", "grep_search", "file_search", "semantic_search", "get_errors", "view_image"),
        *("get_changed_files", "fetch_webpage", "manage_todo_list", "runSubagent"),
    ),
    path_keys=("filePath", "dirPath", "path", "files", "replacements"),
    patchers=("apply_patch",),
)

deny, ask = claude.deny, claude.ask


def events(payload: Payload) -> list[AgentEvent]:
    payload = _in_snake_case(payload)
    event = claude_style.common_fields("vscode", payload)._replace(at=timestamp(payload, "timestamp"))
    call = TOOLS.call_start(
        event, identifier(payload, "tool_use_id"), string(payload, "tool_name"), payload.get("tool_input")
    )
    match payload["hook_event_name"]:
        case "SessionStart":
            return [event._replace(kind="session_start", details={"source": "startup"})]
        case "PreToolUse":
            return [call]
        case "PostToolUse":
            return [call._replace(kind="call_end", output=payload.get("tool_response"))]
        case "PreCompact":
            return [event._replace(kind="compaction", details=present(trigger=string(payload, "trigger")))]
    return claude_style.session_events(event, payload)


def inject(payload: Payload, text: str) -> str | None:
    name = string(payload, "hook_event_name", "hookEventName")
    is_read = name in ("SessionStart", "SubagentStart", "PostToolUse")
    return claude.inject({"hook_event_name": name}, text) if is_read else None


def describe_call(tool: str, input: Any) -> Description:
    return TOOLS.describe(tool, input)


def trim_output(tool: str, output: Any) -> Any:
    """A result is only the text that the model reads."""
    return output


def _in_snake_case(payload: Payload) -> Payload:
    """Its first versions wrote two fields otherwise."""
    name = string(payload, "hook_event_name", "hookEventName")
    return {**payload, "hook_event_name": name, "session_id": session_id(payload, "session_id", "sessionId")}
