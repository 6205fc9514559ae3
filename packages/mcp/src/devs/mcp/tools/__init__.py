"""The tools. None approves a plan, erases anything or changes a setting."""

from devs.mcp.tool import Tool
from devs.mcp.tools.read import Diff, Log, Review, Search, Show, Sql, Status, Why
from devs.mcp.tools.undo import Restore, Snapshot, Undo
from devs.mcp.tools.work import Note, Plan, Resume, Session, State

_IN_ORDER = (
    Status,
    Resume,
    Session,
    Log,
    Show,
    Diff,
    Review,
    Why,
    Search,
    Snapshot,
    Undo,
    Restore,
    Plan,
    Note,
    State,
    Sql,
)

TOOLS: dict[str, type[Tool]] = {tool.tool_name(): tool for tool in _IN_ORDER}
