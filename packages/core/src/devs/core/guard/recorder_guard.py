"""Keeping agents from writing to `.devs/` and from the commands meant for people.

This is a guard and not a sandbox: it stops what plainly says so, and lets through whatever it cannot read.
"""

import os

from devs.core.agents.events import AgentEvent
from devs.core.guard import programs
from devs.core.guard.shell import Command, commands
from devs.core.privacy.shapes import pattern

_FOLDER = ".devs"
_KEPT_FOR_PEOPLE = (
    "erase",
    "gc",
    "config set",
    "config unset",
    "disconnect",
    "uninstall",
    "plan approve",
    "projects forget",
)
_MAX_NESTING_DEPTH = 16
_MAX_COMMAND_LENGTH = 1024 * 1024
_MAX_PATH_LENGTH = 4096
_MAX_PATHS = 5000  # looked up on disk for one call, so that the agent never waits long


class _DeniedError(Exception):
    """Carries the reason."""


def check(event: AgentEvent, root: str) -> str | None:
    """Why this call must not start, written for the agent; None if it may."""
    if event.kind != "call_start":
        return None
    inspector = _Inspector(root)
    cwd = os.path.join(root, event.cwd or "")
    try:
        if event.effect == "edit":
            for path in event.paths:
                inspector.write(path, cwd)
        if event.command and len(event.command) <= _MAX_COMMAND_LENGTH:
            inspector.script(event.command, cwd, 0)
    except _DeniedError as denial:
        return str(denial)
    return None


class _Inspector:
    """Follows one call, with its `cd` commands and plain variables, and raises _DeniedError at the first offence."""

    def __init__(self, root: str) -> None:
        self._root = os.path.abspath(root)
        self._variables: dict[str, str] = {}
        self._lookups_left = _MAX_PATHS

    def script(self, text: str, cwd: str, depth: int) -> None:
        try:
            found = commands(text)
        except ValueError:
            return
        # For each subshell: the previous folder, the `pushd` stack, and last the current folder.
        folders: dict[tuple[int, ...], list[str]] = {(): [cwd, cwd]}
        for command in found:
            scope = command.scope
            while scope not in folders:
                scope = scope[:-1]
            stack = folders.setdefault(command.scope, folders[scope][-_MAX_NESTING_DEPTH:])
            for operator, target in command.redirections:
                if ">" in operator:
                    self._write_word(target, command, stack[-1], follows_link=True)
            self._run(command.words, command, stack, depth)

    def _run(self, words: list[str], command: Command, stack: list[str], depth: int) -> None:
        start = next((at for at, word in enumerate(words) if not programs.is_assignment(word)), len(words))
        if start == len(words) or words[0] == "export":
            for name, _, value in (word.partition("=") for word in words):
                self._variables[name] = self._expanded(value, stack[-1])
            return
        if depth > _MAX_NESTING_DEPTH:
            return
        program, arguments = programs.program_name(words[start]), words[start + 1 :]
        cwd = stack[-1]
        if (wrapped := programs.wrapped_command(program, arguments)) is not None:
            if program == "xargs":
                wrapped = _with_paths(wrapped, _listed_paths(command))
            self._run(wrapped, command, stack, depth + 1)
        elif program in ("cd", "pushd", "popd"):
            self._change_folder(program, arguments, stack)
        elif program == "for" and len(arguments) > 2:
            hidden = (word for word in arguments[2:] if _FOLDER in word.lower().split("/"))
            self._variables[arguments[0]] = next(hidden, "each")
        elif program == "eval":
            self.script(" ".join(arguments), cwd, depth + 1)
        elif program in programs.SHELLS:
            parsed = programs.parse_arguments(arguments, "-o -euo -eo -O")
            if parsed.has_switch("c", "--command") or not parsed.operands:
                self.script(parsed.operands[0] if parsed.operands else _input_text(command), cwd, depth + 1)
        elif program == "find":
            for executed in programs.executed_by_find(arguments):
                self._run(_with_paths(executed, programs.found_paths(arguments)), command, [cwd, cwd], depth + 1)
        elif program == "devs":
            self._devs(arguments, command, stack, depth)
        else:
            input_text = _input_text(command) if program == "sqlite3" else ""
            for word in programs.written_paths(program, arguments, input_text):
                self._write_word(word, command, cwd, follows_link=program not in programs.KEEP_TO_LINKS)

    def _devs(self, arguments: list[str], command: Command, stack: list[str], depth: int) -> None:
        first = programs.parse_arguments(arguments, "-C", stop_at_operand=True).operands
        if first[:1] == ["run"]:
            wrapped = programs.parse_arguments(first[1:], "-C", stop_at_operand=True).operands
            self._run(wrapped, command, stack, depth + 1)
            return
        operands, options = programs.parse_arguments(arguments, "-C")
        for name in _KEPT_FOR_PEOPLE:
            if operands[: name.count(" ") + 1] == name.split() and "--help" not in options and "-h" not in options:
                raise _DeniedError(
                    f"`devs {name}` is kept for people (see .devs/POLICY.md), so this call was not run. "
                    "If it is needed, ask the user to run it in their own terminal."
                )

    def _change_folder(self, program: str, arguments: list[str], stack: list[str]) -> None:
        current = stack[-1]
        if program == "popd":
            if len(stack) > 2:
                stack.pop()
            return
        [word, *_] = programs.parse_arguments(arguments).operands or ["~"]
        folder = stack[0] if word == "-" else os.path.normpath(os.path.join(current, self._expanded(word, current)))
        stack[0] = current
        if program == "cd":
            stack.pop()
        stack.append(folder[:_MAX_PATH_LENGTH])

    def _expanded(self, word: str, cwd: str) -> str:
        if "$" in word:
            known = {"PWD": cwd, "CLAUDE_PROJECT_DIR": self._root, "HOME": "~"}
            word = pattern(r"\$(?:\{(\w+)\}|(\w+))").sub(
                lambda name: self._variables.get(name[1] or name[2], known.get(name[1] or name[2], name[0])),
                word[:_MAX_PATH_LENGTH],
            )[:_MAX_PATH_LENGTH]
        if word.startswith("$"):
            return "/" + word  # it could be anywhere, so it is not taken to be in the current folder
        return os.path.expanduser(word) if word == "~" or word.startswith("~/") else word

    def _write_word(self, word: str, command: Command, cwd: str, *, follows_link: bool) -> None:
        path = self._expanded(word, cwd)
        if word not in command.patterns:
            self.write(path, cwd, follows_link=follows_link)
            return
        for alternative in _brace_alternatives(path):
            self.write(_with_folder_matched(alternative, cwd), cwd, follows_link=follows_link)

    def write(self, path: str, cwd: str, *, follows_link: bool = True) -> None:
        if path and len(path) <= _MAX_PATH_LENGTH and self._is_protected(os.path.join(cwd, path), follows_link):
            raise _DeniedError(
                f"This call would write to {path[:200]!r}, in the .devs/ folder that holds the project's recorded "
                "history. Agents may read it but not change it (see .devs/POLICY.md), so the call was not run. "
                "Use `devs log`, `devs sql` or `devs undo`, or ask the user."
            )

    def _is_protected(self, path: str, follows_link: bool) -> bool:
        if _has_folder(os.path.normpath(path), self._root):
            return True
        self._lookups_left -= 1
        if self._lookups_left < 0:
            return False
        try:
            folder, name = os.path.split(path)
            real = os.path.realpath(path if follows_link else folder)
            real = real if follows_link else os.path.normpath(os.path.join(real, name))
            # `.devs` may itself be a link to another disk.
            own = os.path.realpath(os.path.join(self._root, _FOLDER))
            return _has_folder(real, os.path.realpath(self._root)) or f"{real}/".startswith(f"{own}/")
        except (OSError, ValueError):
            return False


def _has_folder(path: str, root: str) -> bool:
    """Whether `.devs` is among the path's folders. Those above the project do not count for what lies inside it."""
    return _FOLDER in f"{path}/".removeprefix(f"{root}/").casefold().split("/")


def _brace_alternatives(word: str) -> list[str]:
    before, _, rest = word.partition("{")
    inside, closing, after = rest.partition("}")
    if not closing or "," not in inside or len(word) > _MAX_PATH_LENGTH:
        return [word]
    return [before + choice + after for choice in inside.split(",")]


def _with_folder_matched(glob: str, cwd: str) -> str:
    """The glob with `.devs` in place of a part that would match it. As in a shell, only a dot matches the dot."""
    from fnmatch import fnmatchcase

    parts = glob.split("/")
    for at, part in enumerate(parts[:64]):
        if part.startswith(".") and len(part) < 64 and fnmatchcase(_FOLDER, part.lower()):
            folder = "/".join([*parts[:at], _FOLDER])
            if part.lower().startswith(".d") or os.path.lexists(os.path.join(cwd, folder)):
                return "/".join([folder, *parts[at + 1 :]])
    return glob


def _input_text(command: Command) -> str:
    """What the command reads, where the script spells that out."""
    source = command.piped_from
    if source is None or not source.words:
        return command.input
    if source.words[0] in ("echo", "printf"):
        return " ".join(programs.parse_arguments(source.words[1:]).operands).replace("\\n", "\n")
    return source.input if source.words[0] == "cat" else command.input


def _listed_paths(command: Command) -> list[str]:
    """Paths that stand for those which `xargs` is given."""
    source = command.piped_from
    while source and source.words[:1] in (["sort"], ["head"], ["tail"]):
        source = source.piped_from
    if source and source.words[:1] == ["find"]:
        return programs.found_paths(source.words[1:])
    if source and source.words[:1] == ["ls"]:
        return programs.parse_arguments(source.words[1:]).operands
    return _input_text(command).split()


def _with_paths(words: list[str], paths: list[str]) -> list[str]:
    """The command with `paths` in place of the first `{}`, or else at the end."""
    at = words.index("{}") if "{}" in words else len(words)
    return [*words[:at], *paths, *words[at + 1 :]] if words else []
