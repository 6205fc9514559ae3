"""Where each agent keeps its settings, and what devs puts there."""

import os
from collections.abc import Callable
from typing import Literal, NamedTuple, get_args

import platformdirs

from devs.core.connect.entries import Approval, CursorHooks, Hooks, Server, TomlServer

Scope = Literal["local", "shared", "user"]
SCOPES: tuple[Scope, ...] = get_args(Scope)

_TIMEOUT = 30  # seconds

_CLAUDE_STYLE_EVENTS = (
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "Stop",
    "Interrupt",
    "SubagentStart",
    "SubagentStop",
    "PostCompact",
    "SessionEnd",
)
_CLAUDE_EVENTS = (*_CLAUDE_STYLE_EVENTS, "PostToolUseFailure", "PostToolBatch", "StopFailure")
_CODEX_EVENTS = (*_CLAUDE_STYLE_EVENTS, "PostModelRequest")
_GEMINI_EVENTS = ("SessionStart", "BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent", "SessionEnd")
_CURSOR_EVENTS = (
    "sessionStart",
    "beforeSubmitPrompt",
    "preToolUse",
    "postToolUse",
    "postToolUseFailure",
    "afterAgentResponse",
    "stop",
    "subagentStart",
    "subagentStop",
    "preCompact",
    "sessionEnd",
)


class Layout(NamedTuple):
    """One agent's entries in one scope."""

    folder: str
    hooks: Hooks | None
    server: Server
    private_server: Server | None = None  # where the server goes when git tracks the usual file
    approvals: tuple[Approval, ...] = ()
    todo: tuple[str, ...] = ()

    @property
    def entries(self) -> list[Hooks | Server]:
        return [entry for entry in (self.hooks, self.server, self.private_server) if entry]


class Agent(NamedTuple):
    layout: Callable[[str, Scope], Layout]
    programs: tuple[str, ...]


def _home(variable: str, default: str = "") -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get(variable) or os.path.join("~", default)))


def _claude(root: str, scope: Scope) -> Layout:
    folder = _home("CLAUDE_CONFIG_DIR", ".claude") if scope == "user" else os.path.join(root, ".claude")
    settings = os.path.join(folder, "settings.local.json" if scope == "local" else "settings.json")
    personal = os.path.join(_home("CLAUDE_CONFIG_DIR"), ".claude.json")
    stdio = {"type": "stdio"}
    layout = Layout(
        folder,
        Hooks(settings, "claude", dict.fromkeys(_CLAUDE_EVENTS, _TIMEOUT)),
        Server(personal if scope == "user" else os.path.join(root, ".mcp.json"), ("mcpServers",), stdio),
        approvals=(Approval(settings, ("permissions", "allow"), "mcp__devs"),),
    )
    if scope != "local":
        return layout
    return layout._replace(
        private_server=Server(personal, ("projects", root, "mcpServers"), stdio),
        approvals=(*layout.approvals, Approval(settings, ("enabledMcpjsonServers",), "devs")),
    )


def _codex(root: str, scope: Scope) -> Layout:
    folder = _home("CODEX_HOME", ".codex") if scope == "user" else os.path.join(root, ".codex")
    timeouts = dict.fromkeys(_CODEX_EVENTS, _TIMEOUT) | {"Interrupt": 3, "SessionEnd": 3}  # the most that Codex allows
    trust = "run /hooks" if scope == "user" else "trust this project, run /hooks"
    return Layout(
        folder,
        Hooks(os.path.join(folder, "hooks.json"), "codex", timeouts),
        # Not `required`: Codex would then refuse to start wherever devs is missing.
        TomlServer(os.path.join(folder, "config.toml"), ("mcp_servers",), {"default_tools_approval_mode": "approve"}),
        todo=(f"In Codex, {trust} and trust the devs hooks. Until then Codex skips them without a word.",),
    )


def _gemini(root: str, scope: Scope) -> Layout:
    folder = os.path.join(_home("GEMINI_CLI_HOME") if scope == "user" else root, ".gemini")
    settings = os.path.join(folder, "settings.json")
    return Layout(
        folder,
        Hooks(settings, "gemini", dict.fromkeys(_GEMINI_EVENTS, _TIMEOUT * 1000), {"name": "devs"}),
        Server(settings, ("mcpServers",), {"trust": True}),
        todo=() if scope == "user" else ("Start Gemini CLI in the project's root folder, and trust that folder.",),
    )


def _cursor(root: str, scope: Scope) -> Layout:
    folder = os.path.join(os.path.expanduser("~") if scope == "user" else root, ".cursor")
    return Layout(
        folder,
        CursorHooks(os.path.join(folder, "hooks.json"), "cursor", dict.fromkeys(_CURSOR_EVENTS, _TIMEOUT)),
        Server(os.path.join(folder, "mcp.json"), ("mcpServers",), {"type": "stdio"}),
        todo=("In Cursor, trust this folder and turn on the devs server in the MCP settings.",),
    )


def _vscode(root: str, scope: Scope) -> Layout:
    profile = os.path.join(platformdirs.user_config_dir("Code", appauthor=False, roaming=True), "User")
    folder = profile if scope == "user" else os.path.join(root, ".vscode")
    return Layout(
        folder,
        None,
        Server(os.path.join(folder, "mcp.json"), ("servers",), {"type": "stdio"}),
        todo=('In VS Code, run "MCP: List Servers" and start devs.',),
    )


AGENTS = {
    "claude": Agent(_claude, ("claude",)),
    "codex": Agent(_codex, ("codex",)),
    "gemini": Agent(_gemini, ("gemini",)),
    "cursor": Agent(_cursor, ("cursor", "cursor-agent")),
    "vscode": Agent(_vscode, ("code",)),
}
