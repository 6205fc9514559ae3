"""Where Cursor keeps its settings."""

import os

from devs.core.agents.install import TIMEOUT, HookSettings, Layout, Scope, ServerSettings

_EVENTS = (
    "sessionStart",
    "beforeSubmitPrompt",
    "preToolUse",
    "postToolUse",
    "postToolUseFailure",
    "afterAgentResponse",
    "stop",
    "subagentStart",
    "subagentStop",
    "preCompact",
    "sessionEnd",
)


def layout(root: str, scope: Scope) -> Layout:
    folder = os.path.join(os.path.expanduser("~") if scope == "user" else root, ".cursor")
    return Layout(
        folder,
        (HookSettings(os.path.join(folder, "hooks.json"), dict.fromkeys(_EVENTS, TIMEOUT), flat=True),),
        ServerSettings(os.path.join(folder, "mcp.json"), ("mcpServers",), {"type": "stdio"}),
        todo=("In Cursor, trust this folder and turn on the devs server in the MCP settings.",),
    )
