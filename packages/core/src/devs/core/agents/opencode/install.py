"""Where opencode and its forks keep their settings."""

import os

from devs.core.agents.install import Layout, Scope, ServerSettings, plugin, xdg_folder


def layout(name: str, root: str, scope: Scope) -> Layout:
    folder = xdg_folder("XDG_CONFIG_HOME", ".config", name) if scope == "user" else os.path.join(root, f".{name}")
    in_folder = ServerSettings(os.path.join(folder, f"{name}.json"), ("mcp",), {"type": "local"}, as_list=True)
    return Layout(
        folder,
        (plugin(os.path.join(folder, "plugins", "devs.js"), name, "opencode/plugin.js"),),
        in_folder if scope == "user" else in_folder._replace(file=os.path.join(root, f"{name}.json")),
        private_server=in_folder if scope == "local" else None,
    )
