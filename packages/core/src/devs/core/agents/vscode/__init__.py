"""The agent in Visual Studio Code."""

from devs.core.agents.spec import AgentSpec

TYPE_CHECKING = False
if TYPE_CHECKING:
    from devs.core.agents.install import Layout, Scope


class VSCode(AgentSpec):
    name = "vscode"
    title = "VS Code"
    programs = ("code",)
    settings_files = (".vscode/mcp.json",)
    client_names = ("visual-studio-code",)

    def layout(self, root: str, scope: "Scope") -> "Layout":
        from devs.core.agents.vscode.install import layout

        return layout(root, scope)
