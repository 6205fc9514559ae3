"""The MCP server of devs: tools over core and memory."""

from devs.mcp.lifetime import serve

__all__ = ["serve"]
