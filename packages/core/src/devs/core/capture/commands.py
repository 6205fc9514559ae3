"""What a shell command's text says about the files that it is likely to write. It only weighs whose a change is."""

import os
import re
from functools import lru_cache
from typing import Literal, NamedTuple

from devs.core.capture.privacy import DROPPED
from devs.core.guard import programs, shell, syntax

# From least to most: reads or waits; serves or watches; tests, lints or builds; may write anything.
Activity = Literal["reads", "serves", "checks", "writes"]
_ORDER: tuple[Activity, ...] = ("reads", "serves", "checks", "writes")


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_READERS = _names(
    "cat cd cut diff du echo egrep export false grep head jq less ls ps pwd rg set sleep source stat tail tee test"
    " tr tree true wait watch wc which . [ [[ date df file journalctl kill lsof nl pgrep ping pkill printf stty top"
)
# These only read, unless an argument matches.
_WRITING_ARGUMENTS = {
    "curl": r"-[a-zA-Z]*[oO]|--(output|remote-name)",
    "find": r"-(delete|exec|ok|fprint|fls)",
    "gh": r"checkout$|clone$|download$|merge$|sync$",
    "sed": r"-[a-zA-Z]*i|--in-place|.*\bw ",
    "sort": r"-[a-zA-Z]*o|--output",
}
_CHECKING_SCRIPT = r"(run[-_]?)?(tests?|checks?|e2e|ci|verify)(\.\w+)?|test_\w+\.py|.+[._](test|spec)\.\w+"
_INTERPRETERS = r"(ba|z)?sh|python[\d.]*|node|ruby|perl"
_GIT_READERS = _names("blame diff fetch grep log ls-files push show status")
_CHECKERS = _names(
    "ava bats ctest cypress flake8 jest mocha mypy nox phpunit playwright py.test pylint pyright pytest rspec"
    " shellcheck tox tsc unittest vitest"
)
_SERVERS = _names("gunicorn http.server http-server hypercorn live-server nodemon serve uvicorn vite")
# These take a task's name as an argument.
_TASK_RUNNERS = _names(
    "astro bazel bun cargo dart deno docker docker-compose dotnet flask flutter go gradle gradlew hugo just make"
    " manage.py mix mkdocs mvn mvnw next npm nx pnpm rails rake ruff swift task turbo yarn"
)
_TASKS: dict[str, Activity] = {
    **dict.fromkeys(_names("bench build check clippy e2e lint nextest spec t test tests typecheck vet"), "checks"),
    **dict.fromkeys(_names("dev preview runserver serve server start up watch"), "serves"),
}
_REWRITING = _names("-u -w fix fmt format")
_REWRITING_OPTIONS = ("--fix", "--write", "--update", "--snapshot-update", "--inline-snapshot", "--accept", "--bless")


class Reading(NamedTuple):
    activity: Activity
    outputs: frozenset[str] = frozenset()  # the names of the files that its output goes to
    detaches: bool = False  # it leaves something running, with `&`


@lru_cache(maxsize=64)
def read(command: str) -> Reading:
    """A call that has no command, or one that cannot be parsed or was not kept whole, may write anything."""
    if DROPPED in command:
        return Reading("writes")
    try:
        nodes = list(shell.nodes(shell.parse(command)))
    except (ValueError, RecursionError):
        return Reading("writes")
    simple = [_unwrapped(node) for node in nodes if isinstance(node, syntax.Command)]
    targets = [str(to) for node in nodes for operator, to in node.redirections if ">" in operator and operator != ">&"]
    targets += [word for words in simple if words[:1] == ["tee"] for word in words[1:]]
    outputs = frozenset(os.path.basename(target) for target in targets if target != "/dev/null")
    activity = _ORDER[max((_ORDER.index(_activity(words)) for words in simple), default=-1)]
    detaches = any(isinstance(node, syntax.Group) and node.is_background for node in nodes) and ["wait"] not in simple
    return Reading("writes" if outputs and activity == "reads" else activity, outputs, detaches)


def _unwrapped(command: syntax.Command) -> list[str]:
    """The program's name and its arguments, past assignments and wrappers such as `uv run`."""
    words = list(map(str, command.words))
    while words:
        if programs.is_assignment(words[0]):
            words = words[1:]
            continue
        program = programs.program_name(words[0])
        inner = programs.wrapped_command(program, words[1:])
        if not inner or (program in _TASK_RUNNERS and _task(words[1:])):
            return [program, *words[1:]]
        words = inner
    return []


def _activity(words: list[str]) -> Activity:
    if not words or words[0] in _READERS or (words[0] == "git" and not _GIT_READERS.isdisjoint(words[1:2])):
        return "reads"
    program, arguments = words[0], words[1:]
    if program in _WRITING_ARGUMENTS:
        return "writes" if any(re.match(_WRITING_ARGUMENTS[program], word) for word in arguments) else "reads"
    if any(word.rpartition(":")[2] in _REWRITING or word.startswith(_REWRITING_OPTIONS) for word in arguments):
        return "writes"
    script = os.path.basename(arguments[0]) if arguments and re.fullmatch(_INTERPRETERS, program) else program
    if program in _CHECKERS or script == "--test" or re.fullmatch(_CHECKING_SCRIPT, script):
        return "checks"
    if program in _SERVERS:
        return _task(arguments) or "serves"
    return (_task(arguments) if program in _TASK_RUNNERS else None) or "writes"


def _task(arguments: list[str]) -> Activity | None:
    names = (word for word in arguments if not word.startswith("-") and word not in ("run", "task", "compose"))
    return _TASKS.get(next(names, "").partition(":")[0])
