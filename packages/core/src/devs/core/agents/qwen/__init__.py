"""Qwen Code."""

from devs.core.agents.spec import AgentSpec

TYPE_CHECKING = False
if TYPE_CHECKING:
    from devs.core.agents.install import Layout, Scope
    from devs.core.agents.protocol import Adapter
    from devs.core.agents.transcripts.reader import Reader


class Qwen(AgentSpec):
    name = "qwen"
    title = "Qwen Code"
    project_variable = "QWEN_PROJECT_DIR"
    omits_session_end = restarts_after_compaction = True
    plan_tools = ("todo_write",)
    mcp_prefix = "mcp__devs__"
    programs = ("qwen",)
    settings_files = (".qwen/settings.json",)
    launch = ("qwen", "--prompt-interactive")
    client_names = ("qwen",)
    session_variable = "QWEN_CODE_SESSION_ID"

    def hooks(self) -> "Adapter":
        from devs.core.agents.qwen import hooks

        return hooks

    def reader(self) -> "type[Reader]":
        from devs.core.agents.qwen.transcript import QwenReader

        return QwenReader

    def layout(self, root: str, scope: "Scope") -> "Layout":
        from devs.core.agents.qwen.install import layout

        return layout(root, scope)
