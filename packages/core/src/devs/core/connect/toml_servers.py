"""Edits to the `devs` server in Codex's config.toml that leave every other byte as it was.

tomlkit adds blank lines and drops the comments that follow a removed table. So each edit is first tried on the text,
tomlkit takes the layouts where that fails (inline tables, dotted keys), and a result counts only if it parses to
exactly what was meant.
"""

import re
import tomllib
from collections.abc import Callable
from typing import Any

import tomlkit

from devs.core.connect.jsonc import line_break

_HEADER = r"""^[ \t]*\[\s*["']?mcp_servers["']?\s*\.\s*["']?devs["']?\s*[.\]].*"""
# A header and its keys, without the comments and blank lines that lead up to the next table.
_TABLE = re.compile(_HEADER + r"(?:(?:\n[ \t]*(?:#.*|\r)?(?=\n))*\n[ \t]*[^\[#\s].*)*\n?", re.MULTILINE)
_COMMAND = re.compile(r"""^([ \t]*command\s*=\s*)("(?:[^"\\]|\\.)*"|'[^']*')""", re.MULTILINE)

_Change = Callable[[Any], object]


def add_server(text: str, server: dict[str, Any]) -> str:
    newline = line_break(text)
    table = tomlkit.dumps({"mcp_servers": {"devs": server}}).strip().replace("\n", newline)
    if not text:
        edited = table + newline
    else:
        edited = text + newline + table + newline if text.endswith("\n") else text + newline * 2 + table

    def change(document: Any) -> None:
        document.setdefault("mcp_servers", {})["devs"] = server

    return _checked(text, edited, change)


def set_command(text: str, command: str) -> str:
    quoted = tomlkit.item(command).as_string()
    edited = _TABLE.sub(lambda table: _COMMAND.sub(lambda line: line[1] + quoted, table[0], count=1), text, count=1)
    return _checked(text, edited, lambda document: document["mcp_servers"]["devs"].update(command=command))


def remove_server(text: str) -> str:
    newline, edited = line_break(text), text
    for table in reversed(list(_TABLE.finditer(text))):
        before = edited[: table.start()]
        if before == newline or before.endswith("\n" + newline):
            before = before.removesuffix(newline)
        if not table[0].endswith("\n"):
            before = before.removesuffix(newline)
        edited = before + edited[table.end() :]
    return _checked(text, edited, lambda document: document["mcp_servers"].pop("devs"))


def _checked(text: str, edited: str, change: _Change) -> str:
    wanted = _meaning(text)
    assert wanted is not None  # the caller has parsed it
    change(wanted)
    if _meaning(edited) == wanted:
        return edited
    document = tomlkit.parse(text)
    change(document)
    if _meaning(edited := tomlkit.dumps(document)) == wanted:
        return edited
    raise ValueError("its mcp_servers are laid out in a way that cannot be edited safely")


def _meaning(text: str) -> dict[str, Any] | None:
    try:
        # As floats, two readings of `nan` would differ.
        return {"mcp_servers": {}} | tomllib.loads(text, parse_float=lambda digits: ("float", digits))
    except tomllib.TOMLDecodeError:
        return None
