"""Gemini CLI."""

from devs.core.agents.spec import AgentSpec

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from devs.core.agents.install import Layout, Scope
    from devs.core.agents.protocol import Adapter
    from devs.core.agents.transcripts.reader import Reader


class Gemini(AgentSpec):
    name = "gemini"
    title = "Gemini CLI"
    project_variable = "GEMINI_PROJECT_DIR"
    calls_lack_ids = folds_turns = True
    plan_tools = ("write_todos",)
    mcp_prefix = "mcp_devs_"
    programs = ("gemini",)
    settings_files = (".gemini/settings.json",)
    launch = ("gemini", "--prompt-interactive")
    client_names = ("gemini",)

    def hooks(self) -> "Adapter":
        from devs.core.agents.gemini import hooks

        return hooks

    def reader(self) -> "type[Reader]":
        from devs.core.agents.gemini.transcript import GeminiReader

        return GeminiReader

    def layout(self, root: str, scope: "Scope") -> "Layout":
        from devs.core.agents.gemini.install import layout

        return layout(root, scope)

    def neutral_reply(self, payload: "dict[str, Any]") -> str:
        return "{}"
