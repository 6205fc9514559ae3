"""What the guard knows about common programs: which only start another, and which of their arguments they write to."""

import os
from typing import NamedTuple

from devs.core.privacy.shapes import pattern

SHELLS = frozenset(("sh", "bash", "zsh", "dash", "ksh", "fish"))

_UV_OPTIONS = "--with --from --project --directory --python -p --package --group --extra --env-file --spec -C -P"
# Each wrapper, and its options that take a value.
_WRAPPERS = {
    **dict.fromkeys(("!", "{", "if", "then", "elif", "else", "while", "until", "do"), ""),
    **dict.fromkeys(("builtin", "command", "nohup", "setsid", "busybox"), ""),
    **dict.fromkeys(("uv", "uvx", "pipx", "poetry", "pdm"), _UV_OPTIONS),
    "sudo": "-u -g -h -p -C -D -R -T -U --user --group --chdir",
    "doas": "-u -C",
    "env": "-u -C --unset --chdir",
    "exec": "-a",
    "time": "-f -o",
    "nice": "-n",
    "ionice": "-c -n",
    "stdbuf": "-i -o -e",
    "timeout": "-s -k --signal --kill-after",
    "xargs": "-I -n -P -L -d -E -s -a",
}
_RUNNERS = ("uv", "pipx", "poetry", "pdm")

# Programs that write to every operand, and their options that take a value.
_WRITERS = {
    **dict.fromkeys(("rm", "rmdir", "unlink", "trash", "trash-put", "tee", "sponge", "mv"), ""),
    **dict.fromkeys(("chmod", "chown", "chgrp", "chattr", "setfacl"), "--reference"),
    "shred": "-n -s",
    "truncate": "-s -r --size --reference",
    "touch": "-r -d -t --reference --date",
    "mkdir": "-m",
}
# Programs that write to their last operand.
_COPIERS = {"cp": "-S", "ln": "-S", "install": "-m -o -g", "rsync": "-e -f --exclude --include --filter --exclude-from"}
_COMPRESSORS = ("gzip", "gunzip", "bzip2", "xz")
_OUTPUT_OPTIONS = {
    "curl": "-o --output",
    "wget": "-O -P --output-document --directory-prefix",
    "sort": "-o --output",
    "unzip": "-d",
}
# These act on a symbolic link itself, and not on what it leads to.
KEEP_TO_LINKS = frozenset(("rm", "rmdir", "unlink", "trash", "trash-put", "mv", "git", "find"))

_SQL_TEXT_AND_COMMENTS = r"""'[^']*+'?|"[^"]*+"?|--.*|/\*(?:[^*]|\*(?!/))*+"""
_WRITING_SQL = (
    r"(?im)(?:^|[;)/])[ \t]*+(?:insert\s|update\s|delete\s|replace\s++into|drop\s|alter\s|create\s++(?!temp)|reindex\b"
    r"|analyze\b|vacuum\b(?!\s++into)|\.(?:restore|import)\b"
    r"|pragma\s++(?:\w++\.)?(?:user_version|application_id|journal_mode|writable_schema|schema_version)\s*+[=(])"
)


class Arguments(NamedTuple):
    operands: list[str]
    options: dict[str, str]  # the value is empty for a plain switch

    def has_switch(self, letter: str, *long_names: str) -> bool:
        return any(name in long_names or (name[1] != "-" and letter in name) for name in self.options)

    def values(self, names: str) -> list[str]:
        return [self.options[name] for name in names.split() if self.options.get(name)]


def parse_arguments(arguments: list[str], valued: str = "", *, stop_at_operand: bool = False) -> Arguments:
    """Tell operands from options. `valued` lists the options that take the next word."""
    parsed = Arguments([], {})
    valued_names = valued.split()
    remaining = iter(arguments)
    for word in remaining:
        if word == "--":
            parsed.operands.extend(remaining)
        elif word in valued_names:
            parsed.options[word] = next(remaining, "")
        elif word.startswith("-") and word != "-":
            name, _, value = word.partition("=")
            parsed.options[name if name != "-" else word] = value
        else:
            parsed.operands.append(word)
            if stop_at_operand:
                parsed.operands.extend(remaining)
    return parsed


def program_name(word: str) -> str:
    return os.path.basename(word).lower()


def is_assignment(word: str) -> bool:
    name, sign, _ = word.partition("=")
    return bool(sign) and name.isidentifier()


def wrapped_command(program: str, arguments: list[str]) -> list[str] | None:
    """The command that a wrapper such as `sudo` or `uv run` starts; None if `program` is not a wrapper."""
    if program.startswith("python") and arguments[:2] in (["-m", "devs"], ["-m", "devs.cli"]):
        return ["devs", *arguments[2:]]
    if program not in _WRAPPERS:
        return None
    operands, options = parse_arguments(arguments, _WRAPPERS[program], stop_at_operand=True)
    if program in _RUNNERS:
        operands = operands[1:] if operands[:1] == ["tool"] else operands
        is_run = operands[:1] == ["run"]
        return parse_arguments(operands[1:], _UV_OPTIONS, stop_at_operand=True).operands if is_run else []
    if program == "command" and ("-v" in options or "-V" in options):
        return []
    return operands[1:] if program == "timeout" else operands


def written_paths(program: str, arguments: list[str], input_text: str) -> list[str]:
    """The arguments that name what `program` would create, change or delete."""
    if program in _WRITERS:
        parsed = parse_arguments(arguments, _WRITERS[program])
        return parsed.operands + parsed.values("--target-directory")
    if program in _COPIERS:
        parsed = parse_arguments(arguments, _COPIERS[program] + ("" if program == "rsync" else " -t"))
        last = parsed.operands[-1:] if len(parsed.operands) > 1 else []
        return parsed.values("-t --target-directory") or last
    if program in ("sed", "gsed", "perl"):
        parsed = parse_arguments(arguments, "-e -f --expression --file")
        has_script_option = parsed.values("-e -f --expression --file")
        files = parsed.operands if has_script_option else parsed.operands[1:]
        switches = Arguments([], {name: "" for name in parsed.options if not name.startswith("-M")})
        return files if switches.has_switch("i", "--in-place") else []
    if program in _COMPRESSORS:
        parsed = parse_arguments(arguments)
        only_reads = parsed.has_switch("c", "--stdout") or parsed.has_switch("t") or parsed.has_switch("l")
        return [] if only_reads else parsed.operands
    if program in _OUTPUT_OPTIONS:
        return parse_arguments(arguments, _OUTPUT_OPTIONS[program]).values(_OUTPUT_OPTIONS[program])
    if program == "dd":
        return [word[3:] for word in arguments if word.startswith("of=")]
    if program == "tar" and arguments:
        parsed = parse_arguments(["-" + arguments[0].removeprefix("-"), *arguments[1:]], "-C --directory")
        return parsed.values("-C --directory") if parsed.has_switch("x", "--extract") else []
    if program == "git":
        operands = parse_arguments(arguments, "-C -c", stop_at_operand=True).operands
        removes = operands[:1] in (["rm"], ["mv"]) and not {"--cached", "-n", "--dry-run"} & set(operands)
        return parse_arguments(operands[1:]).operands if removes else []
    if program == "sqlite3":
        return _written_database(arguments, input_text)
    return []


def _written_database(arguments: list[str], input_text: str) -> list[str]:
    parsed = parse_arguments(arguments, "-cmd -init -separator -newline -nullvalue -vfs")
    if not parsed.operands or "-readonly" in parsed.options or "--readonly" in parsed.options:
        return []
    database, *statements = parsed.operands
    if "mode=ro" in database or "immutable=1" in database:
        return []
    sql = pattern(_SQL_TEXT_AND_COMMENTS).sub(" ", "\n".join([*parsed.values("-cmd"), *statements, input_text]))
    return [database.removeprefix("file:").partition("?")[0]] if pattern(_WRITING_SQL).search(sql) else []


def found_paths(arguments: list[str]) -> list[str]:
    """Paths that stand for what `find` is plainly looking for."""
    arguments = [word for word in arguments if word not in ("-H", "-L", "-P")]
    tests = next((at for at, word in enumerate(arguments) if word.startswith(("-", "(", "!"))), len(arguments))
    paths = arguments[:tests] or ["."]
    if "-prune" in arguments and ("-o" in arguments or "-or" in arguments):
        return paths
    is_negated = False
    for at in range(tests, len(arguments) - 1):
        if arguments[at] in ("!", "-not"):
            is_negated = True
        elif arguments[at] in ("-name", "-iname", "-path", "-ipath", "-wholename"):
            if not is_negated:
                paths.append(arguments[at + 1].replace("*", "") or ".")
            # A negated group covers every test that follows in it.
            is_negated = is_negated and "(" in arguments[tests:at]
    return paths


def executed_by_find(arguments: list[str]) -> list[list[str]]:
    """The commands that `find` runs on each match, which `{}` stands for."""
    executed = [["rm", "{}"]] if "-delete" in arguments else []
    current: list[str] | None = None
    for word in arguments:
        if current is None and word in ("-exec", "-execdir", "-ok"):
            executed.append(current := [])
        elif word in (";", "+"):
            current = None
        elif current is not None:
            current.append(word)
    return executed
