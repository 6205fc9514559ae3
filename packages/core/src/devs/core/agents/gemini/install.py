"""Where Gemini CLI keeps its settings."""

import os

from devs.core.agents.install import TIMEOUT, HookSettings, Layout, Scope, ServerSettings, home

_EVENTS = ("SessionStart", "BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent", "SessionEnd")


def layout(root: str, scope: Scope) -> Layout:
    folder = os.path.join(home("GEMINI_CLI_HOME") if scope == "user" else root, ".gemini")
    settings = os.path.join(folder, "settings.json")
    return Layout(
        folder,
        (HookSettings(settings, dict.fromkeys(_EVENTS, TIMEOUT * 1000), {"name": "devs"}),),
        ServerSettings(settings, ("mcpServers",), {"trust": True}),
        todo=() if scope == "user" else ("Start Gemini CLI in the project's root folder, and trust that folder.",),
    )
