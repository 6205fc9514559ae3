"""The agent in Visual Studio Code."""

from devs.core.agents.lookalikes import sender_of
from devs.core.agents.spec import AgentSpec

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from devs.core.agents.install import Layout, Scope
    from devs.core.agents.protocol import Adapter


class VSCode(AgentSpec):
    name = "vscode"
    title = "VS Code"
    omits_session_end = omits_exit_status = runs_foreign_hooks = True
    skip_variable = "COPILOT_CLI"
    plan_tools = ("manage_todo_list",)
    mcp_prefix = "mcp_devs_"
    programs = ("code",)
    settings_files = (".github/hooks/devs-vscode.json", ".vscode/mcp.json")
    client_names = ("visual-studio-code",)

    def hooks(self) -> "Adapter":
        from devs.core.agents.vscode import hooks

        return hooks

    def layout(self, root: str, scope: "Scope") -> "Layout":
        from devs.core.agents.vscode.install import layout

        return layout(root, scope)

    def todo_list(self, input: "Any", earlier: "Iterable[Any]") -> "Any":
        return {"todos": input.get("todoList")} if isinstance(input, dict) else None

    def is_sender(self, name: str, payload: "dict[str, Any]") -> bool:
        return sender_of(name, payload) == self.name
