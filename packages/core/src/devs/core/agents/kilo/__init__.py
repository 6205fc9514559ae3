"""Kilo's CLI, a fork of opencode with the same plugins and database."""

from devs.core.agents.spec import AgentSpec

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from devs.core.agents.forks import Cut, Fork
    from devs.core.agents.install import Layout, Scope
    from devs.core.agents.protocol import Adapter
    from devs.core.agents.transcripts.reader import Reader


class Kilo(AgentSpec):
    name = "kilo"
    title = "Kilo"
    plan_tools = ("todowrite",)
    mcp_prefix = "devs_"
    programs = ("kilo",)
    settings_files = (".kilo/plugins/devs.js", "kilo.json", ".kilo/kilo.json")
    other_state = ("~/.local/share/kilo", "~/.local/state/kilo")
    launch = ("kilo", "--prompt")
    client_names = ("kilo",)

    def hooks(self) -> "Adapter":
        from devs.core.agents.opencode.hooks import Hooks

        return Hooks(self.name)

    def reader(self) -> "type[Reader]":
        from devs.core.agents.kilo.transcript import KiloReader

        return KiloReader

    def layout(self, root: str, scope: "Scope") -> "Layout":
        from devs.core.agents.opencode.install import layout

        return layout(self.name, root, scope)

    def fork(self, cut: "Cut") -> "Fork":
        from devs.core.agents.opencode.fork import fork

        return fork(cut, self.name)

    def neutral_reply(self, payload: "dict[str, Any]") -> str:
        return "{}"
