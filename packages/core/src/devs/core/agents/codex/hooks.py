"""Codex's hooks."""

from typing import Any

from devs.core.agents import claude_style, own_tools
from devs.core.agents.events import AgentEvent
from devs.core.agents.fields import (
    Description,
    Payload,
    edit_of,
    identifier,
    items,
    member,
    named_paths,
    string,
    token_counts,
)
from devs.core.agents.tool_table import patched_paths

MAX_CONTEXT_LENGTH = 9_000  # Codex takes about 2,500 tokens

SHELL_TOOLS = frozenset({"Bash", "exec_command", "shell", "shell_command", "local_shell", "container.exec"})
_READ_TOOLS = frozenset(
    {"read_file", "list_dir", "grep_files", "view_image", "web_search", "tool_search", "request_user_input"}
    | {"update_plan"}
    | {"spawn_agent", "wait_agent", "close_agent"}  # a subagent's own calls are hooked
)


def events(payload: Payload) -> list[AgentEvent]:
    event = claude_style.common_fields("codex", payload)
    match payload.get("hook_event_name"):
        case "PreToolUse":
            return [claude_style.call_end(event, payload, describe_call)._replace(kind="call_start")]
        case "PostToolUse":
            call, response = claude_style.call_end(event, payload, describe_call), payload.get("tool_response")
            return [call._replace(output=response, status="error" if _failed(call.tool, response) else "ok")]
        case "PostModelRequest":
            response_id, usage = identifier(payload, "response_id"), payload.get("token_usage")
            if response_id is None or not isinstance(usage, dict):
                return []
            # This event has no `agent_id`, but a subagent's id is that of its thread.
            thread = identifier(payload, "thread_id")
            subagent = event.subagent or (thread if thread != event.session else None)
            counts = token_counts(usage, "cached_input_tokens", "cache_write_input_tokens")
            return [event._replace(kind="usage", id=response_id, subagent=subagent, details=counts)]
    return claude_style.session_events(event, payload)


def deny(payload: Payload, reason: str) -> str:
    return claude_style.decision("deny", reason)


def ask(payload: Payload, reason: str) -> str | None:
    """Codex takes "ask" for a failed hook, and runs the call."""
    return None


def inject(payload: Payload, text: str) -> str | None:
    return claude_style.context(payload, text, MAX_CONTEXT_LENGTH)


def describe_call(tool: str, input: Any) -> Description:
    if tool == "apply_patch":
        patch = input if isinstance(input, str) else string(input, "command", "input", "patch")
        return edit_of(patched_paths(patch or ""))
    if own_tools.is_own(tool):
        return "read", (), None
    if tool in _READ_TOOLS:
        return "read", named_paths(input, "file_path", "path"), None
    if tool in SHELL_TOOLS:
        return "any", (), string(input, "command", "cmd") or command_line(items(input, "command"))
    return "any", (), None


def trim_output(tool: str, output: Any) -> Any:
    """Codex's results hold no copies of files."""
    return output


def _failed(tool: str | None, response: Any) -> bool:
    # A shell command's result is its bare output: only the transcript has the exit code.
    if tool == "apply_patch" and isinstance(response, str):
        return response.startswith("Exit code: ") and not response.startswith("Exit code: 0")
    return member(response, "isError") is True


def command_line(arguments: list[Any]) -> str | None:
    words = [word for word in arguments if isinstance(word, str)]
    if len(words) == 3 and words[0].endswith("sh") and words[1] in ("-c", "-lc"):
        return words[2]
    import shlex

    return shlex.join(words) or None
