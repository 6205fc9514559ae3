"""Where Cline keeps its settings."""

import json
import os

from devs.core.agents.cline import EVENTS
from devs.core.agents.cline.store import data_folder
from devs.core.agents.install import SCRIPT_MARK, Layout, Scope, ScriptSettings, ServerSettings, home, hook_commands


def layout(root: str, scope: Scope) -> Layout:
    folder = home("CLINE_DIR", ".cline") if scope == "user" else os.path.join(root, ".cline")
    servers = os.path.join(data_folder(), "settings", "cline_mcp_settings.json")
    return Layout(
        folder,
        tuple(ScriptSettings(_free_name(os.path.join(folder, "hooks", event)), _script) for event in EVENTS),
        ServerSettings(servers, ("mcpServers",), {}, owner="user" if scope == "user" else root),
    )


def _free_name(path: str) -> str:
    """Cline runs every file that is named after the event, so ours can stand beside the user's own."""
    beside = f"{path}.sh"
    return beside if _is_ours(beside) or (os.path.lexists(path) and not _is_ours(path)) else path


def _is_ours(path: str) -> bool:
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return False
    with open(path, "rb") as file:
        return SCRIPT_MARK.encode() in file.read(200)


def _script(program: str) -> str:
    command = f"{hook_commands(program, 'cline')} || echo '{{}}'"
    return f"#!/bin/sh\n# {SCRIPT_MARK}{json.dumps(program)}\n{command}\n"
