"""An agent's tools, sorted by what they can do to files."""

import os
from typing import Any, NamedTuple

from devs.core.agents import own_tools
from devs.core.agents.events import AgentEvent
from devs.core.agents.fields import Description, edit_of, member, paths_among, string

_PATCH_HEADERS = ("*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:")


class ToolTable(NamedTuple):
    """A tool that is not listed may change anything."""

    shells: tuple[str, ...]  # their input has a `command`
    editors: tuple[str, ...]  # they change only the files that they name
    readers: tuple[str, ...]  # they change no file, or only by calls that are hooked themselves
    path_keys: tuple[str, ...]  # each holds a path, or a list of paths or of objects with such keys
    patchers: tuple[str, ...] = ()  # their input is a patch, or has one
    folder_key: str = ""  # where a command runs

    def describe(self, tool: str, input: Any) -> Description:
        if tool in self.editors:
            return edit_of(self._paths(input))
        if tool in self.patchers:
            patch = input if isinstance(input, str) else string(input, "input", "patch", "patchText")
            return edit_of(patched_paths(patch or ""))
        if own_tools.is_own(tool):
            return "read", (), None
        if tool in self.readers:
            return "read", self._paths(input), None
        return "any", (), string(input, "command") if tool in self.shells else None

    def call_start(self, event: AgentEvent, call_id: str | None, tool: str | None, input: Any) -> AgentEvent:
        tool = tool or "unknown"
        effect, paths, command = self.describe(tool, input)
        if command and (folder := paths_among([member(input, self.folder_key)])):
            event = event._replace(cwd=os.path.normpath(os.path.join(event.cwd or "", folder[0])))
        return event._replace(
            kind="call_start", id=call_id, tool=tool, input=input, effect=effect, paths=paths, command=command
        )

    def _paths(self, input: Any) -> tuple[str, ...]:
        values = [input] if isinstance(input, str | list) else [member(input, key) for key in self.path_keys]
        listed = [item for value in values for item in (value if isinstance(value, list) else [value])]
        return paths_among([string(item, *self.path_keys) or item for item in listed])


def patched_paths(patch: str) -> tuple[str, ...]:
    """The files in a patch of the form that OpenAI's models write."""
    lines = (line.strip() for line in patch.split("\n"))  # an indented header is accepted
    return paths_among([line.partition(":")[2].strip() for line in lines if line.startswith(_PATCH_HEADERS)])
