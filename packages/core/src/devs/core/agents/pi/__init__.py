"""The pi coding agent."""

from devs.core.agents.spec import AgentSpec

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from devs.core.agents.forks import Cut, Fork
    from devs.core.agents.install import Layout, Scope
    from devs.core.agents.protocol import Adapter
    from devs.core.agents.transcripts.reader import Reader


class Pi(AgentSpec):
    name = "pi"
    title = "pi"
    mcp_prefix = "mcp__devs__"
    programs = launch = ("pi",)
    settings_files = (".pi/extensions/devs.js", ".pi/mcp.json")
    client_names = ("pi-",)  # the whole word

    def hooks(self) -> "Adapter":
        from devs.core.agents.pi import hooks

        return hooks

    def reader(self) -> "type[Reader]":
        from devs.core.agents.pi.transcript import PiReader

        return PiReader

    def layout(self, root: str, scope: "Scope") -> "Layout":
        from devs.core.agents.pi.install import layout

        return layout(root, scope)

    def fork(self, cut: "Cut") -> "Fork":
        from devs.core.agents.pi.fork import fork

        return fork(cut)

    def neutral_reply(self, payload: "dict[str, Any]") -> str:
        return "{}"
