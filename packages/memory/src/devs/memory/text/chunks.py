"""Cut a text into chunks of whole lines, at the cheapest places that its outline offers."""

import bisect
import itertools
from collections.abc import Iterator
from typing import NamedTuple

from devs.memory.text.languages import PROSE
from devs.memory.text.outline import ALWAYS, Definition, Outline, outline_markdown, outline_plain

TARGET_CHARS = 750
_MIN_CHARS = 80
_SHORT_CHARS = 350
_MAX_CHARS = 1100
_COST_OF_BEING_SHORT = 1


class Chunk(NamedTuple):
    start_line: int
    end_line: int
    text: str
    names: tuple[str, ...]  # what it defines
    within: tuple[str, ...]  # the definitions or headings that it lies inside, outermost first


def chunk_text(text: str, language: str) -> list[Chunk]:
    lines = text.split("\n")
    outline = _outline(text, lines, language)
    definitions = sorted(outline.definitions, key=lambda definition: definition.row)
    rows = [definition.row for definition in definitions]
    chunks = []
    enclosing: list[Definition] = []
    for start, stop in _spans(lines, outline.cuts):
        defined = definitions[bisect.bisect_left(rows, start) : bisect.bisect_left(rows, stop)]
        while start < stop and not lines[start].strip():
            start += 1
        while start < stop and not lines[stop - 1].strip():
            stop -= 1
        enclosing = [definition for definition in enclosing if definition.last_row >= start]
        names = tuple(dict.fromkeys(definition.name for definition in defined))
        within = tuple(definition.name for definition in enclosing)
        for piece in _pieces("\n".join(lines[start:stop])):
            chunks.append(Chunk(start + 1, stop, piece, names, within))
        enclosing += defined
    return chunks


def _outline(text: str, lines: list[str], language: str) -> Outline:
    if language == "markdown":
        return outline_markdown(lines)
    if language in PROSE or language in ("data", "settings"):
        return outline_plain(lines, is_code=False)
    from devs.memory.text import syntax

    if language in syntax.GRAMMARS:
        return syntax.outline_syntax(text, language, _MAX_CHARS)
    return outline_plain(lines, is_code=True)


def _spans(lines: list[str], cuts: dict[int, int]) -> Iterator[tuple[int, int]]:
    offsets = [0, *itertools.accumulate([len(line) + 1 for line in lines])]
    rows = sorted(cuts)
    start = 0
    while start < len(lines):
        base = offsets[start]
        furthest = bisect.bisect_right(offsets, base + _MAX_CHARS) - 1
        within_reach = rows[bisect.bisect_right(rows, start) : bisect.bisect_right(rows, furthest)]
        choices = [
            (cuts[row] + (_COST_OF_BEING_SHORT if size < _SHORT_CHARS else 0), abs(size - TARGET_CHARS), row)
            for row in within_reach
            if (size := offsets[row] - base) >= _MIN_CHARS
        ]
        if forced := [row for row in within_reach if cuts[row] == ALWAYS]:
            stop = forced[0]
        elif furthest == len(lines):
            stop = furthest
        elif choices:
            stop = min(choices)[2]
        else:
            stop = max(start + 1, bisect.bisect_right(offsets, base + TARGET_CHARS) - 1)
        yield start, stop
        start = stop


def _pieces(text: str) -> Iterator[str]:
    """Only a single long line comes in more than one piece."""
    start = 0
    while len(text) - start > _MAX_CHARS:
        space = text.rfind(" ", start + _SHORT_CHARS, start + TARGET_CHARS)
        stop = space + 1 if space > 0 else start + TARGET_CHARS
        yield text[start:stop]
        start = stop
    if start < len(text):
        yield text[start:]
