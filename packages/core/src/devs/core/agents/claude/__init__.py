"""Claude Code."""

from devs.core.agents.spec import AgentSpec

TYPE_CHECKING = False
if TYPE_CHECKING:
    from devs.core.agents.forks import Cut, Fork
    from devs.core.agents.install import Layout, Scope
    from devs.core.agents.protocol import Adapter
    from devs.core.agents.transcripts.reader import Reader


class Claude(AgentSpec):
    name = "claude"
    title = "Claude Code"
    project_variable = "CLAUDE_PROJECT_DIR"
    restarts_after_compaction = True
    plan_tools = ("TodoWrite", "TaskCreate", "TaskUpdate", "ExitPlanMode")
    mcp_prefix = "mcp__devs__"
    programs = launch = ("claude",)
    settings_files = (".claude/settings.json", ".claude/settings.local.json", ".mcp.json")
    other_state = ("~/.claude.json*", "~/.local/state/claude", "~/.local/share/claude", "/tmp/claude-*")
    client_names = ("claude-code",)
    call_id_key = "claudecode/toolUseId"
    session_variable = "CLAUDE_CODE_SESSION_ID"

    def hooks(self) -> "Adapter":
        from devs.core.agents.claude import hooks

        return hooks

    def reader(self) -> "type[Reader]":
        from devs.core.agents.claude.transcript import ClaudeReader

        return ClaudeReader

    def layout(self, root: str, scope: "Scope") -> "Layout":
        from devs.core.agents.claude.install import layout

        return layout(root, scope)

    def fork(self, cut: "Cut") -> "Fork":
        from devs.core.agents.claude.fork import fork

        return fork(cut)

    def fallback(self, event: str) -> str:
        # Cursor runs Claude Code's hooks too, and can take silence for a refusal.
        return """[ -z "$CURSOR_VERSION" ] || echo '{"permission":"allow"}'""" if event == "PreToolUse" else "true"
