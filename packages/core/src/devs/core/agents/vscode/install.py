"""Where VS Code keeps its settings."""

import os

import platformdirs

from devs.core.agents.install import TIMEOUT, HookSettings, Layout, Scope, ServerSettings

_EVENTS = (
    *("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse"),
    *("Stop", "SubagentStart", "SubagentStop", "PreCompact"),
)


def layout(root: str, scope: Scope) -> Layout:
    profile = os.path.join(platformdirs.user_config_dir("Code", appauthor=False, roaming=True), "User")
    folder = profile if scope == "user" else os.path.join(root, ".vscode")
    beside_copilots = os.path.expanduser("~/.copilot") if scope == "user" else os.path.join(root, ".github")
    hooks = os.path.join(beside_copilots, "hooks", "devs-vscode.json")
    return Layout(
        folder,
        (HookSettings(hooks, dict.fromkeys(_EVENTS, TIMEOUT), {"type": "command"}, flat=True),),
        ServerSettings(os.path.join(folder, "mcp.json"), ("servers",), {"type": "stdio"}),
        todo=('In VS Code, run "MCP: List Servers" and start devs.',),
    )
