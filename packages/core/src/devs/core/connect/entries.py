"""The things that devs puts into a settings file: hooks, an MCP server, and approvals of that server."""

import json
import os
import shlex
import tomllib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from devs.core.agents import spec_of
from devs.core.agents.install import CLIENT, SCRIPT_MARK, hook_commands
from devs.core.connect.json_settings import JsonSettings
from devs.core.connect.jsonc import KeyPath, lookup
from devs.core.connect.staged_edits import StagedEdit

PORTABLE_PROGRAM = "devs"
_OWNERS, _SCHEMA = "connectedBy", "$schema"


@dataclass
class Entry(ABC):
    file: str

    @abstractmethod
    def program(self, edit: StagedEdit) -> str | None:
        """The `devs` that this entry runs, if the file has the entry."""

    @abstractmethod
    def install(self, edit: StagedEdit, program: str) -> None:
        """Add the entry. If it is there, point it at `program` and keep what the user changed in it."""

    @abstractmethod
    def remove(self, edit: StagedEdit) -> None: ...

    def name_is_taken(self, edit: StagedEdit) -> bool:
        return False


def hook_command(program: str, agent: str, event: str) -> str:
    """A command for any POSIX shell that exits 0 with a neutral reply, also when `program` is missing or broken."""
    return f"{_skip_test(agent)}{hook_commands(program, agent)} || {spec_of(agent).fallback(event)}"


def _skip_test(agent: str) -> str:
    variable = spec_of(agent).skip_variable
    return f'[ -n "${variable}" ] || ' if variable else ""


@dataclass
class Hooks(Entry):
    agent: str
    timeouts: dict[str, int]  # by event, in the agent's unit
    extra: dict[str, str] = field(default_factory=dict)
    events: KeyPath = ("hooks",)
    unawaited: tuple[str, ...] = ()

    def program(self, edit: StagedEdit) -> str | None:
        return next((program for _, program in self._handlers(JsonSettings(edit))), None)

    def install(self, edit: StagedEdit, program: str) -> None:
        settings = JsonSettings(edit)
        present = set()
        for path, _ in list(self._handlers(settings)):
            present.add(event := str(path[len(self.events)]))
            settings.replace((*path, "command"), hook_command(program, self.agent, event))
        for event, timeout in self.timeouts.items():
            if event not in present:
                handler = {**self.extra, "command": hook_command(program, self.agent, event), "timeout": timeout}
                settings.add((*self.events, event), self._item(handler))
        for path, _ in list(self._handlers(settings)):
            if path[len(self.events)] in self.unawaited and not settings.has((*path, "async")):
                settings.add(path, True, "async")

    def remove(self, edit: StagedEdit) -> None:
        settings = JsonSettings(edit)
        while found := next(self._handlers(settings), None):
            path = found[0]
            # A group that holds only our handler goes with it, matcher and all.
            settings.remove(path[: len(self.events) + 2] if len(settings.get(path[:-1])) == 1 else path)

    def _item(self, handler: dict[str, Any]) -> dict[str, Any]:
        return {"hooks": [{"type": "command", **handler}]}

    def _handlers(self, settings: JsonSettings) -> Iterator[tuple[KeyPath, str]]:
        events = settings.get(self.events)
        for event in events if isinstance(events, dict) else ():
            for item in _item_paths(settings, (*self.events, event)):
                for path in (item, *_item_paths(settings, (*item, "hooks"))):
                    if program := _hook_program(settings.get((*path, "command")), self.agent):
                        yield path, program


class FlatHooks(Hooks):
    """Handlers listed without groups, with the format's version beside them."""

    def install(self, edit: StagedEdit, program: str) -> None:
        settings = JsonSettings(edit)
        if not self.program(edit):
            if settings.has(("version",)):
                edit.receipt["version"] = ""
            else:
                settings.add((), 1, "version")
        super().install(edit, program)

    def remove(self, edit: StagedEdit) -> None:
        super().remove(edit)
        settings = JsonSettings(edit)
        events = settings.get(("hooks",))
        in_use = isinstance(events, dict) and any(events.values())
        if settings.has(("version",)) and not in_use and "version" not in edit.receipt:
            settings.remove(("version",))

    def _item(self, handler: dict[str, Any]) -> dict[str, Any]:
        return handler


@dataclass
class Script(Entry):
    """A whole file. One of its first lines says that it is ours, and which `devs` it runs."""

    source: Callable[[str], str]

    def program(self, edit: StagedEdit) -> str | None:
        quoted = "\n".join(edit.text.split("\n", 2)[:2]).partition(SCRIPT_MARK)[2].partition("\n")[0]
        try:
            program = json.loads(quoted)
        except (ValueError, RecursionError):
            return None
        return program if isinstance(program, str) and _is_devs(program) else None

    def name_is_taken(self, edit: StagedEdit) -> bool:
        return bool(edit.text.strip()) and self.program(edit) is None

    def install(self, edit: StagedEdit, program: str) -> None:
        edit.text = self.source(program)

    def remove(self, edit: StagedEdit) -> None:
        edit.text = ""


@dataclass
class Server(Entry):
    servers: KeyPath
    extra: dict[str, Any]

    def program(self, edit: StagedEdit) -> str | None:
        server = self._server(edit)
        command = lookup(server, ("command",))
        serves = lookup(server, ("args",)) in (["mcp"], ["mcp", "--text-only"])
        return command if serves and isinstance(command, str) and _is_devs(command) else None

    def name_is_taken(self, edit: StagedEdit) -> bool:
        return self._server(edit) is not None and self.program(edit) is None

    def install(self, edit: StagedEdit, program: str) -> None:
        if self.program(edit):
            JsonSettings(edit).replace((*self.servers, "devs", "command"), program)
        else:
            JsonSettings(edit).add(self.servers, self._definition(program), "devs")

    def remove(self, edit: StagedEdit) -> None:
        JsonSettings(edit).remove((*self.servers, "devs"))

    def _definition(self, program: str) -> dict[str, Any]:
        return {"command": program, "args": ["mcp"], **self.extra}

    def _server(self, edit: StagedEdit) -> Any:
        return JsonSettings(edit).get((*self.servers, "devs"))


class ListServer(Server):
    """Its `command` is a list that holds the arguments too."""

    def program(self, edit: StagedEdit) -> str | None:
        match lookup(self._server(edit), ("command",)):
            case [str(command), "mcp"] | [str(command), "mcp", "--text-only"] if _is_devs(command):
                return command
        return None

    def install(self, edit: StagedEdit, program: str) -> None:
        if self.program(edit):
            JsonSettings(edit).replace((*self.servers, "devs", "command", 0), program)
        else:
            if JsonSettings(edit).has((_SCHEMA,)):
                edit.receipt[_SCHEMA] = ""
            JsonSettings(edit).add(self.servers, {**self.extra, "command": [program, "mcp"]}, "devs")

    def remove(self, edit: StagedEdit) -> None:
        super().remove(edit)
        # opencode adds this to any file that it reads, which would leave behind a file that devs made.
        if _SCHEMA not in edit.receipt and list(JsonSettings(edit).get(())) == [_SCHEMA]:
            JsonSettings(edit).remove((_SCHEMA,))


@dataclass
class SharedServer(Server):
    """One entry for all of a user's projects. It lists those that connected, and goes with the last of them."""

    owner: str

    def program(self, edit: StagedEdit) -> str | None:
        program = lookup(self._server(edit), (_OWNERS, self.owner))
        return program if isinstance(program, str) and super().program(edit) else None

    def name_is_taken(self, edit: StagedEdit) -> bool:
        return self._server(edit) is not None and super().program(edit) is None

    def install(self, edit: StagedEdit, program: str) -> None:
        settings, server = JsonSettings(edit), (*self.servers, "devs")
        if not settings.has(server):
            settings.add(self.servers, self._definition(program), "devs")
        elif program != PORTABLE_PROGRAM:  # which may not be on the PATH, and other projects rely on this entry
            settings.replace((*server, "command"), program)
        if settings.has((*server, _OWNERS, self.owner)):
            settings.replace((*server, _OWNERS, self.owner), program)
        else:
            settings.add((*server, _OWNERS), program, self.owner)

    def remove(self, edit: StagedEdit) -> None:
        if len(self._server(edit)[_OWNERS]) == 1:
            super().remove(edit)
        else:
            JsonSettings(edit).remove((*self.servers, "devs", _OWNERS, self.owner))


class TomlServer(Server):
    def install(self, edit: StagedEdit, program: str) -> None:
        from devs.core.connect import toml_servers  # slow to import, and `devs status` only reads

        current = self.program(edit)
        try:
            if current is None:
                edit.text = toml_servers.add_server(edit.text, self._definition(program))
            elif current != program:
                edit.text = toml_servers.set_command(edit.text, program)
        except ValueError as error:
            raise edit.refusal(error) from error

    def remove(self, edit: StagedEdit) -> None:
        from devs.core.connect import toml_servers  # slow to import, and `devs status` only reads

        try:
            edit.text = toml_servers.remove_server(edit.text)
        except ValueError as error:
            raise edit.refusal(error) from error

    def _server(self, edit: StagedEdit) -> Any:
        try:
            servers = tomllib.loads(edit.text).get("mcp_servers", {})
        except (ValueError, RecursionError) as error:
            raise edit.refusal(f"invalid TOML ({error})") from error
        if not isinstance(servers, dict):
            raise edit.refusal('"mcp_servers" is not a table')
        return servers.get("devs")


@dataclass
class Approval:
    """A word in a list that lets the agent use the server without asking, as a headless run must."""

    file: str
    words: KeyPath
    word: str

    def install(self, edit: StagedEdit) -> None:
        settings = JsonSettings(edit)
        if self._position(settings) is None:
            settings.add(self.words, self.word)

    def remove(self, edit: StagedEdit) -> None:
        settings = JsonSettings(edit)
        if path := self._position(settings):
            settings.remove(path)

    def _position(self, settings: JsonSettings) -> KeyPath | None:
        return next((path for path in _item_paths(settings, self.words) if settings.get(path) == self.word), None)


def _item_paths(settings: JsonSettings, path: KeyPath) -> list[KeyPath]:
    items = settings.get(path)
    return [(*path, index) for index in range(len(items))] if isinstance(items, list) else []


def _is_devs(program: str) -> bool:
    return program == PORTABLE_PROGRAM or (os.path.isabs(program) and os.path.basename(program) == PORTABLE_PROGRAM)


def _hook_program(command: object, agent: str) -> str | None:
    """The program, if the command is ours. One that also does something else is the user's."""
    if not isinstance(command, str) or "devs" not in command:
        return None
    try:
        words = shlex.split(command.removeprefix(_skip_test(agent)))
    except ValueError:
        return None
    if words[1:4] == [agent, "2>/dev/null", "||"] and os.path.isabs(words[0]) and words[0].endswith(f"/{CLIENT}"):
        del words[:4]
    if words[1:3] != ["hook", agent] or not _is_devs(words[0]):
        return None
    events = ("PreToolUse", "beforeSubmitPrompt", "Stop")  # between them, every fallback
    fallbacks = [shlex.split(f"2>/dev/null || {spec_of(agent).fallback(event)}") for event in events]
    return words[0] if words[3:] in ([], *fallbacks) else None
