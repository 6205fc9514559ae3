"""Working out what a call is about to do, without running any part of it."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NamedTuple

from devs.core.agents.events import AgentEvent
from devs.core.guard import file_programs, inline_code, outputs, programs, remote, scripts, shell, syntax
from devs.core.guard.calls import Action, Call, Target
from devs.core.guard.control_flow import ControlFlow, JumpError, LimitError, Output
from devs.core.guard.disk import SEPARATOR, UNKNOWN, Disk
from devs.core.guard.expansion import AbortedError, Expander, Value
from devs.core.guard.state import State, Status
from devs.core.guard.syntax import Command, Node, Word
from devs.core.platform.folding import real_path

MAX_SCRIPT_FILE_SIZE = 32 * 1024
_MAX_WRAPPERS = 16
_LEADING_TO_PATHS = programs.SHELLS | {"find", "eval", "source", "."}
_DECLARING = ("export", "local", "declare", "typeset", "readonly")
# These write no file unless a rule says so, so their wildcards need not be matched unless their output is read.
_READING = outputs.PROGRAMS - file_programs.RULES.keys() | {"wc", "stat", "du", "file", "diff", "jq", "cut", "sleep"}


class Forecast(NamedTuple):
    targets: list[Target]  # the paths that the call would change
    calls: list[Call]  # the programs that it would start, wrappers included
    is_background: bool = False
    is_cut_short: bool = False  # there was no time to list all that it names

    @property
    def has_unknown_paths(self) -> bool:
        leading = (call for call in self.calls if call.program in _LEADING_TO_PATHS or UNKNOWN in call.program)
        words = (word for call in leading for word in (call.program, call.cwd, *call.arguments))
        return any(UNKNOWN in one.path for one in self.targets) or any(UNKNOWN in word for word in words)


def foresee(
    event: AgentEvent,
    root: str,
    environment: Mapping[str, str] = os.environ,
    is_rebuildable: Callable[[str], bool] = lambda _: False,
) -> Forecast:
    """What cannot be read is left out. Searches do not enter the folders for which `is_rebuildable` holds."""
    disk = Disk(real_path(root), is_rebuildable)
    cwd = os.path.normpath(os.path.join(root, event.cwd or ""))
    reader = _Reader(disk)
    if event.effect == "edit":
        tool = Call(event.tool or "", [], cwd, "", disk)
        for path in filter(_is_path, event.paths):
            reader.targets.append(tool.target(os.path.expanduser(path), "overwrite")._replace(word=path))
    elif event.command and _is_path(event.command):
        state = State(cwd, environment)
        if "CLAUDE_PROJECT_DIR" not in environment:
            state.set("CLAUDE_PROJECT_DIR", root, exports=True)
        with suppress(AbortedError, JumpError, LimitError, RecursionError):
            reader.run_text(event.command, state, None)
    return Forecast(reader.targets, reader.calls, reader.is_background, disk.was_late)


def _is_path(text: str) -> bool:
    """Whether the system could be given this text at all."""
    try:
        return bool(text) and b"\0" not in os.fsencode(text)
    except UnicodeEncodeError:
        return False


class _Reader(ControlFlow):
    def __init__(self, disk: Disk) -> None:
        super().__init__(disk)
        self.targets: list[Target] = []
        self.calls: list[Call] = []
        self._running: set[str] = set()  # functions and script files, which are not followed into themselves

    def run_text(self, text: str, state: State, output: Output) -> Status:
        script, is_whole = shell.parse_first_lines(text)
        status = self.run(script, state, output)
        return status if is_whole else None

    def reads_input(self, node: Node, output_is_read: bool) -> bool:
        if not isinstance(node, Command) or not node.words:
            return True
        program = programs.program_name(node.words[0])
        if program in _READING or program in file_programs.RULES:
            return program in ("sqlite3", "apply_patch") or (output_is_read and program in outputs.PROGRAMS)
        return True

    def redirect(self, node: Node, state: State) -> str | None:
        if not node.redirections and not node.input:
            return None
        expander = self.expander(state)
        given = expander.text(node.input) + "\n" if node.input else None
        call = Call("", [], state.cwd, "", self.disk)
        for operator, word in node.redirections:
            if word.parts and isinstance(part := word.parts[0], syntax.Substitution) and part.is_file:
                printed = self.output_of(state, part.script)
                given = printed if operator == "<" else given
            elif operator == "<":
                given = self.disk.read(call.path(expander.text(word)))
            elif word != "/dev/null" and ">" in operator:
                action: Action = "touch" if ">>" in operator else "overwrite"
                self._note(call.targets(expander.fields(word), action), state)
        return given

    def run_command(self, command: Command, state: State, output: Output) -> Status:
        if state.other_cwd:
            elsewhere = state.fork()
            elsewhere.cwd, elsewhere.other_cwd, elsewhere.is_doubtful = state.other_cwd, None, True
            self.run_subshell([syntax.Pipeline(";", [command])], elsewhere, None)
        first_target = len(self.targets)
        is_script = any(operator == ">" and word.endswith((".sh", ".sql")) for operator, word in command.redirections)
        if command.output_is_redirected:
            output = [] if is_script else None
        expander, words = self.expander(state), command.words
        start = next((at for at, word in enumerate(words) if not programs.is_assignment(word)), len(words))
        given = self.redirect(command, state)
        if start == len(words) or words[0] in _DECLARING:
            for word in words:
                _assign(word, state, expander, exports=words[0] == "export")
            return None if any(word.parts for word in words) else True
        if words[start] == "[[":
            return state.test([expander.text(word) for word in words[start + 1 : -1]], self.disk)
        if output is None and words[start] in _READING and words[start] not in state.functions:
            for word in words:
                for inner in shell.substitutions(word):
                    self.run_subshell(inner.script, state.fork(), None)
            fields = list(map(str, words[start:]))
        else:
            fields = [field for word in words[start:] for field in expander.fields(word)]
        if start and fields[:1] != ["read"]:
            state = state.fork()
            for word in words[:start]:
                _assign(word, state, expander, exports=True)
        state.typed = " ".join(words[start:])
        earlier, state.input = state.input, state.input if given is None else given
        written = self.targets[first_target:]
        status = self._start(fields, state, output, 0)
        if is_script and written and output is not None:
            self.disk.will_write(written[0].path, "".join(output))
        state.input = state.input if given is None else earlier
        state.variables["_"] = fields[-1] if fields else ""
        return status

    def _start(self, words: list[str], state: State, output: Output, wrappers: int) -> Status:
        self.check_time()
        if not words or wrappers > _MAX_WRAPPERS:
            return None
        if words[0] in state.functions and not wrappers:
            return self._run_function(words, state, output)
        call = Call(programs.program_name(words[0]), words[1:], state.cwd, state.input, self.disk)
        call.is_remote, call.typed, call.variables = state.is_remote, state.typed, state.variables
        call.mounts = state.mounts
        if not state.is_doubtful:
            self.calls.append(call)
        match call.program:
            case "cd" | "pushd" | "popd":
                return state.change_folder(call.program, call.arguments, self.disk)
            case "[" | "test":
                return state.test(call.arguments[: -1 if call.program == "[" else None], self.disk)
            case "true" | ":" | "false":
                return call.program != "false"
            case "read":
                return state.read(call.arguments)
            case "exit":
                raise AbortedError
            case "break" | "continue" | "return":
                raise JumpError(call.program)
            case "set":
                state.set_options(call.arguments)
            case "shift":
                state.shift()
            case "unset" | "mapfile" | "readarray" | "getopts" | "let":
                for name in call.parse().operands:
                    state.set(name.partition("=")[0], None if call.program == "unset" else UNKNOWN)
            case "eval":
                state.knows_all_variables &= UNKNOWN not in (text := " ".join(call.arguments))
                return self.run_text(text, state, output)
            case "source" | ".":
                self._source(call, state, output)
            case "trap" if call.arguments[1:]:
                with suppress(AbortedError, JumpError):
                    self.run_text(call.arguments[0], _lenient(state.fork()), None)
            case _:
                return self._start_program(words[0], call, state, output, wrappers + 1)
        return None

    def _start_program(self, name: str, call: Call, state: State, output: Output, wrappers: int) -> Status:
        program, arguments = call.program, call.arguments
        if program in programs.SHELLS:
            self._run_shell(call, state, output)
        elif program in ("xargs", "parallel"):
            for words in programs.commands_of_xargs(arguments, call.input):
                self._start(words, state.fork(), output, wrappers)
        elif program == "find":
            self._find(call, state, output, wrappers)
        elif elsewhere := remote.remote_command(program, arguments):
            there = state.elsewhere(elsewhere.variables, {} if state.is_remote else elsewhere.mounts)
            first = len(self.calls)
            self._start_apart(elsewhere.words, there, output, wrappers)
            self._note([one for inner in self.calls[first:] for one in remote.deleted_here(inner, call)], state)
        elif script := scripts.named_by(call):
            self._run_named_script(script, state.child([UNKNOWN]))
        elif wrapped := programs.wrapped_command(program, arguments):
            if program in ("builtin", "command", "time"):
                return self._start(wrapped, state, output, wrappers)
            state = state.fork()
            self.is_background |= program == "setsid"
            if folder := programs.wrapper_folder(program, arguments):
                state.change_folder("cd", ["--", folder], self.disk)
            while wrapped and programs.is_assignment(wrapped[0]):
                variable, _, value = wrapped.pop(0).partition("=")
                state.set(variable, value, exports=True)
            self._start_apart(wrapped, state, output, wrappers)
        else:
            if output is not None:
                output.append(UNKNOWN if state.is_remote else outputs.printed(call))
            self._note(file_programs.targets(call), state)
            if program in inline_code.PROGRAMS:
                self._note(list(inline_code.targets(call)), state)
            self.disk.has_changed |= program not in _READING
            if name.endswith(".sh") and "/" in name:
                self._run_file(call.path(name), state.child([name, *arguments]), None)
        return None

    def _start_apart(self, words: list[str], state: State, output: Output, wrappers: int) -> None:
        with suppress(AbortedError, JumpError):
            self._start(words, state, output, wrappers)

    def _note(self, targets: list[Target], state: State) -> None:
        if not state.is_remote:
            self.targets += [one._replace(is_sure=False) for one in targets] if state.is_doubtful else targets
            self.disk.has_changed |= bool(targets)

    def _run_function(self, words: list[str], state: State, output: Output) -> Status:
        if words[0] not in self._running:
            self._running.add(words[0])
            earlier, state.variables["@"] = state.variables.get("@"), [UNKNOWN, *words[1:]]
            try:
                with suppress(JumpError):
                    return self.run_node(state.functions[words[0]], state, output)
            finally:
                self._running.remove(words[0])
                state.variables["@"] = earlier
        return None

    def _run_shell(self, call: Call, state: State, output: Output) -> None:
        parsed = programs.parse_arguments(call.arguments, "-o -O --rcfile", stop_at_operand=True)
        operands = parsed.operands
        if parsed.has("-n --help --version"):
            return
        is_inline = parsed.has("-c --command")
        child = state.child(operands[is_inline:] or [UNKNOWN])
        child.set_options([name for name in parsed.options if len(name) == 2])
        if operands and not is_inline and not parsed.has("-s") and operands[0] != "-":
            self._run_file(call.path(operands[0]), child, output)
        else:
            with suppress(AbortedError, JumpError):
                self.run_text("".join(operands[:1]) if is_inline else call.input, child, output)

    def _source(self, call: Call, state: State, output: Output) -> None:
        if not call.arguments or not self._run_file(call.path(call.arguments[0]), state, output):
            state.knows_all_variables = False

    def _run_file(self, path: str, state: State, output: Output) -> bool:
        """Whether it could be read. What it destroys is saved, but never asked about: someone wrote it to do that."""
        text = UNKNOWN if state.is_remote or path in self._running else self.disk.read(path, MAX_SCRIPT_FILE_SIZE)
        if UNKNOWN in text or SEPARATOR in text:
            self.disk.has_changed = True
            return False
        self._running.add(path)
        was_doubtful, state.is_doubtful = state.is_doubtful, True
        with suppress(AbortedError, JumpError):
            self.run_text(text, state, output)
        state.is_doubtful = was_doubtful
        self._running.remove(path)
        return True

    def _run_named_script(self, script: scripts.Script, state: State) -> None:
        """As with a file, unless its name says that it is there to wipe something."""
        if (name := f"run {script.name}") not in self._running:
            self._running.add(name)
            state.is_doubtful |= not script.is_for_wiping
            state.knows_all_variables = False
            with suppress(AbortedError, JumpError):
                self.run_text(script.text, state, None)
            self._running.remove(name)
        self.disk.has_changed = True

    def _find(self, call: Call, state: State, output: Output, wrappers: int) -> None:
        from devs.core.guard.find import Search

        printed = UNKNOWN
        with suppress(ValueError, OSError):
            search = Search(call.arguments)
            acts = any(words and programs.program_name(words[0]) not in _READING for words, _ in search.commands)
            if not state.is_remote and (acts or output is not None):
                printed = search.run(state.cwd, self.disk)
                for words in search.started():
                    self._start_apart(words, state.fork(), output, wrappers)
        if output is not None:
            output.append(printed)


def _lenient(state: State) -> State:
    """For a trap, which runs later, when more variables may be set."""
    state.knows_all_variables = False
    return state


def _assign(word: Word, state: State, expander: Expander, *, exports: bool) -> None:
    name, sign, _ = word.partition("=")
    if not sign:
        if exports and name.isidentifier():
            state.exported |= {name}
        return
    value: Value
    if word.parts and isinstance(array := word.parts[-1], syntax.Array):
        value = [field for element in array.words for field in expander.fields(element)]
    else:
        value = expander.text(word).partition("=")[2] if word.parts else word[len(name) + 1 :]
    if name.endswith("+"):
        earlier = state.get(name := name[:-1]) or value[:0]
        value = earlier + value if type(earlier) is type(value) else UNKNOWN  # type: ignore[operator]
    state.set(name, value, exports=exports)
