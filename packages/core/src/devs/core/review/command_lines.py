"""Finding the checks in a command line, and what its exit status and output can say about each."""

import re
from functools import cache
from typing import NamedTuple

from devs.core.guard import programs, shell
from devs.core.review import runners
from devs.core.review.runners import Runner

_KNOWN = (*runners.RUNNERS, *runners.TASKS)
_LAUNCHER = re.compile(r"(?:coverage run|composer exec|xvfb-run|php)(?: -\S+)* ")
_RUNS_NOTHING = frozenset(
    ("--version", "--help", "-h", "--collect-only", "--co", "--no-run", "--listTests", "--list", "--dry-run", "--init")
)
_MAX_SCRIPT_DEPTH = 3


class Run(NamedTuple):
    runner: Runner
    sets_status: bool = True  # the whole command fails if this does
    fails_last: bool = True  # nothing that can fail comes after it
    writes_last: bool = True  # nothing that can change a file comes after it
    keeps_end: bool = True  # no filter can have cut off the end of its output


def runs_in(command: str, custom: tuple[str, ...], depth: int = 0) -> list[Run]:
    """`custom` are the starts of further commands that count as checks."""
    try:
        commands = shell.commands(command)
    except ValueError:
        return []
    reader = _Reader(custom, depth)
    return [
        run if one is commands[-1] else Run(run.runner, False, False, False, False)
        for one in commands
        for run in reader._command(one.words)
    ]


class _Reader:
    def __init__(self, custom: tuple[str, ...], depth: int) -> None:
        self._custom = custom
        self._depth = depth

    def _command(self, words: list[str]) -> list[Run]:
        """The runner behind any wrappers, or those in the script that a shell is given."""
        while words and _RUNS_NOTHING.isdisjoint(words):
            if programs.is_assignment(words[0]):
                words = words[1:]
                continue
            program = programs.program_name(words[0])
            text = " ".join([program, *words[1:]])
            as_typed = " ".join(words).removeprefix("./") + " "
            if any(as_typed.startswith(one.removeprefix("./") + " ") for one in self._custom):
                return [Run(runners.CUSTOM)]
            if match := _known_commands().match(text):
                return [Run(_KNOWN[int(str(match.lastgroup)[1:])])]
            if program in programs.SHELLS:
                given = next((n for n, word in enumerate(words[:-1]) if re.fullmatch(r"-[a-z]*c", word)), None)
                if given:
                    is_deep = self._depth >= _MAX_SCRIPT_DEPTH
                    return [] if is_deep else runs_in(words[given + 1], self._custom, self._depth + 1)
                words = words[1:]
            elif launcher := _LAUNCHER.match(text):
                words = words[launcher[0].count(" ") :]
            else:
                words = programs.wrapped_command(program, words[1:]) or []
        return []


@cache
def _known_commands() -> re.Pattern[str]:
    return re.compile("|".join(f"(?P<r{place}>{runner.command})(?: |$)" for place, runner in enumerate(_KNOWN)))
