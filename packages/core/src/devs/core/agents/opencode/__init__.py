"""opencode."""

from devs.core.agents.spec import AgentSpec

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from devs.core.agents.forks import Cut, Fork
    from devs.core.agents.install import Layout, Scope
    from devs.core.agents.protocol import Adapter
    from devs.core.agents.transcripts.reader import Reader


class Opencode(AgentSpec):
    name = "opencode"
    title = "opencode"
    plan_tools = ("todowrite",)
    mcp_prefix = "devs_"
    programs = ("opencode",)
    settings_files = (".opencode/plugins/devs.js", "opencode.json", ".opencode/opencode.json")
    other_state = ("~/.local/share/opencode", "~/.local/state/opencode")
    launch = ("opencode", "--prompt")
    client_names = ("opencode",)

    def hooks(self) -> "Adapter":
        from devs.core.agents.opencode.hooks import Hooks

        return Hooks(self.name)

    def reader(self) -> "type[Reader]":
        from devs.core.agents.opencode.transcript import OpencodeReader

        return OpencodeReader

    def layout(self, root: str, scope: "Scope") -> "Layout":
        from devs.core.agents.opencode.install import layout

        return layout(self.name, root, scope)

    def fork(self, cut: "Cut") -> "Fork":
        from devs.core.agents.opencode.fork import fork

        return fork(cut, self.name)

    def neutral_reply(self, payload: "dict[str, Any]") -> str:
        return "{}"
