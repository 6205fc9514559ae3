"""A shell's variables and folder, and the built-in commands that read or change them."""

import copy
import os
from collections.abc import Mapping

from devs.core.guard.disk import MAYBE, SEPARATOR, UNKNOWN, Disk, has_wildcard
from devs.core.guard.expansion import Value
from devs.core.guard.programs import parse_arguments
from devs.core.guard.syntax import Node

Status = bool | None  # whether a command succeeds; None if that cannot be told

UNKNOWN_FOLDER = "/" + UNKNOWN
_MAX_FOLDER_DEPTH = 64
_MAX_VARIABLES = 1000
# A shell sets these itself, so their absence from the environment says nothing.
_SET_BY_THE_SHELL = ("BASH", "ZSH", "RANDOM", "SECONDS", "UID", "EUID", "PPID", "HOSTNAME", "OSTYPE", "REPLY", "OPT")
_FILE_TESTS = {"-e": os.path.exists, "-f": os.path.isfile, "-d": os.path.isdir, "-L": os.path.islink}


class State:
    def __init__(self, cwd: str, environment: Mapping[str, str]) -> None:
        self.cwd = cwd
        self.other_cwd: str | None = None  # where the shell still is, if a doubtful `cd` failed
        self.has_missed_folder = False  # a `cd` has just failed
        self.folders: tuple[str, ...] = ()  # of `pushd`
        self.environment = environment
        self.variables: dict[str, Value | None] = {"OLDPWD": UNKNOWN, "@": [UNKNOWN], "_": UNKNOWN}
        self.exported: frozenset[str] = frozenset()
        self.functions: Mapping[str, Node] = {}
        self.options: frozenset[str] = frozenset()  # the letters of `set`
        self.knows_all_variables = True  # until code that cannot be read may have set some
        self.input = UNKNOWN  # what is left to read of the standard input
        self.typed = ""  # the simple command that is running, before expansion
        self.is_remote = False  # in a container or on another machine
        self.mounts: dict[str, str] = {}  # of that container
        self.is_doubtful = False  # what happens here is worth saving for, but not worth a question

    def fork(self) -> "State":
        forked = copy.copy(self)
        forked.variables = dict(self.variables)
        return forked

    def child(self, arguments: list[str]) -> "State":
        """The state of a new shell that this one starts."""
        child = self.fork()
        child.variables = {
            name: value for name, value in self.variables.items() if name in self.exported or name in self.environment
        }
        child.variables |= {"@": arguments, "_": UNKNOWN}
        child.options = frozenset()
        return child

    def elsewhere(self, variables: dict[str, str], mounts: dict[str, str]) -> "State":
        """The state of a shell that this one starts in a container or on another machine."""
        there = State(UNKNOWN_FOLDER, {"HOME": "~"})
        there.is_remote, there.knows_all_variables, there.mounts = True, False, mounts
        there.input, there.is_doubtful, there.typed = self.input, self.is_doubtful, self.typed
        for name, value in variables.items():
            there.set(name, value, exports=True)
        return there

    def get(self, name: str) -> Value | None:
        if name == "PWD":
            return self.cwd
        if name in self.variables:
            return self.variables[name]
        is_unknown = name.startswith(_SET_BY_THE_SHELL) or not self.knows_all_variables
        return self.environment.get(name, UNKNOWN if is_unknown else None)

    def set(self, name: str, value: Value | None, *, exports: bool = False) -> None:
        if name in self.variables or len(self.variables) < _MAX_VARIABLES:
            self.variables[name] = value
            self.exported |= {name} if exports or "a" in self.options else set()
        else:
            self.knows_all_variables = False

    def change_folder(self, program: str, arguments: list[str], disk: Disk) -> Status:
        """`cd`, `pushd` or `popd`."""
        operands = parse_arguments(arguments).operands
        if program == "popd":
            if not self.folders:
                return False
            operands, self.folders = [self.folders[-1]], self.folders[:-1]
        word = operands[0] if operands and operands[0] != "-" else str(self.get("OLDPWD" if operands else "HOME"))
        folder = os.path.normpath(os.path.join(self.cwd, word.replace(MAYBE, "")))
        status: Status = True
        if UNKNOWN in word or (UNKNOWN in self.cwd and word[:1] != "/") or folder.count("/") > _MAX_FOLDER_DEPTH:
            folder, status = UNKNOWN_FOLDER, None
        elif not self.is_remote and not disk.will_be_folder(folder):
            if not disk.has_changed:
                self.has_missed_folder = True
                return False
            self.other_cwd, status = self.other_cwd or self.cwd, None
        elif word.startswith("/"):
            self.other_cwd = None
        if program == "pushd":
            self.folders = (*self.folders[-_MAX_FOLDER_DEPTH:], self.cwd)
        self.variables["OLDPWD"], self.cwd = self.cwd, folder
        return status

    def set_options(self, arguments: list[str]) -> None:
        for at, word in enumerate(arguments):
            if word == "--":
                self.variables["@"] = [UNKNOWN, *arguments[at + 1 :]]
                return
            long_name = {"errexit": "e", "nounset": "u", "allexport": "a"}.get(word)
            sign, letters = (arguments[at - 1][:1], long_name) if long_name else (word[:1], word[1:])
            if sign in ("-", "+"):
                self.options = self.options.union(letters) if sign == "-" else self.options.difference(letters)

    def shift(self) -> None:
        if isinstance(given := self.variables.get("@"), list):
            self.variables["@"] = given[:1] + given[2:]

    def read(self, arguments: list[str]) -> Status:
        parsed = parse_arguments(arguments, "-d -p -t -n -N -u -a")
        names = parsed.operands or parsed.values("-a") or ["REPLY"]
        if not self.input:
            return False
        line, _, self.input = self.input.partition(SEPARATOR if parsed.options.get("-d") == "" else "\n")
        is_known = UNKNOWN not in line and not parsed.has("-a -u -n -N")
        values = (line.split(None, len(names) - 1) if names[1:] else [line]) if is_known else [UNKNOWN] * len(names)
        for at, name in enumerate(names):
            self.set(name, "".join(values[at : at + 1]))
        return True if is_known else None

    def test(self, words: list[str], disk: Disk) -> Status:
        """The simple forms of `test`, which are those that guard a deletion."""
        if any(UNKNOWN in word for word in words):
            return None
        match [word.replace(MAYBE, "") for word in words]:
            case ["!", *rest] if len(rest) < 4:
                return negated(self.test(rest, disk))
            case []:
                return False
            case [text] | ["-n", text]:
                return bool(text)
            case ["-z", text]:
                return not text
            case [left, "=" | "==" | "!=" as operator, right] if not has_wildcard(right) and MAYBE not in "".join(
                words
            ):
                return (left == right) != (operator == "!=")
            case [operator, ""] if operator in _FILE_TESTS:
                return False
            case [operator, path] if operator in _FILE_TESTS and not (disk.has_changed or UNKNOWN in self.cwd):
                return _FILE_TESTS[operator](os.path.join(self.cwd, path))
            case [*both] if "&&" in both[:4] and "||" not in both:
                return False if self.test(both[: both.index("&&")], disk) is False else None
        return None


def negated(status: Status) -> Status:
    return None if status is None else not status
