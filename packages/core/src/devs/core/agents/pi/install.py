"""Where pi keeps its settings."""

import os

from devs.core.agents.install import Layout, Scope, ServerSettings, home, plugin


def layout(root: str, scope: Scope) -> Layout:
    folder = home("PI_CODING_AGENT_DIR", ".pi/agent") if scope == "user" else os.path.join(root, ".pi")
    return Layout(
        folder,
        (plugin(os.path.join(folder, "extensions", "devs.js"), "pi", "pi/plugin.js"),),
        # By default, only the model's scripts can reach a server's tools.
        ServerSettings(os.path.join(folder, "mcp.json"), ("mcpServers",), {"exposure": "direct"}),
        todo=() if scope == "user" else ("Start pi in the project's root folder, and trust the project.",),
    )
