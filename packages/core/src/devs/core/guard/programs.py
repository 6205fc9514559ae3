"""Reading a program's arguments, and the programs that only start another."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from devs.core.guard.disk import SEPARATOR, UNKNOWN
from devs.core.privacy.patterns import pattern

SHELLS = frozenset(("sh", "bash", "zsh", "dash", "ksh", "ash", "fish"))

_UV_OPTIONS = "--with --from --project --directory --python -p --package --group --extra --env-file --spec -C -P"
_RUNNER_OPTIONS = f"{_UV_OPTIONS} -n --name --filter -F -f --command --config --env"
# Each wrapper, and its options that take a value.
_WRAPPERS = {
    **dict.fromkeys(("builtin", "command", "nohup", "setsid", "busybox", "chronic", "unbuffer", "noglob"), ""),
    **dict.fromkeys(("npx", "bunx", "pnpx"), "-p --package"),
    "uvx": _UV_OPTIONS,
    "sudo": "-u -g -h -p -C -D -R -T -U --user --group --chdir",
    "doas": "-u -C",
    "env": "-u -C -P --unset --chdir",
    "exec": "-a",
    "time": "-f -o",
    "nice": "-n",
    "ionice": "-c -n",
    "stdbuf": "-i -o -e",
    "caffeinate": "-t -w",
    "timeout": "-s -k --signal --kill-after",
    "flock": "-w -E --timeout",
    "watch": "-n --interval",
    "dotenv": "-e -f -v -c",
    "dotenv-cli": "-e -f -v -c",
    **dict.fromkeys(("cross-env", "pkexec", "gosu", "su-exec", "taskset", "arch", "xcrun"), ""),
    "strace": "-e -o -p -s",
    "sshpass": "-p -f",
    "runuser": "-u -g",
    "script": "-t",
}
_WITH_ONE_OPERAND = ("timeout", "flock", "gosu", "su-exec", "taskset", "script")  # before the command
# Programs that give a shell the text after one of these options.
_TAKING_A_LINE = {
    **dict.fromkeys(("su", "runuser", "script"), "-c --command"),
    "nix-shell": "--run --command",
    "doppler": "--command",
}
# Programs that start another after one of these subcommands.
_RUNNERS = {
    **dict.fromkeys(("uv", "pipx", "poetry", "pdm", "pipenv", "hatch", "rye", "pixi", "doppler", "op"), ("run",)),
    "npm": ("exec", "x"),
    **dict.fromkeys(("conda", "mamba", "micromamba", "dotenvx", "railway", "infisical"), ("run",)),
    **dict.fromkeys(("yarn", "pnpm", "bun"), ("exec", "dlx", "run", "x")),
    **dict.fromkeys(("bundle", "asdf", "rbenv", "pyenv"), ("exec",)),
}
# Programs whose command comes after this word.
_SEPARATED = {**dict.fromkeys(("mise", "aws-vault"), "--"), "nix": "-c"}
# Homebrew installs GNU's programs with a `g` in front.
_GNU_NAMES = frozenset(("grm", "gmv", "gcp", "gln", "gsed", "gfind", "gxargs", "gtar", "gdd", "gtimeout", "gtruncate"))
_GNU_NAMES |= {"gshred", "ginstall", "gsort", "gtee", "gawk"}


class Arguments(NamedTuple):
    operands: list[str]
    options: dict[str, str]  # the value is empty for a plain switch

    def has(self, names: str) -> bool:
        return any(name in self.options for name in names.split())

    def values(self, names: str) -> list[str]:
        return [self.options[name] for name in names.split() if self.options.get(name)]


def parse_arguments(
    arguments: list[str], valued: str = "", *, stop_at_operand: bool = False, clusters: bool = True
) -> Arguments:
    """Tell operands from options. `valued` lists the options that take a value. With `clusters`, `-rf` is two."""
    parsed = Arguments([], {})
    valued_names = valued.split()
    remaining = iter(arguments)
    for word in remaining:
        if word == "--":
            parsed.operands.extend(remaining)
        elif word in valued_names:
            parsed.options[word] = next(remaining, "")
        elif not word.startswith("-") or word == "-":
            parsed.operands.append(word)
            if stop_at_operand:
                parsed.operands.extend(remaining)
        elif word.startswith("--") or not clusters:
            name, _, value = word.partition("=")
            parsed.options[name] = value
        else:
            for at, letter in enumerate(word[1:], 2):
                if "-" + letter in valued_names:
                    parsed.options["-" + letter] = word[at:] or next(remaining, "")
                    break
                parsed.options["-" + letter] = ""
    return parsed


def all_values(arguments: list[str], names: str, others: str = "") -> list[str]:
    """Of every use of these options, where parsing keeps only the last. `others` take a value too."""
    found = []
    for at, word in enumerate(arguments):
        if word.startswith("-"):
            found += parse_arguments(arguments[at : at + 2], f"{names} {others}").values(names)[:1]
    return list(dict.fromkeys(found))


def program_name(word: str) -> str:
    name = os.path.basename(word).lower().partition("@")[0]  # as in `npx prisma@latest`
    if name.startswith("python") and not name[6:].strip("0123456789."):
        return "python"
    return name[1:] if name in _GNU_NAMES else name


def is_assignment(word: str) -> bool:
    name, sign, _ = word.partition("=")
    return bool(sign) and name.removesuffix("+").isidentifier()


def wrapped_command(program: str, arguments: list[str]) -> list[str] | None:
    """The command that a wrapper such as `sudo` or `uv run` starts; None if `program` is not a wrapper."""
    if program in ("python", "php", "ruby") or (program == "node" and arguments[:1] == ["ace"]):
        operands, options = parse_arguments(arguments, "-c -W -X -d -r -e", stop_at_operand=True)
        if not operands or operands[0] == "-" or {"-c", "-r", "-e"} & options.keys():
            return None
        return ["devs" if operands[0] == "devs.cli" else operands[0], *operands[1:]]
    if program == "devs":
        operands = parse_arguments(arguments, "-C", stop_at_operand=True).operands
        return parse_arguments(operands[1:], "-C", stop_at_operand=True).operands if operands[:1] == ["run"] else None
    if program in _TAKING_A_LINE and "--" not in arguments and (line := all_values(arguments, _TAKING_A_LINE[program])):
        return ["sh", "-c", line[0]]
    if program in _SEPARATED and _SEPARATED[program] in arguments:
        return arguments[arguments.index(_SEPARATED[program]) + 1 :]
    if program == "direnv" and arguments[:1] == ["exec"]:
        return arguments[2:]
    if program in _RUNNERS:
        return _command_of_runner(program, arguments)
    return _command_of_wrapper(program, arguments) if program in _WRAPPERS else None


def _command_of_runner(program: str, arguments: list[str]) -> list[str]:
    operands = parse_arguments(arguments, _RUNNER_OPTIONS, stop_at_operand=True).operands
    operands = operands[{"tool": 1, "workspace": 2}.get("".join(operands[:1]), 0) :]
    if operands[:1] and operands[0] in _RUNNERS[program]:
        return parse_arguments(operands[1:], _RUNNER_OPTIONS, stop_at_operand=True).operands
    # These run a package's program by its bare name.
    is_bare = program in ("pnpm", "yarn", "bun") and operands[:1] not in (["rm"], ["unlink"], ["install"], ["patch"])
    return operands if is_bare else []


def _command_of_wrapper(program: str, arguments: list[str]) -> list[str]:
    parsed = parse_arguments(arguments, _WRAPPERS[program], stop_at_operand=True)
    operands = parsed.operands[program in _WITH_ONE_OPERAND :]
    match program, operands:
        case "command", _ if parsed.has("-v -V"):
            return []
        case "sudo", _ if parsed.has("-l --list"):
            return []
        case "sudo", [] if parsed.has("-s -i"):
            return ["sh"]
        case "env", ["-", *rest]:
            return rest
        case "flock", ["-c" | "--command", line]:
            return ["sh", "-c", line]
        case "watch" | "env", [line] if program == "watch" or parsed.has("-S"):
            return ["sh", "-c", line]
    return operands


def wrapper_folder(program: str, arguments: list[str]) -> str | None:
    """The folder in which a wrapper starts its command, if it names one."""
    if program not in ("env", "sudo"):
        return None
    parsed = parse_arguments(arguments, _WRAPPERS[program], stop_at_operand=True)
    return next(iter(parsed.values("--chdir -C" if program == "env" else "--chdir -D")), None)


def commands_of_xargs(arguments: list[str], text: str) -> Iterator[list[str]]:
    """The commands that `xargs` starts when it reads `text`."""
    valued = "-I -J -n -P -L -d -E -s -a -j -R -S --max-args --max-procs --delimiter --arg-file"
    parsed = parse_arguments(arguments, valued, stop_at_operand=True)
    words = parsed.operands
    mark = next(iter(parsed.values("-I -J --replace")), "{}" if "{}" in words or parsed.has("-i --replace") else None)
    if parsed.has("-a --arg-file"):
        items = [UNKNOWN]
    elif parsed.has("-0 --null"):
        items = text.split(SEPARATOR)
    elif mark or parsed.has("-d --delimiter"):
        items = text.split("\n")
    else:
        items = ["".join(found) for found in pattern(r""""([^"\n]*)"|'([^'\n]*)'|(\S+)""").findall(text)]
    items = [item for item in items if item]
    if not words:
        return
    if mark:
        yield from (with_item(words, mark, item) for item in items)
    elif count := next((int(one[:9]) for one in parsed.values("-n -L --max-args") if one.isdecimal()), len(items)):
        yield from (words + items[at : at + count] for at in range(0, len(items), count))


def with_item(words: list[str], mark: str, item: str) -> list[str]:
    return [item if word == mark else word.replace(mark, item) for word in words]
