"""Finding the checks in a command line, and what its exit status and output can say about each."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from devs.core.guard import programs, shell, syntax
from devs.core.review import runners
from devs.core.review.runners import Runner

_KNOWN = (*runners.RUNNERS, *runners.TASKS)
_LAUNCHER = re.compile(
    r"(?:coverage run|composer exec|xvfb-run|php)(?: -\S+)* |mise (?:exec|x)(?: \S+)*? -- "
    r"|(?:docker|podman)(?:[ -]compose(?: -f \S+)*)? (?:exec|run)(?: -[euvw] \S+| -\S+)* \S+ "
)
_ONLY_TELLS = re.compile(r"g?make(?: \S+)* -[nq](?: |$)|(?:tsc|eslint) -v$|\S+ -V$")
_NEVER_FAILS = re.compile(r" --(?:exit-zero|issues-exit-code[= ]0)\b|^g?make(?: \S+)* -i(?: |$)")
_DETACHED = re.compile(r" (?:-d|--detach) ")
_RUNS_NOTHING = frozenset(
    ("--version", "--help", "-h", "--collect-only", "--co", "--no-run", "--listTests", "--list", "--dry-run", "--init")
)
_KEEPS_THE_END = re.compile(r"(?:tail|tee|cat)\b")
_CHANGES_NO_FILE = re.compile(
    r"(?:tail|tee|cat|head|grep|echo|printf|true|exit|wc|sort|cd|ls|git (?:add|commit|diff|log|status|push))(?: |$)"
)
_CANNOT_FAIL = re.compile(r"(?:echo|printf|true|tail|tee|cat)(?: |$)")
_FAILS = re.compile(r"false$|exit(?: [1-9]\d*| \$\?)?$")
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
        script = shell.parse(command)
    except ValueError:
        return []
    return list(_Reader(custom, depth).script(script))


class _Reader:
    def __init__(self, custom: tuple[str, ...], depth: int) -> None:
        self._custom = custom
        self._depth = depth
        self._pipefail = self._errexit = False

    def script(self, script: syntax.Script) -> Iterator[Run]:
        for place, pipeline in enumerate(script):
            for stage, node in enumerate(pipeline.stages):
                for run in self._node(node):
                    filters, later = pipeline.stages[stage + 1 :], script[place + 1 :]
                    following = [node for one in later for node in one.stages]
                    # `a || check` may never run it.
                    is_passed_on = not pipeline.is_negated and pipeline.joiner != "||" and self._ends_on_failure(later)
                    # Nor may `a && check`, and `set -e` then carries on.
                    is_passed_on &= not (
                        pipeline.joiner == "&&" and any(one.joiner == ";" for one in later) and later[0].joiner != "||"
                    )
                    yield Run(
                        run.runner,
                        run.sets_status and is_passed_on and (self._pipefail or not filters),
                        run.fails_last and _all_match(_CANNOT_FAIL, [*filters, *following]),
                        run.writes_last
                        and _all_match(_CHANGES_NO_FILE, following)
                        and not any(map(_writes, following)),
                        run.keeps_end and _all_match(_KEEPS_THE_END, filters),
                    )

    def _ends_on_failure(self, later: syntax.Script) -> bool:
        """Whether a failure just before these pipelines is the script's."""
        if not later or (later[0].joiner == "||" and _text(later[0].stages[0]).startswith("exit")):
            return not later or _all_match(_FAILS, later[0].stages)
        if self._errexit and later[0].joiner == ";":
            return True
        return all(one.joiner == "&&" or (one.joiner == "||" and _all_match(_FAILS, one.stages)) for one in later)

    def _node(self, node: syntax.Node) -> list[Run]:
        if isinstance(node, syntax.Group):
            runs = list(self.script(node.body))
            return [Run(run.runner, False, False, False, False) for run in runs] if node.is_background else runs
        if isinstance(node, syntax.Command) and (runs := self._command(list(node.words))):
            return runs
        # In a loop, a condition or a substitution, only its output tells.
        inner = shell.nodes([syntax.Pipeline(";", [node])]) if not isinstance(node, syntax.Function) else ()
        commands = [one for one in inner if isinstance(one, syntax.Command) and one is not node]
        return [Run(run.runner, False, False, False, False) for one in commands for run in self._command([*one.words])]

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
            if _ONLY_TELLS.match(text):
                break
            if match := _known_commands().match(text):
                return [Run(_KNOWN[int(str(match.lastgroup)[1:])], sets_status=not _NEVER_FAILS.search(text))]
            if program == "set":
                self._set_options(text)
            if program in programs.SHELLS:
                given = next((n for n, word in enumerate(words[:-1]) if re.fullmatch(r"-[a-z]*c", word)), None)
                if given:
                    is_deep = self._depth >= _MAX_SCRIPT_DEPTH
                    return [] if is_deep else runs_in(words[given + 1], self._custom, self._depth + 1)
                words = words[1:]
            elif (launcher := _LAUNCHER.match(text)) and not _DETACHED.search(launcher[0]):
                words = words[launcher[0].count(" ") :]
            else:
                words = programs.wrapped_command(program, words[1:]) or []
        return []

    def _set_options(self, text: str) -> None:
        if found := re.search(r" ([-+])[a-z]*o pipefail", text):
            self._pipefail = found[1] == "-"
        if found := re.search(r" ([-+])(?:[a-z]*e|o errexit)", text):
            self._errexit = found[1] == "-"


def _text(node: syntax.Node) -> str:
    return " ".join(node.words) if isinstance(node, syntax.Command) else ""


def _all_match(pattern: re.Pattern[str], nodes: list[syntax.Node]) -> bool:
    return all(pattern.match(_text(node)) for node in nodes)


def _writes(node: syntax.Node) -> bool:
    is_redirected = any(">" in operator and target != "/dev/null" for operator, target in node.redirections)
    return is_redirected or _text(node).startswith("tee ")


@cache
def _known_commands() -> re.Pattern[str]:
    return re.compile("|".join(f"(?P<r{place}>{runner.command})(?: |$)" for place, runner in enumerate(_KNOWN)))
