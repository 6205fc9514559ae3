"""Expanding words as a shell would: braces, `~`, variables, substitutions, splitting and wildcards."""

import os
from collections.abc import Callable

from devs.core.guard import syntax
from devs.core.guard.disk import MAX_PATH_LENGTH, MAYBE, UNKNOWN, Disk, escape, has_wildcard, matches, unescape
from devs.core.guard.syntax import Word
from devs.core.privacy.patterns import pattern

Value = str | list[str]

MAX_VALUE_LENGTH = 4 * 1024 * 1024
_MAX_ALTERNATIVES = 100_000
_MAX_TRIMMED_LENGTH = 1024
_BRACES = r"(?<!\\)\{((?:\\.|[^\\{},])*+(?:,(?:\\.|[^\\{},])*+)++|-?\d{1,9}\.\.-?\d{1,9}|[a-zA-Z]\.\.[a-zA-Z])\}"


class Field(str):
    """An argument that remembers how it came about."""

    whole_folder: str | None = None  # it is one of the matches of `folder/*`
    is_in_tree = False  # or one of all that `find` lists in that folder
    unset_variable: str | None = None  # it began with this variable, which has no value


class AbortedError(Exception):
    """The shell would exit here, as it does for `${UNSET:?}`."""


class Expander:
    """For one command. `variables` gives None for a name that is unset, and `substitute` a script's output."""

    def __init__(
        self,
        variables: Callable[[str], Value | None],
        assign: Callable[[str, Value], None],
        substitute: Callable[[syntax.Script], str],
        cwd: str,
        disk: Disk,
        unset_is_error: bool,
    ) -> None:
        self._variables = variables
        self._substitute = substitute
        self._cwd = cwd
        self._disk = disk
        self._unset_is_error = unset_is_error
        self._assign = assign

    def text(self, word: Word) -> str:
        """The word as one string, as in an assignment: it is neither split nor matched against files."""
        if not word.parts:
            return word
        pieces = [_joined(self._value(part, is_first=at == 0)) for at, part in enumerate(word.parts)]
        if sum(map(len, pieces)) > MAX_VALUE_LENGTH:
            return UNKNOWN
        return pieces[0] if len(pieces) == 1 else "".join(pieces)

    def fields(self, word: Word) -> list[str]:
        """The arguments that the word becomes."""
        if not word.parts:
            return [word]
        globs: list[list[str]] = [[]]  # the pieces of each field, with what was quoted escaped
        unset, length = None, 0
        for at, part in enumerate(word.parts):
            value = self._value(part, is_first=at == 0)
            if isinstance(value, Field) and len(word.parts) == 1 and (part.is_quoted or " " not in value):
                return [value]
            if isinstance(part, syntax.Variable) and not value and not any(map(any, globs)):
                unset = part.name
            if isinstance(part, syntax.Text):
                globs[-1].append(escape(_joined(value)) if part.is_quoted else _joined(value))
            elif part.is_quoted:
                for number, element in enumerate([value] if isinstance(value, str) else value):
                    globs += [[]] if number else []
                    globs[-1].append(escape(element))
            else:
                for number, piece in enumerate(pattern(r"[ \t\n]+").split(_joined(value))):
                    globs += [[]] if number else []
                    globs[-1] += [pattern(r"[\\{},]").sub(r"\\\g<0>", piece)] if piece else []
            if (length := length + len(_joined(value))) > MAX_VALUE_LENGTH:
                return [UNKNOWN]
        return [
            field
            for pieces in globs
            if pieces
            for glob in _brace_alternatives("".join(pieces))
            for field in self._matched(glob, unset)
        ]

    def _matched(self, glob: str, unset: str | None) -> list[str]:
        is_glob = has_wildcard(glob) and UNKNOWN not in glob and len(glob) <= MAX_PATH_LENGTH
        if not is_glob and not unset:
            return [unescape(glob)]
        mark = MAYBE if MAYBE in glob else ""
        found = self._disk.glob(glob.replace(MAYBE, ""), self._cwd) if is_glob else []
        fields = [Field(mark + path) for path in found] or [Field(unescape(glob))]
        folder, slash, last = glob.rstrip("/").rpartition("/")
        is_whole = last in ("*", "**") and not has_wildcard(folder)
        whole_folder = self._disk.resolve(unescape(folder) + slash, self._cwd) if is_whole else None
        for field in fields:
            field.whole_folder, field.unset_variable = whole_folder, unset
        return list(fields)

    def _value(self, part: syntax.Part, *, is_first: bool) -> Value:
        if isinstance(part, syntax.Text):
            return self._with_home(part.text) if is_first and not part.is_quoted else part.text
        if isinstance(part, syntax.Variable):
            return self._variable(part)
        if isinstance(part, syntax.Substitution):
            output = self._substitute(part.script)
            return UNKNOWN if part.is_file else output.rstrip("\n")
        return UNKNOWN

    def _with_home(self, text: str) -> str:
        """Also after the first `=`, as in `of=~/disk.img`."""
        found = pattern(r"(\w+=)?~([\w.-]*|\+)(?=[/:]|$)").match(text) if "~" in text else None
        if found is None:
            return text
        name = {"": "HOME", "+": "PWD", "-": "OLDPWD"}.get(found[2])
        home = _joined(self._variables(name) or "") if name else ""
        home = home or os.path.expanduser("~" + found[2])
        return (found[1] or "") + home + text[found.end() :]

    def _variable(self, part: syntax.Variable) -> Value:
        value, operator = self._lookup(part.name), part.operator
        if operator[-1:] in ("-", "=", "?", "+"):
            is_missing = not value if operator[0] == ":" else value is None
            if operator[-1] == "+":
                return "" if is_missing else self.text(part.argument)
            if is_missing and operator[-1] == "?":
                raise AbortedError
            if is_missing:
                value = self.text(part.argument)
                if operator[-1] == "=":
                    self._assign(part.name, value)
            return value or ""
        if value is None and self._unset_is_error:
            raise AbortedError
        if value is None or not operator:
            return "" if value is None else value
        return _edited(value, operator, self.text(part.argument)) if isinstance(value, str) else UNKNOWN

    def _lookup(self, spelled: str) -> Value | None:
        name, _, subscript = spelled.removesuffix("]").partition("[")
        if name in ("@", "*") or name.isdecimal():
            name, subscript = "@", name
            if subscript in ("@", "*"):
                value = self._variables(name)
                return value[1:] if isinstance(value, list) else value
        elif not name.isidentifier():
            return UNKNOWN
        value = self._variables(name)
        if not isinstance(value, list) or subscript in ("@", "*"):
            return value
        if subscript and not (subscript.isdecimal() and len(subscript) < 9):
            return UNKNOWN
        return next(iter(value[int(subscript or 0) :]), None)


def _joined(value: Value) -> str:
    return value if isinstance(value, str) else " ".join(value)


def _edited(value: str, operator: str, argument: str) -> str:
    """`${name%suffix}`, `${name#prefix}` and `${name/old/new}`."""
    if UNKNOWN in value + argument or len(value) > _MAX_TRIMMED_LENGTH:
        return UNKNOWN
    if operator[0] == "/":
        old, _, new = argument.partition("/")
        is_literal = old and not has_wildcard(old) and old[0] not in "#%" and len(new) <= _MAX_TRIMMED_LENGTH
        return value.replace(old, new, -1 if operator == "//" else 1) if is_literal else UNKNOWN
    cuts = range(len(value) + 1)
    for cut in cuts if operator in ("#", "%%") else reversed(cuts):
        removed, kept = (value[:cut], value[cut:]) if operator[0] == "#" else (value[cut:], value[:cut])
        if matches(removed, argument):
            return kept
    return value


def _brace_alternatives(glob: str) -> list[str]:
    if "{" not in glob or len(glob) > MAX_PATH_LENGTH:
        return [glob]
    done: list[str] = []
    pending = [glob]
    for _ in range(_MAX_ALTERNATIVES):
        if not pending:
            return list(dict.fromkeys(done))
        word = pending.pop()
        if (found := pattern(_BRACES).search(word)) is None:
            done.append(word)
            continue
        choices = _choices(found[1])
        if (len(pending) + len(done) + len(choices)) * len(glob) > MAX_VALUE_LENGTH:
            break
        pending += [word[: found.start()] + choice + word[found.end() :] for choice in reversed(choices)]
    return [UNKNOWN]


def _choices(inside: str) -> list[str]:
    if "," in inside:
        return pattern(r"(?<!\\),").split(inside)
    first, _, last = inside.partition("..")
    low, high = sorted(map(ord if first.isalpha() else int, (first, last)))
    if high - low > _MAX_ALTERNATIVES:
        return [UNKNOWN]
    width = max(len(first), len(last)) if any(len(end) > 1 and end[0] == "0" for end in (first, last)) else 0
    return [chr(number) if first.isalpha() else str(number).zfill(width) for number in range(low, high + 1)]
