"""Where Droid keeps its settings."""

import os
from contextlib import suppress

from devs.core.agents.install import TIMEOUT, HookSettings, Layout, Scope, ServerSettings, home

_EVENTS = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "SessionEnd")


def layout(root: str, scope: Scope) -> Layout:
    folder = os.path.join(home("FACTORY_HOME_OVERRIDE") if scope == "user" else root, ".factory")
    return Layout(
        folder,
        (_hooks(folder),),
        ServerSettings(os.path.join(folder, "mcp.json"), ("mcpServers",), {"type": "stdio"}),
    )


def _hooks(folder: str) -> HookSettings:
    """Droid reads only the first of these files. Ours join the user's hooks, which a new file would switch off."""
    timeouts = dict.fromkeys(_EVENTS, TIMEOUT)
    usual, older, settings = (
        os.path.join(folder, name) for name in ("hooks.json", "hooks/hooks.json", "settings.json")
    )
    file = next(filter(os.path.exists, (usual, older)), None)
    if file is None and os.path.isfile(settings):
        with suppress(OSError), open(settings, "rb") as opened:
            if b'"hooks"' in opened.read():
                return HookSettings(settings, timeouts)
    return HookSettings(file or usual, timeouts, events=())
