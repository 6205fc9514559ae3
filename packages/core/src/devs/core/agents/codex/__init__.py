"""Codex."""

from devs.core.agents.spec import AgentSpec

TYPE_CHECKING = False
if TYPE_CHECKING:
    from devs.core.agents.forks import Cut, Fork
    from devs.core.agents.install import Layout, Scope
    from devs.core.agents.protocol import Adapter
    from devs.core.agents.transcripts.reader import Reader


class Codex(AgentSpec):
    name = "codex"
    title = "Codex"
    restarts_after_compaction = omits_exit_status = True
    plan_tools = ("update_plan",)
    mcp_prefix = "mcp__devs__"
    programs = launch = ("codex",)
    settings_files = (".codex/config.toml", ".codex/hooks.json")
    client_names = ("codex",)
    call_id_key = "callId"
    session_key = "sessionId"

    def hooks(self) -> "Adapter":
        from devs.core.agents.codex import hooks

        return hooks

    def reader(self) -> "type[Reader]":
        from devs.core.agents.codex.transcript import CodexReader

        return CodexReader

    def layout(self, root: str, scope: "Scope") -> "Layout":
        from devs.core.agents.codex.install import layout

        return layout(root, scope)

    def fork(self, cut: "Cut") -> "Fork":
        from devs.core.agents.codex.fork import fork

        return fork(cut)
