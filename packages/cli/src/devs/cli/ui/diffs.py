"""Patches as rows to draw, with syntax colours and the changed words marked."""

import re
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher, unified_diff
from itertools import accumulate, groupby
from typing import Any, NamedTuple

from devs.cli.ui.markup import Piece, Tree, coloured, lexer_for, spans

Mask = Callable[[list[str]], list[str]]

MAX_FIRST_ROWS = 500
_MAX_COMPARED_WORDS = 1500
_MIN_LIKENESS = 0.4
_HEADER = re.compile(r"@@ -(\d+)\S* \+(\d+)")
_WORD = re.compile(r"\w+|[^\w\n]|\n")


class Row(NamedTuple):
    sign: str  # +, - or a space; @ for a line about the patch
    old: int | None
    new: int | None
    text: list[Tree]


def hunk_lines(patch: str) -> list[str]:
    """Of one file's patch, without its headings."""
    # A file that became a link has two patches.
    sections = (re.search(r"(?ms)^@@ .*", section) for section in re.split(r"(?m)^diff --git ", patch))
    return [line for found in sections if found for line in found[0].removesuffix("\n").split("\n")]


def replacement(old: str, new: str) -> list[str]:
    """Patch lines for an edit tool's two texts. Where they are in the file is not known."""
    before, after = (text.removesuffix("\n").split("\n") if text else [] for text in (old, new))
    return list(unified_diff(before, after, n=len(before) + len(after), lineterm=""))[3:]


def runs(lines: list[str]) -> dict[int, list[str]]:
    """Each unbroken run of changed lines, by the index of its first."""
    signed = ((index, line) for index, line in enumerate(lines) if not line.startswith("\\"))
    groups = (list(group) for is_changed, group in groupby(signed, lambda one: one[1][:1] in ("+", "-")) if is_changed)
    return {group[0][0]: [line for _, line in group] for group in groups}


def table(path: str, lines: list[str], mask: Mask, *, is_whole: bool) -> dict[str, Any]:
    """The first rows, or all of them, and how many there are."""
    signs = [line[:1] or " " if line[:1] in "+- " else "@" for line in lines]
    texts = mask(
        [(line if sign == "@" else line[1:]).removesuffix("\r") for sign, line in zip(signs, lines, strict=True)]
    )
    shown = list(zip(signs, texts, strict=True))[: None if is_whole else MAX_FIRST_ROWS]
    rows: list[Row] = []
    header = None
    for is_about, group in groupby(shown, lambda line: line[0] == "@"):
        section = list(group)
        if is_about:
            rows += [Row("@", None, None, [text]) for _, text in section]
            if found := _HEADER.match(section[-1][1]):
                header = {"-": int(found[1]), "+": int(found[2])}
        else:
            rows += _rows(path, section, header)
    return {"rows": rows, "row_count": len(lines)}


def _rows(path: str, lines: list[tuple[str, str]], numbers: dict[str, int] | None) -> Iterator[Row]:
    """`numbers` are those of the next old and new line, and are moved on."""
    sides = {
        side: iter(coloured([text for sign, text in lines if sign in (side, " ")], lexer_for(path))) for side in "-+"
    }
    changed: dict[int, list[tuple[int, int]]] = {}
    for start, run in runs([sign + text for sign, text in lines]).items():
        changed |= dict(enumerate(_changed_words(run), start))
    for index, (sign, _) in enumerate(lines):
        own = "-+" if sign == " " else sign
        pieces = [next(sides[side]) for side in own][-1]
        old, new = (numbers[side] if numbers and side in own else None for side in "-+")
        yield Row(sign, old, new, _marked(pieces, changed.get(index, [])))
        if numbers:
            numbers.update({side: numbers[side] + 1 for side in own})


def _changed_words(run: list[str]) -> list[list[tuple[int, int]]]:
    """For each line of a run, the ranges that the other side lacks. None if the sides have little in common."""
    texts = {side: [line[1:] for line in run if line[0] == side] for side in "-+"}
    old, new = (_WORD.findall("\n".join(texts[side])) for side in "-+")
    if not (old and new) or len(old) + len(new) > _MAX_COMPARED_WORDS:
        return []
    blocks = [
        block
        for block in SequenceMatcher(str.isspace, old, new, autojunk=False).get_matching_blocks()
        if "".join(old[block.a : block.a + block.size]).strip()
    ]
    shared = sum(len("".join(old[block.a : block.a + block.size]).strip()) for block in blocks)
    if shared < _MIN_LIKENESS * min(len("".join(words).strip()) for words in (old, new)):
        return []
    kept_old = {block.a + offset for block in blocks for offset in range(block.size)}
    kept_new = {block.b + offset for block in blocks for offset in range(block.size)}
    found = {"-": _ranges(old, kept_old), "+": _ranges(new, kept_new)}
    return [next(found[line[0]]) for line in run]


def _ranges(words: list[str], kept: set[int]) -> Iterator[list[tuple[int, int]]]:
    """Line by line. A line that is new from end to end has none, since its colour says so."""
    ranges: list[tuple[int, int]] = []
    at, has_kept = 0, False
    for index, word in enumerate([*words, "\n"]):
        if word == "\n":
            yield ranges if has_kept else []
            ranges, at, has_kept = [], 0, False
            continue
        if index in kept:
            has_kept |= not word.isspace()
        else:
            ranges.append((ranges.pop()[0] if ranges and ranges[-1][1] == at else at, at + len(word)))
        at += len(word)


def _marked(pieces: list[Piece], ranges: list[tuple[int, int]]) -> list[Tree]:
    starts = [0, *accumulate(len(text) for _, text in pieces)]

    def between(low: int, high: int) -> list[Tree]:
        placed = zip(starts, pieces, strict=False)
        return spans([(name, text[max(0, low - at) : max(0, high - at)]) for at, (name, text) in placed])

    trees: list[Tree] = []
    done = 0
    for low, high in ranges:
        trees += [*between(done, low), ["mark", *between(low, high)]]
        done = high
    return trees + between(done, starts[-1])
