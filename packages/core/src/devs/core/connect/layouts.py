"""The entries that stand for an agent's settings."""

from typing import NamedTuple

from devs.core.agents import CONNECTABLE
from devs.core.agents.install import HookSettings, Scope, ScriptSettings, ServerSettings
from devs.core.connect.entries import (
    Approval,
    Entry,
    FlatHooks,
    Hooks,
    ListServer,
    Script,
    Server,
    SharedServer,
    TomlServer,
)


class Entries(NamedTuple):
    """One agent's `Layout` in one scope, ready to install."""

    folder: str
    hooks: list[Entry]
    server: Server
    private_server: Server | None
    approvals: list[Approval]
    todo: tuple[str, ...]
    todo_after_change: tuple[str, ...]

    @property
    def entries(self) -> list[Entry]:
        return [entry for entry in (*self.hooks, self.server, self.private_server) if entry]


def entries_of(agent: str, root: str, scope: Scope) -> Entries:
    layout = CONNECTABLE[agent].layout(root, scope)
    return Entries(
        layout.folder,
        [_hooks(agent, hooks) for hooks in layout.hooks],
        _server(layout.server),
        _server(layout.private_server) if layout.private_server else None,
        [Approval(*approval) for approval in layout.approvals],
        layout.todo,
        layout.todo_after_change,
    )


def _hooks(agent: str, hooks: HookSettings | ScriptSettings) -> Entry:
    if isinstance(hooks, ScriptSettings):
        return Script(*hooks)
    kind = FlatHooks if hooks.flat else Hooks
    return kind(hooks.file, agent, hooks.timeouts, hooks.extra or {}, hooks.events, hooks.unawaited)


def _server(server: ServerSettings) -> Server:
    if server.owner:
        return SharedServer(server.file, server.servers, server.extra, server.owner)
    kind = TomlServer if server.file.endswith(".toml") else ListServer if server.as_list else Server
    return kind(server.file, server.servers, server.extra)
