"""Where Copilot CLI keeps its settings."""

import os

from devs.core.agents.install import TIMEOUT, HookSettings, Layout, Scope, ServerSettings, home

# In this spelling, a payload names its event.
_EVENTS = (
    *("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure"),
    *("Stop", "PreCompact", "SessionEnd"),
)


def layout(root: str, scope: Scope) -> Layout:
    is_users = scope == "user"
    folder = home("COPILOT_HOME", ".copilot") if is_users else os.path.join(root, ".github")
    hooks = os.path.join(folder, "hooks", "devs.json")
    server = os.path.join(folder, "mcp-config.json" if is_users else "mcp.json")
    return Layout(
        folder if is_users else os.path.join(folder, "copilot"),
        (HookSettings(hooks, dict.fromkeys(_EVENTS, TIMEOUT), {"type": "command"}, flat=True),),
        ServerSettings(server, ("mcpServers",), {"type": "stdio", "tools": ["*"]}),
        todo=() if is_users else ("Start Copilot CLI in the project's root folder, and trust that folder.",),
    )
