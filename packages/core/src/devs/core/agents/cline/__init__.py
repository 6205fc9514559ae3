"""Cline's CLI."""

from devs.core.agents.spec import AgentSpec

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from devs.core.agents.install import Layout, Scope
    from devs.core.agents.protocol import Adapter
    from devs.core.agents.transcripts.reader import Reader

EVENTS = ("TaskStart", "TaskResume", "PreToolUse", "PostToolUse", "TaskComplete", "TaskCancel", "TaskError")


class Cline(AgentSpec):
    name = "cline"
    title = "Cline"
    omits_session_end = ignores_start_reply = True
    mcp_prefix = "devs__"
    programs = ("cline",)
    settings_files = tuple(f".cline/hooks/{event}" for event in EVENTS)
    launch = ("cline", "--tui")
    client_names = ("cline", "-cline")

    def hooks(self) -> "Adapter":
        from devs.core.agents.cline import hooks

        return hooks

    def reader(self) -> "type[Reader]":
        from devs.core.agents.cline.transcript import ClineReader

        return ClineReader

    def layout(self, root: str, scope: "Scope") -> "Layout":
        from devs.core.agents.cline.install import layout

        return layout(root, scope)

    def neutral_reply(self, payload: "dict[str, Any]") -> str:
        return "{}"
