"""Where Codex keeps its settings."""

import os

from devs.core.agents import claude_style
from devs.core.agents.install import TIMEOUT, HookSettings, Layout, Scope, ServerSettings, home

_EVENTS = (*claude_style.EVENTS, "PostModelRequest")


def layout(root: str, scope: Scope) -> Layout:
    folder = home("CODEX_HOME", ".codex") if scope == "user" else os.path.join(root, ".codex")
    timeouts = dict.fromkeys(_EVENTS, TIMEOUT) | {"Interrupt": 3, "SessionEnd": 3}  # the most that Codex allows
    trust = "run /hooks" if scope == "user" else "trust this project, run /hooks"
    # Not `required`: Codex would then refuse to start wherever devs is missing.
    options = {"default_tools_approval_mode": "approve"}
    return Layout(
        folder,
        (HookSettings(os.path.join(folder, "hooks.json"), timeouts),),
        ServerSettings(os.path.join(folder, "config.toml"), ("mcp_servers",), options),
        todo=(f"In Codex, {trust} and trust the devs hooks. Until then Codex skips them without a word.",),
        todo_after_change=("The hooks' commands have changed, so Codex wants your trust again.",),
    )
