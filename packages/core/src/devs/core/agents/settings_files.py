"""The files through which agents find their hooks and MCP servers."""

HOOK_SETTINGS: frozenset[bytes] = frozenset(
    {
        b".claude/settings.json",
        b".claude/settings.local.json",
        b".codex/config.toml",
        b".codex/hooks.json",
        b".cursor/hooks.json",
        b".cursor/mcp.json",
        b".gemini/settings.json",
        b".mcp.json",
        b".vscode/mcp.json",
    }
)
