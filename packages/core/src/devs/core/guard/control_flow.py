"""Following a script's lists, pipes, branches and loops. Where a condition cannot be told, both ways are followed."""

import time
from abc import ABC, abstractmethod
from functools import partial

from devs.core.guard import syntax
from devs.core.guard.disk import MAYBE, UNKNOWN, Disk, matches
from devs.core.guard.expansion import AbortedError, Expander
from devs.core.guard.state import UNKNOWN_FOLDER, State, Status, negated
from devs.core.guard.syntax import Command, Node, Pipeline, Script

MAX_SECONDS = 3.0
MAX_DEPTH = 60

Output = list[str] | None  # collects what is printed; None if nothing that matters reads it


class LimitError(Exception):
    """The rest of the call is not read."""


class JumpError(Exception):
    """`break`, `continue` or `return`."""


class ControlFlow(ABC):
    def __init__(self, disk: Disk) -> None:
        self.disk = disk
        self.is_background = False  # whether any part may outlast the call
        self._deadline = time.monotonic() + MAX_SECONDS
        self._depth = 0

    @abstractmethod
    def run_command(self, command: Command, state: State, output: Output) -> Status: ...

    @abstractmethod
    def redirect(self, node: Node, state: State) -> str | None:
        """Note what the redirections write, and return the input if they give any."""

    @abstractmethod
    def reads_input(self, node: Node, output_is_read: bool) -> bool:
        """Whether its input matters. Working out what `find` prints takes time, so it is done only then."""

    def expander(self, state: State) -> Expander:
        substitute = partial(self.output_of, state)
        return Expander(state.get, state.set, substitute, state.cwd, self.disk, "u" in state.options)

    def output_of(self, state: State, script: Script) -> str:
        printed: list[str] = []
        self.run_subshell(script, state.fork(), printed)
        return "".join(printed)

    def run_subshell(self, script: Script, state: State, output: Output) -> Status:
        try:
            return self.run(script, state, output)
        except (AbortedError, JumpError):
            return None

    def run(self, script: Script, state: State, output: Output, *, is_condition: bool = False) -> Status:
        if self._depth > MAX_DEPTH:
            return None
        self._depth += 1
        try:
            status: Status = True
            for at, pipeline in enumerate(script):
                needed = {"&&": True, "||": False}.get(pipeline.joiner)
                if needed is not None and status is (not needed):
                    if needed and state.has_missed_folder:
                        # What does not depend on the folder is still worth a question.
                        elsewhere = state.fork()
                        elsewhere.cwd = UNKNOWN_FOLDER
                        self.run_subshell([_alone(pipeline)], elsewhere, None)
                    continue
                state.has_missed_folder = False
                is_tested = is_condition or (at + 1 < len(script) and script[at + 1].joiner != ";")
                other_cwd = state.other_cwd
                if needed is None or status is needed:
                    status = self._run_pipeline(pipeline, state, output)
                else:
                    # Most commands succeed, so only the way after `&&` changes the state.
                    result = self.run_subshell([_alone(pipeline)], state if needed else state.fork(), output)
                    status = result if result is (not needed) else None
                if state.other_cwd and (is_tested or "e" in state.options):
                    state.other_cwd = other_cwd
                if status is False and "e" in state.options and not (is_tested or pipeline.is_negated):
                    raise AbortedError
            return status
        finally:
            self._depth -= 1

    def _run_pipeline(self, pipeline: Pipeline, state: State, output: Output) -> Status:
        *earlier, last = pipeline.stages
        if not earlier:
            status = self.run_node(last, state, output)
            return negated(status) if pipeline.is_negated else status
        outputs = [output]
        for stage in reversed(pipeline.stages[1:]):
            outputs.append([] if self.reads_input(stage, outputs[-1] is not None) else None)
        text = state.input
        for stage, printed in zip(pipeline.stages, reversed(outputs), strict=True):
            forked = state.fork()
            forked.input = text
            self.run_subshell([Pipeline(";", [stage])], forked, printed)
            text = UNKNOWN if printed is None or stage is last else "".join(printed)
        return None

    def run_node(self, node: Node, state: State, output: Output) -> Status:
        self.check_time()
        if isinstance(node, Command):
            return self.run_command(node, state, output)
        earlier, given = state.input, self.redirect(node, state)
        if given is None:
            return self._run_compound(node, state, None if node.output_is_redirected else output)
        state.input = given
        try:
            return self._run_compound(node, state, None if node.output_is_redirected else output)
        finally:
            state.input = earlier

    def check_time(self) -> None:
        if time.monotonic() > self._deadline:
            raise LimitError

    def _run_compound(self, node: Node, state: State, output: Output) -> Status:
        match node:
            case syntax.Group(is_subshell=True):
                self.is_background |= node.is_background
                status = self.run_subshell(node.body, state.fork(), output)
                return True if node.is_background else status
            case syntax.Group():
                return self.run(node.body, state, output, is_condition=True)
            case syntax.If():
                self._run_if(node, state, output)
            case syntax.For():
                self._run_for(node, state, output)
            case syntax.While():
                self._run_while(node, state, output)
            case syntax.Case():
                self._run_case(node, state, output)
            case syntax.Function():
                state.functions = {**state.functions, node.name: node.body}
        return None

    def _run_if(self, node: syntax.If, state: State, output: Output) -> None:
        possible = []
        for condition, body in [*node.branches, ([], node.otherwise)]:
            status = self.run(condition, state, output, is_condition=True)
            possible += [] if status is False else [body]
            if status:
                break
        self._run_one_of(possible, state, output)

    def _run_case(self, node: syntax.Case, state: State, output: Output) -> None:
        expander = self.expander(state)
        word = expander.text(node.word)
        if UNKNOWN in word or MAYBE in word:
            self._run_one_of([*(body for _, body in node.branches), []], state, output)
            return
        chosen = (body for globs, body in node.branches if any(matches(word, expander.text(one)) for one in globs))
        self.run(next(chosen, []), state, output)

    def _run_one_of(self, bodies: list[Script], state: State, output: Output) -> None:
        if len(bodies) == 1:
            self.run(bodies[0], state, output)
            return
        for body in bodies[1:]:
            self.run_subshell(body, state.fork(), output)
        self.run_subshell(bodies[0], state, output)

    def _run_for(self, node: syntax.For, state: State, output: Output) -> None:
        expander = self.expander(state)
        given = state.get("@")
        values = [field for word in node.words or () for field in expander.fields(word)]
        for value in given[1:] if node.words is None and isinstance(given, list) else values:
            state.set(node.name, value)
            if not self._run_round(node.body, state, output):
                break

    def _run_while(self, node: syntax.While, state: State, output: Output) -> None:
        """It goes round once, or for as long as it reads lines."""
        while True:
            unread = len(state.input)
            status = self.run(node.condition, state, output, is_condition=True)
            has_read = len(state.input) < unread
            if status is node.is_until or not self._run_round(node.body, state, output) or not has_read:
                return

    def _run_round(self, body: Script, state: State, output: Output) -> bool:
        """Whether the loop goes on. Past the time for looking at the disk it does not, so that what follows is read."""
        try:
            self.run(body, state, output)
        except JumpError as jump:
            if jump.args == ("return",):
                raise
            if jump.args == ("break",):
                return False
        return not self.disk.is_late()


def _alone(pipeline: Pipeline) -> Pipeline:
    return Pipeline(";", pipeline.stages, pipeline.is_negated)
