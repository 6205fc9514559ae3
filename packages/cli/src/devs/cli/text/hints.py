"""Hints as commands to paste. Core words them without knowing what was typed, or where."""

import re
import shlex
from collections.abc import Collection, Sequence

_ONE_MORE_FLAG = re.compile(r"repeat this with (--[a-z-]+)$|add (--[a-z-]+) ((?:to|for) .+)$")
_COMMAND = re.compile(r"(?:^|(?<=: )|(?<=or )|(?<=then )|(?<=`))devs (?=([a-z]+))")
PRUNED = "hint: `devs log` marks the steps whose files were pruned; if it marks none: devs verify"


def command_line(arguments: Sequence[str]) -> str:
    return shlex.join(["devs", *arguments])


def names_a_workspace_path(hint: str) -> bool:
    """Core gives paths from the workspace's root, so such a command has to run there."""
    return bool(re.match(r"devs (why|log) [^-]|devs undo .*--lines", hint))


def in_directory(hint: str, directory: str, commands: Collection[str]) -> str:
    """Give each devs command in the hint the `-C` that the user gave."""
    prefix = command_line(["-C", directory])
    return _COMMAND.sub(lambda found: f"{prefix} " if found[1] in commands else found[0], hint)


def spelled_out(hint: str, arguments: Sequence[str]) -> str:
    """Where the hint asks for one more flag, give the whole command line."""
    found = _ONE_MORE_FLAG.search(hint)
    if not found or _holds_text_to_erase(arguments):
        return hint
    cut = arguments.index("--") if "--" in arguments else len(arguments)
    again = command_line([*arguments[:cut], found[1] or found[2], *arguments[cut:]])
    return hint[: found.start()] + (f"{found[3]}: {again}" if found[3] else again)


def as_path(word: str, arguments: Sequence[str]) -> str:
    """The command line with a word that was taken for a step moved behind `--`."""
    cut = arguments.index("--") if "--" in arguments else len(arguments)
    before = list(arguments[:cut])
    del before[max(index for index, argument in enumerate(before) if argument == word)]
    return f"paths go after --: {command_line([*before, '--', word, *arguments[cut + 1 :]])}"


def _holds_text_to_erase(arguments: Sequence[str]) -> bool:
    """Whether the command line has text to erase. It is most likely a secret, so no hint repeats it."""
    return any(argument.partition("=")[0] == "--text" for argument in arguments)
