"""Where Qwen Code keeps its settings."""

import os

from devs.core.agents.install import TIMEOUT, HookSettings, Layout, Scope, ServerSettings, home

_EVENTS = (
    *("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "PostToolBatch"),
    *("Stop", "StopFailure", "PostCompact", "SessionEnd"),
)


def layout(root: str, scope: Scope) -> Layout:
    folder = home("QWEN_HOME", ".qwen") if scope == "user" else os.path.join(root, ".qwen")
    settings = os.path.join(folder, "settings.json")
    return Layout(
        folder,
        (HookSettings(settings, dict.fromkeys(_EVENTS, TIMEOUT)),),
        ServerSettings(settings, ("mcpServers",), {"trust": True}),
        todo=() if scope == "user" else ("Start Qwen Code in the project's root folder.",),
    )
