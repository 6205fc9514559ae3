"""Connecting agents to a project, and disconnecting them."""

import builtins
import os
import shutil
import sys
import sysconfig
import time
from collections.abc import Container, Iterable
from contextlib import suppress
from typing import Literal

from pydantic import Field

from devs.core.agents import CONNECTABLE as AGENTS
from devs.core.agents.install import CLIENT, SCOPES, Scope, client_of
from devs.core.base.errors import DevsError
from devs.core.base.locate import main_checkout
from devs.core.base.models import Result
from devs.core.connect.checkout import Checkout
from devs.core.connect.entries import PORTABLE_PROGRAM, Entry, Server
from devs.core.connect.layouts import Entries, entries_of
from devs.core.connect.staged_edits import StagedEdits
from devs.core.git import new_worktrees
from devs.core.platform.folding import real_path

HookClient = Literal["c", "python"]

_PROJECT_SCOPES: tuple[Scope, ...] = ("local", "shared")
_SETTLED_SECONDS = 2  # a file system's clock may be this coarse, so a younger file can change without its times
_listed: dict[tuple[str, Scope], tuple[tuple[int, ...], str | None]] = {}


class Connection(Result):
    """One agent's entries in one scope. Files inside the project are relative to it."""

    agent: str
    scope: Scope
    files: list[str] = Field(default_factory=list)
    changed: bool = False
    todo: list[str] = Field(default_factory=list)  # what the user still has to do
    hooks: bool = False  # whether these files have the hooks, without which nothing is recorded by itself
    mcp: bool = False
    skipped: list[str] = Field(default_factory=list)  # files that were left alone; `todo` says why


class Connections:
    def __init__(self, root: str, *, program: str | None = None) -> None:
        """`program` is the absolute path of the `devs` to install; by default, this one."""
        self._root = real_path(root)
        self._program = program
        self._checkout = Checkout(self._root)

    def connect(self, names: Iterable[str], *, scope: str = "local", dry_run: bool = False) -> list[Connection]:
        self._checkout = Checkout(self._root)  # git may track other files by now
        edits, chosen = StagedEdits(), _scope(scope)
        connections = [self._connect(edits, name, chosen) for name in _agents(names)]
        _finish(edits, dry_run)
        if not dry_run:
            self._set_git_hook()
        return connections

    def disconnect(
        self, names: Iterable[str] = (), *, scope: str | None = None, dry_run: bool = False
    ) -> list[Connection]:
        """Returns the connections that there were. With no scope, the user's own settings are left alone."""
        edits = StagedEdits()
        scopes = _PROJECT_SCOPES if scope is None else (_scope(scope),)
        found = [self._disconnect(edits, name, each) for name in _agents(names) or AGENTS for each in scopes]
        _finish(edits, dry_run)
        if "local" in scopes and not dry_run:
            self._disconnect_worktrees({connection.agent for connection in found})
            self._set_git_hook()
        return [connection for connection in found if connection.changed]

    def connect_worktrees(self, *, dry_run: bool = False) -> list[Connection]:
        """Give each new worktree the local connections of the main checkout. One that was disconnected stays so."""
        main = main_checkout(self._root) or self._root
        names, connections = Connections(main)._local_agents(), []
        for root in Checkout(main).worktrees():
            if main_checkout(root) == main and not new_worktrees.is_marked(root):
                made = Connections(root, program=self._program).connect(names, dry_run=dry_run)
                if not dry_run:
                    new_worktrees.mark(root, names)
                for one in made:
                    one.files = [os.path.join(root, file) for file in one.files]
                connections += made
        return connections

    def removed(self) -> list[str]:
        """The agents whose local settings are gone although nobody disconnected them, as after `git clean -x`."""
        edits = StagedEdits()
        elsewhere = {one.agent for one in self.list() if one.hooks and one.scope != "local"}
        with suppress(DevsError):
            return [
                name
                for name in AGENTS
                if name not in elsewhere
                and any(
                    not os.path.lexists(entry.file) and self._checkout.hides(edits, entry.file)
                    for entry in entries_of(name, self._root, "local").hooks
                )
            ]
        return []

    def detect(self) -> list[str]:
        """The agents that have settings in the project or the home folder, or a program on the PATH."""
        return [
            name
            for name, agent in AGENTS.items()
            if any(os.path.isdir(entries_of(name, self._root, scope).folder) for scope in ("local", "user"))
            or any(map(shutil.which, agent.programs))
        ]

    def unconnected_worktrees(self) -> list[str]:
        """The checkouts of this repository that lack the hooks of an agent which another checkout has."""
        roots = self._checkout.worktrees()
        if len(roots) < 2:
            return []
        hooked = {root: {found.agent for found in Connections(root).list() if found.hooks} for root in roots}
        wanted = set[str]().union(*hooked.values())
        return [root for root in roots if hooked[root] != wanted]

    def list(self) -> builtins.list[Connection]:
        """What is connected now. A file that cannot be read connects nothing."""
        edits = StagedEdits()
        connections = []
        for name in AGENTS:
            for scope in SCOPES:
                entries = entries_of(name, self._root, scope).entries
                found = [(entry, program) for entry in entries if (program := _listed_program(edits, entry, scope))]
                if found:
                    connections.append(connection := Connection(agent=name, scope=scope))
                    for entry, _ in found:
                        self._note(connection, entry)
                    for program in sorted({program for _, program in found}):
                        connection.todo += _if_missing(program, connection)
        return connections

    def clients(self, connection: Connection) -> tuple[HookClient, HookClient]:
        """The client that a connection's hooks run, and the one that they would after connecting again."""
        edits = StagedEdits()
        for entry in entries_of(connection.agent, self._root, connection.scope).hooks:
            if (program := _listed_program(edits, entry, connection.scope)) and client_of(program):
                return "c" if f"/{CLIENT}" in edits.open(entry.file).text else "python", "c"
        return "python", "python"

    def _local_agents(self) -> builtins.list[str]:
        return [one.agent for one in self.list() if one.scope == "local" and one.hooks]

    def _set_git_hook(self) -> None:
        if os.path.isdir(os.path.join(self._root, ".git")):
            program = (self._program or _installed_program()) if self._local_agents() else None
            new_worktrees.set_hook(self._root, program)

    def _disconnect_worktrees(self, names: set[str]) -> None:
        """In a worktree, note that it is to stay disconnected. In the main checkout, take back what it passed on."""
        if main_checkout(self._root):
            new_worktrees.mark(self._root, sorted({*new_worktrees.marked_agents(self._root)} - names))
            return
        for root in self._checkout.worktrees():
            if passed_on := names.intersection(new_worktrees.marked_agents(root)):
                Connections(root).disconnect(passed_on, scope="local")

    def _connect(self, edits: StagedEdits, name: str, scope: Scope) -> Connection:
        layout, shared = entries_of(name, self._root, scope), entries_of(name, self._root, "shared")
        if scope == "local" and self._shared_will_do(edits, layout, shared):
            connection = Connection(agent=name, scope="shared", todo=[*layout.todo])
            for entry in shared.entries:
                self._note(connection, entry)
            connection.todo += _if_missing(PORTABLE_PROGRAM, connection)
            return connection

        connection = Connection(agent=name, scope=scope)
        before = edits.texts()
        if scope == "shared":
            # Local entries in files of their own would send every event twice. The rest are changed in place.
            self._disconnect(edits, name, "local", keep=[entry.file for entry in layout.entries])
        for hooks in layout.hooks:
            was_there = any(_readable_program(edits, hooks, each) for each in SCOPES)
            self._install(edits, connection, hooks)
            if was_there and edits.open(hooks.file).changed:
                connection.todo += layout.todo_after_change
        private = layout.private_server if self._checkout.tracks(layout.server.file) else None
        self._install(edits, connection, private or layout.server)
        if connection.hooks and connection.mcp:
            for approval in layout.approvals:
                approval.install(edits.open(approval.file))
        if connection.files:
            connection.todo += layout.todo
        if scope == "shared":
            connection.todo += _if_missing(PORTABLE_PROGRAM, connection)
        connection.changed = edits.texts() != before
        return connection

    def _shared_will_do(self, edits: StagedEdits, local: Entries, shared: Entries) -> bool:
        """Whether the project's shared entries are there, and local ones would only double or overwrite them."""
        if not all(_readable_program(edits, entry, "shared") for entry in shared.entries):
            return False
        return local.entries[0].file == shared.entries[0].file or shutil.which(PORTABLE_PROGRAM) is not None

    def _install(self, edits: StagedEdits, connection: Connection, entry: Entry) -> None:
        scope, shown = connection.scope, self._shown(entry.file)
        if scope == "local" and _readable_program(edits, entry, "shared") == PORTABLE_PROGRAM:
            self._note(connection, entry)
            return
        if scope == "local" and self._checkout.tracks(entry.file):
            command = f"devs connect {connection.agent} --scope"
            _skip(
                connection, shown, f"git tracks it. Run `{command} user`, or `{command} shared` to commit the change."
            )
            return
        edit = edits.open(entry.file)
        if entry.name_is_taken(edit):
            taken = (
                'it has another MCP server named "devs"' if isinstance(entry, Server) else "it was not written by devs"
            )
            _skip(connection, shown, f"{taken}. Rename that one and connect again.")
            return
        is_news = entry.program(edit) is None and not edit.changed
        entry.install(edit, PORTABLE_PROGRAM if scope == "shared" else self._program or _installed_program())
        self._note(connection, entry)
        if scope != "local":
            return
        if edit.original is None or entry.file.endswith(".local.json"):
            self._checkout.hide(edits, entry.file)
        elif is_news and self._checkout.could_commit(edits, entry.file):
            # Hiding a file that the user made could keep their own settings out of a commit unnoticed.
            connection.todo.append(f"Keep {shown} out of commits: it now names a path on this machine.")

    def _disconnect(self, edits: StagedEdits, name: str, scope: Scope, keep: Container[str] = ()) -> Connection:
        layout, connection = entries_of(name, self._root, scope), Connection(agent=name, scope=scope)
        found = [entry for entry in layout.entries if entry.file not in keep and _program(edits, entry, scope)]
        for approval in layout.approvals if found else ():
            approval.remove(edits.open(approval.file))
        for entry in found:
            entry.remove(edits.open(entry.file))
            self._note(connection, entry)
        before = edits.texts()
        for entry in layout.entries if scope == "local" else ():
            self._checkout.unhide(edits, entry.file)
        connection.changed = bool(found) or edits.texts() != before
        return connection

    def _note(self, connection: Connection, entry: Entry) -> None:
        connection.hooks |= not isinstance(entry, Server)
        connection.mcp |= isinstance(entry, Server)
        if (shown := self._shown(entry.file)) not in connection.files:
            connection.files.append(shown)

    def _shown(self, file: str) -> str:
        return file.removeprefix(self._root + os.sep)


def _agents(names: Iterable[str]) -> list[str]:
    unique = list(dict.fromkeys(names))
    for name in unique:
        if name not in AGENTS:
            raise DevsError(f"there is no agent named {name!r} to connect", f"choose from {', '.join(AGENTS)}")
    return unique


def _scope(name: str) -> Scope:
    for scope in SCOPES:
        if scope == name:
            return scope
    raise DevsError(f"there is no scope named {name!r}", f"choose from {', '.join(SCOPES)}")


def _finish(edits: StagedEdits, dry_run: bool) -> None:
    edits.check()
    if not dry_run:
        edits.write()


def _skip(connection: Connection, file: str, reason: str) -> None:
    if file not in connection.skipped:
        connection.skipped.append(file)
        connection.todo.append(f"{file} was left alone: {reason}")


def _program(edits: StagedEdits, entry: Entry, scope: Scope) -> str | None:
    """The program of the entry, if it is there for this scope."""
    edit = edits.open(entry.file)
    program = entry.program(edit) if "devs" in edit.text else None
    # Most agents have one file for both of the project's scopes, so only the command tells them apart.
    by_name_alone = scope == "user" or entry.file.endswith((".local.json", ".claude.json"))
    return program if by_name_alone or (program == PORTABLE_PROGRAM) == (scope == "shared") else None


def _readable_program(edits: StagedEdits, entry: Entry, scope: Scope) -> str | None:
    try:
        return _program(edits, entry, scope)
    except DevsError:
        return None


def _listed_program(edits: StagedEdits, entry: Entry, scope: Scope) -> str | None:
    """Remembered while the file stays the same: a server lists often, and ~/.claude.json can take megabytes."""
    try:
        status = os.stat(entry.file)
    except OSError:
        return None
    key, stamp = (repr(entry), scope), (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    if key in _listed and _listed[key][0] == stamp:
        return _listed[key][1]
    is_settled = time.time() - status.st_ctime > _SETTLED_SECONDS
    program = _readable_program(edits, entry, scope)
    if is_settled:
        _listed[key] = stamp, program
    return program


def _if_missing(program: str, connection: Connection) -> list[str]:
    if shutil.which(program):
        return []
    if program == PORTABLE_PROGRAM:
        return ["Put `devs` on your PATH: these settings call it by name."]
    return [f"{program} is gone. Run `devs connect {connection.agent} --scope {connection.scope}`."]


def _installed_program() -> str:
    # Never the PATH's: other packages also install a `devs`.
    folders = (sysconfig.get_path("scripts"), sysconfig.get_path("scripts", sysconfig.get_preferred_scheme("user")))
    for candidate in (os.path.abspath(sys.argv[0]), *(os.path.join(folder, PORTABLE_PROGRAM) for folder in folders)):
        if os.path.basename(candidate) == PORTABLE_PROGRAM and shutil.which(candidate):
            return candidate
    raise DevsError("cannot find the devs script of this installation", "devs connect NAME --scope shared")
