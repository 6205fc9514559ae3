"""Edits to JSON, with or without comments and trailing commas, that leave every other byte as it was.

`remove` is the exact inverse of `append`, except for the blanks inside a container that was empty.
"""

import json
import re
from typing import Any, NamedTuple

KeyPath = tuple[str | int, ...]

_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*.*?\*/)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|[\[{{]\s*,|(,)(?=\s*[\]}}])")
_NOT_BLANK = re.compile(r"\S|\Z")
_LINE_BREAK = re.compile(r"\r\n|\r|\n")
_DECODER = json.JSONDecoder()


class _Child(NamedTuple):
    key: str | int
    start: int  # of the key, in an object
    value_start: int
    end: int
    comma: int | None


def line_break(text: str) -> str:
    found = _LINE_BREAK.search(text)
    return found[0] if found else "\n"


def lookup(value: Any, path: KeyPath) -> Any:
    """What is at `path`, or None."""
    for key in path:
        if isinstance(value, dict):
            value = value.get(key)
        elif isinstance(value, list) and isinstance(key, int) and key < len(value):
            value = value[key]
        else:
            return None
    return value


class JsonText:
    """A JSON document. Raises ValueError if `text` is none."""

    def __init__(self, text: str) -> None:
        self._load(text)

    def _load(self, text: str) -> None:
        # Blanking keeps offsets, so the standard decoder can find positions in the original.
        self._uncommented = _COMMENT.sub(_blank_out, text)
        self._strict = _TRAILING_COMMA.sub(_blank_out, self._uncommented)
        self.value: Any = json.loads(self._strict, parse_constant=_refuse_constant)
        self.text = text

    def get(self, path: KeyPath) -> Any:
        return lookup(self.value, path)

    def source(self, path: KeyPath) -> str:
        start, end = self._span(path)
        return self.text[start:end]

    def replace(self, path: KeyPath, source: str) -> None:
        self._splice((*self._span(path), source))

    def append(self, path: KeyPath, value: Any, key: str | None = None) -> None:
        """Add a last item to the array at `path`, or with `key` a last member to the object."""
        start, end = self._span(path)
        children, close = self._children(start), end - 1
        label = "" if key is None else json.dumps(key, ensure_ascii=False) + ": "
        newline, outer, step = line_break(self.text), self._indent_at(start), self._indent_step()
        indent = self._indent_at(children[-1].start) if children else outer + step
        lines = label + json.dumps(value, indent=step, ensure_ascii=False)
        on_its_own_line = newline + indent + lines.replace("\n", newline + indent)

        if not self.text[start + 1 : close].strip():
            self._splice((start + 1, close, on_its_own_line + newline + outer))
            return
        # After any comments, so that each stays beside what it describes.
        position = len(self.text[:close].rstrip())
        if end_of_line := _LINE_BREAK.search(self.text, position, close):
            position, item = end_of_line.start(), on_its_own_line
        else:
            item = (" " if children else "") + label + json.dumps(value, ensure_ascii=False)
        if not children:
            self._splice((position, position, item))
        elif children[-1].comma is not None:
            self._splice((position, position, item + ","))
        else:
            self._splice((children[-1].end, children[-1].end, ","), (position, position, item))

    def remove(self, path: KeyPath) -> None:
        children = self._children(self._span(path[:-1])[0])
        index = _last_index(children, path[-1])
        child = children[index]
        start, end, commas = child.start, child.end, []
        if child.comma == end:
            end += 1
        elif (comma := children[index - 1].comma if child.comma is None and index else child.comma) is not None:
            commas.append((comma, comma + 1, ""))

        before, after = self.text[:start].rstrip(" \t"), self.text[end:].lstrip(" \t")
        if before.endswith(("\r", "\n")):
            if after.startswith(("\r", "\n")):
                start = len(before) - (2 if before.endswith("\r\n") else 1)
        elif index and self.text[start - 1] == " ":
            start -= 1
        elif not index and end > child.end:
            end = len(self.text) - len(after)
        self._splice(*sorted([(start, end, ""), *commas]))

    def _splice(self, *edits: tuple[int, int, str]) -> None:
        text = self.text
        for start, end, replacement in reversed(edits):
            text = text[:start] + replacement + text[end:]
        self._load(text)

    def _skip_blanks(self, position: int) -> int:
        found = _NOT_BLANK.search(self._uncommented, position)
        assert found is not None  # the pattern also matches the end
        return found.start()

    def _span(self, path: KeyPath) -> tuple[int, int]:
        start, end = self._skip_blanks(0), len(self._strict.rstrip())
        for key in path:
            children = self._children(start)
            child = children[_last_index(children, key)]
            start, end = child.value_start, child.end
        return start, end

    def _children(self, container: int) -> list[_Child]:
        children: list[_Child] = []
        position = self._skip_blanks(container + 1)
        while self._strict[position] not in "]}":
            start, key = position, len(children)
            if self._strict[container] == "{":
                key, position = _DECODER.raw_decode(self._strict, position)
                position = self._skip_blanks(self._skip_blanks(position) + 1)
            end = _DECODER.raw_decode(self._strict, position)[1]
            following = self._skip_blanks(end)
            comma = following if self._uncommented[following] == "," else None
            children.append(_Child(key, start, position, end, comma))
            position = following if comma is None else self._skip_blanks(comma + 1)
        return children

    def _indent_at(self, position: int) -> str:
        line = self.text[max(self.text.rfind("\n", 0, position), self.text.rfind("\r", 0, position)) + 1 : position]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _indent_step(self) -> str:
        first = re.search(r'[\r\n]([ \t]+)"', self._uncommented)
        return first[1] if first else "  "


def _last_index(children: list[_Child], key: str | int) -> int:
    # Of repeated keys, every reader takes the last.
    return max(index for index, child in enumerate(children) if child.key == key)


def _blank_out(match: re.Match[str]) -> str:
    return re.sub(r"[^\r\n]", " ", match[0]) if match[1] else match[0]


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not a JSON value")
