"""Recognising calls to the MCP server of devs itself, under the names that agents give its tools."""

from typing import Any

TOOLS = frozenset(
    {"status", "resume", "session", "log", "show", "diff", "why", "search"}
    | {"snapshot", "undo", "restore", "plan", "note", "state", "sql"}
)
REPLY_NOT_KEPT = "[a reply from devs, not kept]"

_PREFIXES = ("mcp__devs__", "mcp_devs_")

# A test on `step_rows`. Such a call is no work in itself: a note, a plan or an undo that it makes is another step.
# Cursor leaves out the server's name, and most of these tools' names could be any server's.
IS_OWN_CALL = (
    "(kind = 'tool' AND NOT changed"
    " AND (summary GLOB 'mcp__devs__*' OR summary GLOB 'mcp_devs_*' OR summary = 'MCP:resume'))"
)


def is_own(tool: str) -> bool:
    """Such a call needs no scan: the tools that write files scan for themselves, and record a step of their own."""
    return tool.startswith(_PREFIXES) and tool.partition("devs_")[2].lstrip("_") in TOOLS


def spellings(tool: str) -> tuple[str, ...]:
    """What hooks may call one of the server's tools. Cursor leaves out the server's name."""
    return (*(prefix + tool for prefix in _PREFIXES), f"MCP:{tool}")


def kept_output(tool: str | None, status: str, output: Any) -> Any:
    """A reply only repeats the record. Kept, it would turn up in every later search for the same thing."""
    return REPLY_NOT_KEPT if status == "ok" and tool and is_own(tool) else output
