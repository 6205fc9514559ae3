"""What a client can attach to a conversation without calling a tool."""

from collections.abc import Callable

from devs.core import NotFoundError
from devs.mcp import replies
from devs.mcp.connection import Connection
from devs.mcp.tools.read import Sql
from devs.mcp.tools.work import Plan, Resume

_VIEWS = """
SELECT v.name || '(' || (SELECT group_concat(name, ', ') FROM pragma_table_info(v.name)) || ')', v.sql
FROM sqlite_master v WHERE type = 'view' ORDER BY rowid
"""


def _schema(connection: Connection, client: str) -> str:
    """Each view's columns, and the comment with which its definition opens."""
    rows = connection.read(Sql(query=_VIEWS, depth="comprehensive"), client)["result"]["rows"]
    described = ((columns, sql.partition("--")[2].partition("\n")[0].strip()) for columns, sql in rows)
    return "".join(f"{columns}\n  {comment}\n" for columns, comment in described)


def _briefing(connection: Connection, client: str, session: str | None = None) -> str:
    return str(connection.read(Resume.model_validate({"session": session}), client)["result"]["text"])


def _plan(connection: Connection, client: str) -> str:
    try:
        plan = connection.read(Plan(depth="comprehensive"), client)
    except NotFoundError:
        plan = {"result": None}
    return replies.encode(plan)


def resume_prompt(connection: Connection, client: str, session: str | None) -> str:
    request = "Carry on from here. If there is unfinished work, first call the devs tool resume with continue=true"
    request += f" and session={replies.encode(session)}." if session else "."
    return f"{_briefing(connection, client, session)}\n\n{request}"


# By address: its description, its media type and how to read it.
RESOURCES: dict[str, tuple[str, str, Callable[[Connection, str], str]]] = {
    "devs://briefing": ("Where the unfinished work stands.", "text/plain", _briefing),
    "devs://plan": ("The current plan, with its tasks.", "application/json", _plan),
    "devs://schema": ("The views that the sql tool can query, with their columns.", "text/plain", _schema),
}
