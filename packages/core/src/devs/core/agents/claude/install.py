"""Where Claude Code keeps its settings."""

import os

from devs.core.agents import claude_style
from devs.core.agents.install import TIMEOUT, ApprovalSettings, HookSettings, Layout, Scope, ServerSettings, home

_EVENTS = (*claude_style.EVENTS, "PostToolUseFailure", "PostToolBatch", "StopFailure")


def layout(root: str, scope: Scope) -> Layout:
    folder = home("CLAUDE_CONFIG_DIR", ".claude") if scope == "user" else os.path.join(root, ".claude")
    settings = os.path.join(folder, "settings.local.json" if scope == "local" else "settings.json")
    personal = os.path.join(home("CLAUDE_CONFIG_DIR"), ".claude.json")
    stdio = {"type": "stdio"}
    common = Layout(
        folder,
        (HookSettings(settings, dict.fromkeys(_EVENTS, TIMEOUT), unawaited=("PostToolBatch",)),),
        ServerSettings(personal if scope == "user" else os.path.join(root, ".mcp.json"), ("mcpServers",), stdio),
        approvals=(ApprovalSettings(settings, ("permissions", "allow"), "mcp__devs"),),
    )
    if scope != "local":
        return common
    return common._replace(
        private_server=ServerSettings(personal, ("projects", root, "mcpServers"), stdio),
        approvals=(*common.approvals, ApprovalSettings(settings, ("enabledMcpjsonServers",), "devs")),
    )
