"""Factory's Droid."""

from devs.core.agents.spec import AgentSpec

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from devs.core.agents.install import Layout, Scope
    from devs.core.agents.protocol import Adapter
    from devs.core.agents.transcripts.reader import Reader


class Droid(AgentSpec):
    name = "droid"
    title = "Droid"
    project_variable = "FACTORY_PROJECT_DIR"
    calls_lack_ids = restarts_after_compaction = True
    plan_tools = ("TodoWrite",)
    mcp_prefix = "devs___"
    programs = launch = ("droid",)
    settings_files = (".factory/hooks.json", ".factory/hooks/hooks.json", ".factory/settings.json", ".factory/mcp.json")
    client_names = ("factory", "droid")

    def hooks(self) -> "Adapter":
        from devs.core.agents.droid import hooks

        return hooks

    def reader(self) -> "type[Reader]":
        from devs.core.agents.droid.transcript import DroidReader

        return DroidReader

    def layout(self, root: str, scope: "Scope") -> "Layout":
        from devs.core.agents.droid.install import layout

        return layout(root, scope)

    def todo_list(self, input: "Any", earlier: "Iterable[Any]") -> "Any":
        from devs.core.agents.droid.hooks import todo_list

        return todo_list(input)
