"""Where VS Code keeps its settings."""

import os

import platformdirs

from devs.core.agents.install import Layout, Scope, ServerSettings


def layout(root: str, scope: Scope) -> Layout:
    profile = os.path.join(platformdirs.user_config_dir("Code", appauthor=False, roaming=True), "User")
    folder = profile if scope == "user" else os.path.join(root, ".vscode")
    return Layout(
        folder,
        (),
        ServerSettings(os.path.join(folder, "mcp.json"), ("servers",), {"type": "stdio"}),
        todo=('In VS Code, run "MCP: List Servers" and start devs.',),
    )
