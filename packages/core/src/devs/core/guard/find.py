"""Working out what `find` would match, print and run, by walking the same folders."""

import os
import stat
import time
from collections.abc import Callable, Iterator

from devs.core.guard.disk import MAYBE, SEPARATOR, UNKNOWN, Disk, matches
from devs.core.guard.expansion import Field
from devs.core.guard.programs import with_item
from devs.core.privacy.patterns import pattern

_RUNNING = ("-exec", "-execdir", "-ok", "-okdir")
_TAKING_MANY = ("rm", "rmdir", "shred", "truncate", "sed", "chmod", "chown")  # one run does as much as one for each
_ALWAYS_TRUE = ("-true", "-depth", "-d", "-xdev", "-mount", "-follow", "-noleaf", "-ignore_readdir_race", "-daystart")
_WITHOUT_VALUE = ("-readable", "-writable", "-executable", "-nouser", "-nogroup", "-ls", "-quit")
_NOT_FILTERS = frozenset(("-type", "-mindepth", "-depth", "-xdev", "-mount", "-print", "-print0", "-delete", *_RUNNING))
_TYPES = {"f": stat.S_IFREG, "d": stat.S_IFDIR, "l": stat.S_IFLNK, "p": stat.S_IFIFO, "s": stat.S_IFSOCK}
_SIZE_UNITS = {"c": 1, "w": 2, "b": 512, "": 512, "k": 2**10, "M": 2**20, "G": 2**30}
_AGES = {"-mtime": 86400, "-mmin": 60}


class _Entry:
    def __init__(self, shown: str, path: str, kind: int, depth: int) -> None:
        self.shown = shown
        self.path = path
        self.kind = kind
        self.depth = depth
        self.is_pruned = False
        self.is_doubtful = False  # a test that cannot be followed was taken as passed


Test = Callable[[_Entry], bool | None]


class Search:
    """One `find` command. Raises ValueError for an expression that `find` would refuse."""

    def __init__(self, arguments: list[str]) -> None:
        start = next((at for at, word in enumerate(arguments) if word not in ("-H", "-L", "-P", "-E", "-x", "-s")), 0)
        self._follows_links = bool({"-H", "-L"} & set(arguments[:start]))
        rest = arguments[start:]
        end = next((at for at, word in enumerate(rest) if word.startswith("-") or word in ("(", "!")), len(rest))
        self._roots = rest[:end] or ["."]
        self._words = rest[end:][::-1]
        self._names_recorder = any(".devs" in word.lower() for word in arguments)
        self._depths = {"-mindepth": 0, "-maxdepth": 1 << 30}
        self._takes_everything = True
        self._has_action = False
        self._printed: list[str] = []
        self.commands: list[tuple[list[str], list[str]]] = []  # each with the paths that `{}` stands for
        self._test = self._read_alternatives() if self._words else lambda _: True
        if self._words:
            raise ValueError("unmatched parenthesis")

    def run(self, cwd: str, disk: Disk) -> str:
        """Fill in the paths of `commands`, and return what it prints."""
        for word in self._roots:
            path = disk.resolve(word, cwd, follows_link=self._follows_links)
            if UNKNOWN in path:
                self._printed.append(UNKNOWN + "\n")
            elif os.path.lexists(path):
                self._walk(_Entry(word, path, stat.S_IFMT(os.lstat(path).st_mode), 0), disk)
        return "".join(self._printed)

    def started(self) -> Iterator[list[str]]:
        """The commands that it starts, once it has run."""
        for words, paths in self.commands:
            if paths and words[-1:] == ["{}"] and words[0] in _TAKING_MANY:
                yield words[:-1] + paths
            else:
                yield from (with_item(words, "{}", path) for path in paths)

    def _walk(self, top: _Entry, disk: Disk) -> None:
        pending = [top]
        while pending:
            entry = pending.pop()
            if self._takes_everything and entry is not top:
                entry.shown = Field(entry.shown)
                entry.shown.whole_folder, entry.shown.is_in_tree = top.path, True
            if entry.depth >= self._depths["-mindepth"]:
                passed = self._test(entry)
                if passed is not False and not self._has_action:
                    self._printed.append((MAYBE if passed is None else "") + entry.shown + "\n")
            if entry.kind != stat.S_IFDIR or entry.is_pruned or entry.depth >= self._depths["-maxdepth"]:
                continue
            if entry is not top and disk.is_rebuildable(entry.path):
                continue
            for child in disk.entries(entry.path):
                # A search that only happens to reach the recorder's folder is not aimed at it.
                if child.name != ".devs" or self._names_recorder:
                    pending.append(
                        _Entry(os.path.join(entry.shown, child.name), child.path, _kind(child), entry.depth + 1)
                    )

    def _next(self) -> str:
        if not self._words:
            raise ValueError("missing argument")
        return self._words.pop()

    def _read_alternatives(self) -> Test:
        tests = [self._read_conditions()]
        while self._words and self._words[-1] in ("-o", "-or"):
            self._next()
            tests.append(self._read_conditions())
        return tests[0] if len(tests) == 1 else lambda entry: _combined(tests, entry, True)

    def _read_conditions(self) -> Test:
        tests = []
        while self._words and self._words[-1] not in ("-o", "-or", ")"):
            tests.append(self._read_test())
        return lambda entry: _combined(tests, entry, False)

    def _read_test(self) -> Test:
        name = self._next()
        self._takes_everything &= name in _NOT_FILTERS
        if name in ("!", "-not"):
            negated = self._read_test()
            return lambda entry: None if (result := negated(entry)) is None else not result
        if name == "(":
            group = self._read_alternatives()
            self._next()
            return group
        if name in ("-print", "-print0", "-delete", *_RUNNING):
            return self._read_action(name)
        if name in ("-a", "-and", "-false", *_ALWAYS_TRUE):
            return lambda _: name != "-false"
        if name == "-prune":
            return _prune
        if name == "-empty":
            return _is_empty
        if name in _WITHOUT_VALUE:
            return lambda _: None
        value = self._next()
        if name in self._depths:
            self._depths[name] = int(value)
            return lambda _: True
        self._takes_everything &= name != "-type" or value == "f"
        return _test_with_value(name, value)

    def _read_action(self, name: str) -> Test:
        self._has_action = True
        paths: list[str] = []
        end = {"-print": "\n", "-print0": SEPARATOR}.get(name)
        if name == "-delete":
            self.commands.append((["rm", "--", "{}"], paths))
        elif name in _RUNNING:
            words: list[str] = []
            while (word := self._next()) != ";" and not (word == "+" and words[-1:] == ["{}"]):
                words.append(word)
            self.commands.append((words, paths))

        def act(entry: _Entry) -> bool | None:
            shown = MAYBE + entry.shown if entry.is_doubtful else entry.shown
            if end:
                self._printed.append(shown + end)
            else:
                paths.append(shown)
            return None if name in _RUNNING else True

        return act


def _combined(tests: list[Test], entry: _Entry, deciding: bool) -> bool | None:
    """`or` if `deciding` is true, and otherwise `and`. None stands for "cannot tell"."""
    result: bool | None = not deciding
    for test in tests:
        outcome = test(entry)
        if outcome is deciding:
            return deciding
        if outcome is None:
            result, entry.is_doubtful = None, True
    return result


def _test_with_value(name: str, value: str) -> Test:
    if UNKNOWN in value:
        return lambda _: None
    if name in ("-name", "-iname", "-path", "-ipath", "-wholename"):
        fold = str.lower if name.startswith("-i") else str
        if name in ("-name", "-iname"):
            return lambda entry: matches(fold(os.path.basename(entry.shown.rstrip("/"))), fold(value))
        return lambda entry: matches(fold(entry.shown), fold(value))
    if name == "-type":
        kinds = [_TYPES.get(letter) for letter in value.split(",")]
        return lambda entry: entry.kind in kinds
    if name in ("-size", *_AGES) and (found := pattern(r"([-+]?)(\d{1,18})([cwbkMG]?)").fullmatch(value)):
        sign, number, unit = found.groups()
        return lambda entry: _compared(entry, name, sign, int(number), unit)
    return lambda _: None


def _compared(entry: _Entry, name: str, sign: str, number: int, unit: str) -> bool | None:
    try:
        status = os.lstat(entry.path)
    except OSError:
        return False
    if name == "-size":
        measured = -(-status.st_size // _SIZE_UNITS[unit])
    else:
        measured = int((time.time() - status.st_mtime) // _AGES[name])
        if abs(measured - number) <= 1 and (name == "-mmin" or sign != "+"):
            return None  # GNU's and BSD's round differently
    return measured > number if sign == "+" else measured < number if sign == "-" else measured == number


def _prune(entry: _Entry) -> bool:
    entry.is_pruned = not entry.is_doubtful
    return True


def _is_empty(entry: _Entry) -> bool:
    try:
        return not (os.listdir(entry.path) if entry.kind == stat.S_IFDIR else os.lstat(entry.path).st_size)
    except OSError:
        return False


def _kind(entry: os.DirEntry[str]) -> int:
    if entry.is_symlink():
        return stat.S_IFLNK
    return stat.S_IFDIR if entry.is_dir() else stat.S_IFREG if entry.is_file() else 0
