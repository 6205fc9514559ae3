"""Cursor."""

from devs.core.agents.spec import AgentSpec

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from devs.core.agents.install import Layout, Scope
    from devs.core.agents.protocol import Adapter

# Cursor can block the action unless these events get an explicit answer.
_PERMISSION_EVENTS = (
    "pretooluse",
    "subagentstart",
    "beforeshellexecution",
    "beforemcpexecution",
    "beforereadfile",
    "beforetabfileread",
)


class Cursor(AgentSpec):
    name = "cursor"
    title = "Cursor"
    project_variable = "CURSOR_PROJECT_DIR"
    plan_tools = ("TodoWrite",)
    mcp_prefix = "MCP:"
    programs = ("cursor", "cursor-agent")
    settings_files = (".cursor/hooks.json", ".cursor/mcp.json")
    launch = ("cursor-agent",)
    client_names = ("cursor",)

    def hooks(self) -> "Adapter":
        from devs.core.agents.cursor import hooks

        return hooks

    def layout(self, root: str, scope: "Scope") -> "Layout":
        from devs.core.agents.cursor.install import layout

        return layout(root, scope)

    def is_sender(self, name: str, payload: "dict[str, Any]") -> bool:
        return "cursor_version" in payload

    def neutral_reply(self, payload: "dict[str, Any]") -> str:
        event = payload.get("hook_event_name")
        if not isinstance(event, str) or not event:
            return '{"permission":"allow","continue":true}'
        if event.lower() in _PERMISSION_EVENTS:
            return '{"permission":"allow"}'
        return '{"continue":true}' if event.lower() in ("beforesubmitprompt", "userpromptsubmit") else "{}"
