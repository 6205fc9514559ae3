"""The terms in which an agent describes its settings. `connect` makes the edits."""

import os
from typing import Any, Literal, NamedTuple, get_args

Scope = Literal["local", "shared", "user"]
SCOPES: tuple[Scope, ...] = get_args(Scope)

TIMEOUT = 30  # seconds that an agent is told to allow a hook


class HookSettings(NamedTuple):
    """Hooks in a JSON file that the user's own may share."""

    file: str
    timeouts: dict[str, int]  # by event, in the agent's unit
    extra: dict[str, str] | None = None  # more fields for each handler
    flat: bool = False  # handlers are listed without groups, and the format's version stands beside them


class ServerSettings(NamedTuple):
    """The MCP server, in a JSON or TOML file."""

    file: str
    servers: tuple[str, ...]  # the keys that lead to the table of servers
    extra: dict[str, Any]


class ApprovalSettings(NamedTuple):
    """A word in a list that lets the agent use the server without asking, as a headless run must."""

    file: str
    words: tuple[str, ...]
    word: str


class Layout(NamedTuple):
    """One agent's settings in one scope."""

    folder: str  # that it exists shows that the agent is in use
    hooks: tuple[HookSettings, ...]
    server: ServerSettings
    private_server: ServerSettings | None = None  # where the server goes when git tracks the usual file
    approvals: tuple[ApprovalSettings, ...] = ()
    todo: tuple[str, ...] = ()  # what the user still has to do


def home(variable: str, default: str = "") -> str:
    """The folder that the variable names, or else `default` in the home folder."""
    return os.path.abspath(os.path.expanduser(os.environ.get(variable) or os.path.join("~", default)))
