"""Recognising calls to the MCP server of devs itself, under the names that agents give its tools."""

from typing import Any

from devs.core.agents import AGENTS

TOOLS = frozenset(
    {"status", "resume", "session", "log", "show", "diff", "review", "why", "search"}
    | {"snapshot", "undo", "restore", "plan", "note", "state", "sql"}
)
REPLY_NOT_KEPT = "[a reply from devs, not kept]"

_PREFIXES = tuple(dict.fromkeys(spec.mcp_prefix for spec in AGENTS.values() if spec.mcp_prefix))
# Cursor leaves out the server's name, and most of these tools' names could be any server's.
_NAMES = frozenset(prefix + tool for prefix in _PREFIXES if "devs" in prefix for tool in TOOLS)
_PATTERNS = (prefix + ("*" if "devs" in prefix else "resume") for prefix in _PREFIXES)

# A test on `step_rows`. Such a call is no work in itself: a note, a plan or an undo that it makes is another step.
IS_OWN_CALL = "(kind = 'tool' AND NOT changed AND (" + " OR ".join(f"summary GLOB '{one}'" for one in _PATTERNS) + "))"


def is_own(tool: str) -> bool:
    """Whether this is a tool of devs. It needs no scan, since those that write files record their own step."""
    return tool in _NAMES


def spellings(tool: str) -> tuple[str, ...]:
    """What hooks may call one of the server's tools."""
    return tuple(prefix + tool for prefix in _PREFIXES)


def kept_output(tool: str | None, status: str, output: Any) -> Any:
    """The output to store. A reply from devs is left out, since it would match every later search."""
    return REPLY_NOT_KEPT if status == "ok" and tool and is_own(tool) else output
