"""Telling apart Claude Code, Copilot CLI and VS Code. The last two run each other's hooks, and Claude Code's."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def sender_of(name: str, payload: "dict[str, Any]") -> str:
    """Who sent the payload to the hook of the agent `name`.

    The payload decides, since a variable such as COPILOT_CLI is also inherited by an agent that another one starts.
    """
    if name not in ("claude", "copilot", "vscode") or "timestamp" not in payload:
        return name
    transcript = str(payload.get("transcript_path") or payload.get("transcriptPath") or "")
    is_claudes = "permission_mode" in payload or "prompt_id" in payload or "/.claude/" in transcript
    if name == "claude" and is_claudes:
        return name
    if transcript.endswith("/events.jsonl") or payload.keys() & {"tool_result", "toolName", "initial_prompt"}:
        return "copilot"
    if transcript or "tool_use_id" in payload or "hookEventName" in payload or name == "vscode":
        return "vscode"
    return "copilot"
