"""The terms in which an agent describes its settings. `connect` makes the edits."""

import json
import os
import shlex
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, get_args

Scope = Literal["local", "shared", "user"]
SCOPES: tuple[Scope, ...] = get_args(Scope)

TIMEOUT = 30  # seconds that an agent is told to allow a hook
SCRIPT_MARK = "Written by `devs connect`, which replaces any change. It runs "  # the program follows, as JSON
CLIENT = "devs-hook"  # the C client, which an install has if there was a compiler


class HookSettings(NamedTuple):
    """Hooks in a JSON file that the user's own may share."""

    file: str
    timeouts: dict[str, int]  # by event, in the agent's unit
    extra: dict[str, str] | None = None  # more fields for each handler
    flat: bool = False  # handlers are listed without groups, and the format's version stands beside them
    events: tuple[str, ...] = ("hooks",)  # the keys that lead to the table of events
    unawaited: tuple[str, ...] = ()  # events whose hooks the agent need not wait for, which it is told by `async`


class ScriptSettings(NamedTuple):
    """A file that is wholly devs's: a plugin, or an executable hook."""

    file: str
    source: Callable[[str], str]  # its text, given the path of `devs`


class ServerSettings(NamedTuple):
    """The MCP server, in a JSON or TOML file."""

    file: str
    servers: tuple[str, ...]  # the keys that lead to the table of servers
    extra: dict[str, Any]
    as_list: bool = False  # `command` holds the arguments too
    owner: str | None = None  # who needs the entry, where all projects have to share one


class ApprovalSettings(NamedTuple):
    """A word in a list that lets the agent use the server without asking, as a headless run must."""

    file: str
    words: tuple[str, ...]
    word: str


class Layout(NamedTuple):
    """One agent's settings in one scope."""

    folder: str  # that it exists shows that the agent is in use
    hooks: tuple[HookSettings | ScriptSettings, ...]
    server: ServerSettings
    private_server: ServerSettings | None = None  # where the server goes when git tracks the usual file
    approvals: tuple[ApprovalSettings, ...] = ()
    todo: tuple[str, ...] = ()  # what the user still has to do
    todo_after_change: tuple[str, ...] = ()  # and also when hooks that were there are rewritten


def home(variable: str, default: str = "") -> str:
    """The folder that the variable names, or else `default` in the home folder."""
    return os.path.abspath(os.path.expanduser(os.environ.get(variable) or os.path.join("~", default)))


def xdg_folder(variable: str, default: str, name: str) -> str:
    """For a program that follows the XDG rules on macOS too."""
    return os.path.join(home(variable, default), name)


def client_of(program: str) -> str | None:
    """The C client that was installed with this `devs`. Shared settings, which name no path, do without."""
    if not os.path.isabs(program):
        return None
    beside = (os.path.join(os.path.dirname(one), CLIENT) for one in (program, os.path.realpath(program)))
    return next((client for client in beside if os.access(client, os.X_OK)), None)


def hook_commands(program: str, agent: str) -> str:
    """For a POSIX shell. Should the client go missing, the line still records."""
    plain = f"{shlex.quote(program)} hook {agent} 2>/dev/null"
    client = client_of(program)
    return f"{shlex.quote(client)} {agent} 2>/dev/null || {plain}" if client else plain


def plugin(file: str, agent: str, template: str) -> ScriptSettings:
    """A JavaScript plugin: the shared client, then `template`, a file of this package."""

    def source(program: str) -> str:
        constants = {"PROGRAM": program, "CLIENT": client_of(program), "AGENT": agent}
        parts = ["".join(f"const {name} = {json.dumps(value)};\n" for name, value in constants.items())]
        for name in ("plugin_client.js", template):
            with open(os.path.join(os.path.dirname(__file__), name), encoding="utf-8") as part:
                parts.append(part.read())
        return f"// {SCRIPT_MARK}{json.dumps(program)}\n" + "\n".join(parts)

    return ScriptSettings(file, source)
