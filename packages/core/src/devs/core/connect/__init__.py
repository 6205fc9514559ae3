"""Adding devs's hooks and MCP server to the settings of agents, and taking them out again."""

from devs.core.agents import CONNECTABLE as AGENTS
from devs.core.agents.install import SCOPES, Scope
from devs.core.connect.connections import Connection, Connections

__all__ = ["AGENTS", "SCOPES", "Connection", "Connections", "Scope"]
