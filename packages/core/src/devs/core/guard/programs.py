"""Reading a program's arguments, and the programs that only start another."""

import json
import os
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from devs.core.guard.disk import SEPARATOR, UNKNOWN, Disk
from devs.core.privacy.patterns import pattern

SHELLS = frozenset(("sh", "bash", "zsh", "dash", "ksh", "ash", "fish"))

_UV_OPTIONS = "--with --from --project --directory --python -p --package --group --extra --env-file --spec -C -P"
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
    "cross-env": "",
}
_WITH_ONE_OPERAND = ("timeout", "flock")  # before the command
# Programs that start another after one of these subcommands.
_RUNNERS = {
    **dict.fromkeys(("uv", "pipx", "poetry", "pdm", "pipenv", "hatch", "rye", "pixi", "doppler", "op"), ("run",)),
    **dict.fromkeys(("npm", "pnpm", "yarn"), ("exec", "dlx")),
    **dict.fromkeys(("conda", "mamba", "micromamba", "dotenvx", "railway"), ("run",)),
    "bun": ("x",),
    "bundle": ("exec",),
}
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
    if program in ("python", "php", "ruby"):
        operands, options = parse_arguments(arguments, "-c -W -X -d -r -e", stop_at_operand=True)
        if not operands or {"-c", "-r", "-e"} & options.keys():
            return None
        return ["devs" if operands[0] == "devs.cli" else operands[0], *operands[1:]]
    if program == "devs":
        operands = parse_arguments(arguments, "-C", stop_at_operand=True).operands
        return parse_arguments(operands[1:], "-C", stop_at_operand=True).operands if operands[:1] == ["run"] else None
    if program in _RUNNERS:
        valued = _UV_OPTIONS + " -n --name --filter -f"
        operands = parse_arguments(arguments, valued, stop_at_operand=True).operands
        operands = operands[1:] if operands[:1] == ["tool"] else operands
        if operands[:1] and operands[0] in _RUNNERS[program]:
            return parse_arguments(operands[1:], valued, stop_at_operand=True).operands
        # These two run a package's program by its bare name.
        return operands if program in ("pnpm", "yarn") and operands[:1] not in (["rm"], ["unlink"], ["install"]) else []
    if program not in _WRAPPERS:
        return None
    operands, options = parse_arguments(arguments, _WRAPPERS[program], stop_at_operand=True)
    if program == "command" and ("-v" in options or "-V" in options):
        return []
    return operands[1:] if program in _WITH_ONE_OPERAND else operands


def wrapper_folder(program: str, arguments: list[str]) -> str | None:
    """The folder in which a wrapper starts its command, if it names one."""
    if program not in ("env", "sudo"):
        return None
    parsed = parse_arguments(arguments, _WRAPPERS[program], stop_at_operand=True)
    return next(iter(parsed.values("--chdir -C" if program == "env" else "--chdir -D")), None)


def package_script(program: str, arguments: list[str], cwd: str, disk: Disk) -> tuple[str, str] | None:
    """The name and the command line of the script in package.json that this runs."""
    if program not in ("npm", "pnpm", "yarn", "bun"):
        return None
    operands = parse_arguments(arguments, stop_at_operand=True).operands
    name, *rest = (operands[1:] if operands[:1] in (["run"], ["run-script"]) else operands) or [""]
    try:
        text = json.loads(disk.read(os.path.join(cwd, "package.json")))["scripts"][name]
        return name, " ".join([text, *(shlex.quote(word) for word in rest if word != "--")])
    except (ValueError, LookupError, TypeError):
        return None


def remote_command(program: str, arguments: list[str]) -> list[str] | None:
    """The command that this one runs in a container or on another machine."""
    if program == "ssh":
        valued = "-b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w"
        line = parse_arguments(arguments, valued, stop_at_operand=True).operands[1:]
        return ["sh", "-c", " ".join(line)] if line else ["sh"]
    if program in ("kubectl", "oc") and "exec" in arguments and "--" in arguments:
        return arguments[arguments.index("--") + 1 :]
    if program in ("docker", "podman", "nerdctl", "docker-compose", "podman-compose"):
        verb = next((word for word in arguments if word in ("exec", "run")), None)
        valued = "-e -u -w -v -p --env --env-file --user --workdir --volume --name --network --entrypoint --platform"
        if verb:
            return parse_arguments(arguments[arguments.index(verb) + 1 :], valued, stop_at_operand=True).operands[1:]
    return None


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
