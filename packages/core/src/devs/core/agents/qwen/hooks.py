"""Qwen Code's hooks: Claude Code's events and replies, around the tools of Gemini CLI."""

from typing import Any, Literal

from devs.core.agents import claude_style
from devs.core.agents.claude import hooks as claude
from devs.core.agents.events import AgentEvent
from devs.core.agents.fields import Description, Payload, identifier, items, member, plain_text, string
from devs.core.agents.tool_table import ToolTable

TOOLS = ToolTable(
    shells=("run_shell_command", "monitor"),
    editors=("write_file", "edit", "replace", "notebook_edit"),
    readers=(
        *("read_file", "read_many_files", "list_directory", "glob", "grep_search", "web_fetch", "web_search"),
        *("ask_user_question", "todo_write", "exit_plan_mode", "tool_search", "skill"),
    ),
    path_keys=("file_path", "absolute_path", "notebook_path", "path", "paths"),
    folder_key="directory",
)
_ECHO_OPENING = " Showing lines "

deny, ask, inject = claude.deny, claude.ask, claude.inject


def events(payload: Payload) -> list[AgentEvent]:
    event = claude_style.common_fields("qwen", payload)
    match payload.get("hook_event_name"):
        case "PreToolUse":
            return [_call(event, payload)]
        case "PostToolUse":
            call, response = _call(event, payload), payload.get("tool_response")
            text = plain_text(member(response, "llmContent") or response)
            return [call._replace(kind="call_end", output=trim_output(call.tool or "", text))]
        case "PostToolUseFailure":
            call = _call(event, payload)._replace(kind="call_end", output=payload.get("error"))
            return [call._replace(status="interrupted" if payload.get("is_interrupt") is True else "error")]
        case "PostToolBatch":
            failed = (call for call in items(payload, "tool_calls") if member(call, "status") in ("error", "cancelled"))
            return [_late_end(event, call) for call in failed]
        case "UserPromptSubmit":  # it also fires after each batch of calls, with no prompt
            payload = {**payload, "prompt": string(payload, "submitted_prompt", "prompt")}
    return claude_style.session_events(event, payload)


def describe_call(tool: str, input: Any) -> Description:
    return TOOLS.describe(tool, input)


def trim_output(tool: str, output: Any) -> Any:
    return output.partition(_ECHO_OPENING)[0] if tool in TOOLS.editors and isinstance(output, str) else output


def status_of(status: object, error_type: object) -> Literal["ok", "error", "denied", "interrupted"]:
    if error_type == "execution_denied":
        return "denied"
    return "interrupted" if status == "cancelled" else "error" if status == "error" else "ok"


def _call(event: AgentEvent, call: Payload) -> AgentEvent:
    # `tool_use_id` is made up for the hooks, and the transcript does not have it.
    call_id = identifier(call, "tool_call_id", "tool_use_id")
    return TOOLS.call_start(event, call_id, string(call, "tool_name"), call.get("tool_input"))


def _late_end(event: AgentEvent, call: Payload) -> AgentEvent:
    """A call that a rule or a hook refused is reported nowhere else."""
    response = call.get("tool_response")
    status = status_of(call["status"], member(response, "error_type"))
    output = string(response, "error", "result_display")
    return _call(event, call)._replace(kind="call_end", late=True, status=status, output=output)
