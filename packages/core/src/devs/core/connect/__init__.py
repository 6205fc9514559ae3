"""Adding devs's hooks and MCP server to the settings of agents, and taking them out again."""

from devs.core.connect.connections import Connection, Connections
from devs.core.connect.layouts import AGENTS, SCOPES, Scope

__all__ = ["AGENTS", "SCOPES", "Connection", "Connections", "Scope"]
