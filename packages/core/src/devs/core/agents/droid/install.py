"""Where Droid keeps its settings."""

import os

from devs.core.agents.install import TIMEOUT, HookSettings, Layout, Scope, ServerSettings, home

_EVENTS = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "SessionEnd")


def layout(root: str, scope: Scope) -> Layout:
    folder = os.path.join(home("FACTORY_HOME_OVERRIDE") if scope == "user" else root, ".factory")
    return Layout(
        folder,
        (HookSettings(os.path.join(folder, "hooks.json"), dict.fromkeys(_EVENTS, TIMEOUT), events=()),),
        ServerSettings(os.path.join(folder, "mcp.json"), ("mcpServers",), {"type": "stdio"}),
    )
