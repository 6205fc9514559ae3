"""GitHub Copilot CLI."""

from devs.core.agents.lookalikes import sender_of
from devs.core.agents.spec import AgentSpec

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from devs.core.agents.forks import Cut, Fork
    from devs.core.agents.install import Layout, Scope
    from devs.core.agents.protocol import Adapter
    from devs.core.agents.transcripts.reader import Reader


class Copilot(AgentSpec):
    name = "copilot"
    title = "GitHub Copilot CLI"
    calls_lack_ids = runs_foreign_hooks = True
    plan_tools = ("sql",)
    mcp_prefix = "devs-"
    programs = ("copilot",)
    settings_files = (".github/hooks/devs.json", ".github/mcp.json")
    launch = ("copilot", "--interactive")
    client_names = ("github-copilot", "copilot")
    session_variable = "COPILOT_AGENT_SESSION_ID"

    def hooks(self) -> "Adapter":
        from devs.core.agents.copilot import hooks

        return hooks

    def reader(self) -> "type[Reader]":
        from devs.core.agents.copilot.transcript import CopilotReader

        return CopilotReader

    def layout(self, root: str, scope: "Scope") -> "Layout":
        from devs.core.agents.copilot.install import layout

        return layout(root, scope)

    def fork(self, cut: "Cut") -> "Fork":
        from devs.core.agents.copilot.fork import fork

        return fork(cut)

    def todo_list(self, input: "Any", earlier: "Iterable[Any]") -> "Any":
        from devs.core.agents.copilot.todos import todo_list

        return todo_list(input, earlier)

    def is_sender(self, name: str, payload: "dict[str, Any]") -> bool:
        return sender_of(name, payload) == self.name
