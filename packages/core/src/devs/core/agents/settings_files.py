"""The files through which agents find their hooks and MCP servers."""

from devs.core.agents import AGENTS

HOOK_SETTINGS = frozenset(file.encode() for spec in AGENTS.values() for file in spec.settings_files)
