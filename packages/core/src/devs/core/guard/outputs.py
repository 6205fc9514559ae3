"""What simple programs print, where that can be told without running them."""

import os

from devs.core.guard.calls import Call
from devs.core.guard.disk import MAYBE, SEPARATOR, UNKNOWN
from devs.core.guard.programs import parse_arguments
from devs.core.privacy.patterns import pattern

PROGRAMS = frozenset(
    ("echo", "printf", "pwd", "cat", "ls", "dirname", "basename", "realpath", "readlink", "sort", "uniq", "tee", "tac")
) | {"head", "tail", "grep", "egrep", "rg", "git", "seq", "tr", "true", ":", "sed", "awk"}
_MAX_SEQUENCE = 100_000
_NAMING_THE_BRANCH = ("branch --show-current", "rev-parse --abbrev-ref HEAD", "symbolic-ref --short HEAD")
_PICKING_LINES = r"(?:[\d,$]+|/[^/]*/!?)[dp]|NR *[<>=!]+ *\d+|\{ *print(?: \$[01])? *\}"


def printed(call: Call) -> str:
    """UNKNOWN where it cannot be told. A path that a filter may have dropped is marked MAYBE."""
    operands = call.parse().operands
    match call.program:
        case "true" | ":":
            return ""
        case "echo":
            start = next((at for at, word in enumerate(call.arguments) if word not in ("-n", "-e", "-E")), 0)
            return " ".join(call.arguments[start:]).replace("\\n", "\n") + "\n"
        case "printf" if operands:
            return _formatted(operands[0], call.arguments[call.arguments.index(operands[0]) + 1 :])
        case "pwd":
            return call.cwd + "\n"
        case "cat" | "tac" | "sort" | "uniq":
            return "".join(call.input if word == "-" else call.disk.read(call.path(word)) for word in operands or ["-"])
        case "tee":
            return call.input
        case "tr" if operands == ["\\n", "\\0"]:
            return call.input.replace("\n", SEPARATOR)
        case "dirname" if operands:
            return _lines([os.path.dirname(word.rstrip("/")) or "." for word in operands])
        case "basename" if operands:
            return os.path.basename(operands[0].rstrip("/")).removesuffix("".join(operands[1:2])) + "\n"
        case "realpath" | "readlink":
            return _lines([call.path(word) for word in operands])
        case "ls":
            return _listed(call)
        case "head" | "tail":
            return _doubted(call.input) if not call.parse("-n -c").operands else UNKNOWN
        case "grep" | "egrep" | "rg":
            return _searched(call)
        case "git" if call.arguments == ["rev-parse", "--show-toplevel"]:
            return repository(call.cwd) + "\n"
        case "git" if " ".join(call.arguments) in _NAMING_THE_BRANCH:
            return MAYBE + "HEAD\n"  # it means the same to git, and is no sure part of a path
        case "sed" | "awk" if len(operands) == 1 and pattern(_PICKING_LINES).fullmatch(operands[0]):
            return _doubted(call.input)
        case "seq" if 0 < len(call.arguments) < 3 and all(
            word.isdecimal() and len(word) < 9 for word in call.arguments
        ):
            numbers = range(int(operands[0]) if operands[1:] else 1, int(operands[-1]) + 1)
            return _lines(list(map(str, numbers))) if len(numbers) <= _MAX_SEQUENCE else UNKNOWN
    return UNKNOWN


def _lines(lines: list[str], end: str = "\n") -> str:
    return "".join(line + end for line in lines)


def _doubted(text: str) -> str:
    return pattern(f"[^\n{SEPARATOR}]+").sub(MAYBE + r"\g<0>", text)


def _formatted(template: str, values: list[str]) -> str:
    first, *rest = template.replace("\\n", "\n").replace("\\0", SEPARATOR).split("%s")
    if not rest or any("%" in piece for piece in (first, *rest)):
        return first if not rest and not values else UNKNOWN
    rounds = (values[at : at + len(rest)] for at in range(0, len(values) or 1, len(rest)))
    return "".join(first + "".join(map(str.__add__, some + [""] * len(rest), rest)) for some in rounds)


def _listed(call: Call) -> str:
    parsed = call.parse()
    if parsed.has("-l -R"):
        return UNKNOWN
    names = []
    for word in parsed.operands or ["."]:
        if parsed.has("-d") or not os.path.isdir(path := call.path(word)):
            names.append(word)
        else:
            names += [entry.name for entry in call.disk.entries(path) if parsed.has("-a -A") or entry.name[0] != "."]
    return _lines(names)


def _searched(call: Call) -> str:
    parsed = parse_arguments(call.arguments, "-e -f -m -A -B -C -g -t --include --exclude --exclude-dir --glob")
    places = parsed.operands if parsed.has("-e -f") else parsed.operands[1:]
    if not parsed.has("-l -L --files-with-matches --files-without-match"):
        return UNKNOWN if places or parsed.has("-o -c -n") else _doubted(call.input)
    found = []
    for word in places or ["."]:
        is_folder = os.path.isdir(path := call.path(word))
        found += [os.path.join(word, name) for name in call.disk.files(path)] if is_folder else [word]
    return _doubted(_lines(found, SEPARATOR if parsed.has("-Z -0 --null") else "\n"))


def repository(folder: str) -> str:
    while UNKNOWN not in folder and folder != "/":
        if os.path.lexists(os.path.join(folder, ".git")):
            return folder
        folder = os.path.dirname(folder)
    return UNKNOWN
