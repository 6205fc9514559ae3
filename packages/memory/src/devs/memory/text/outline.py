"""Where a file may be cut and what it defines, for the languages that are read without a parser."""

import re
from typing import NamedTuple

ALWAYS = -1


class Definition(NamedTuple):
    """A name, and the rows (from 0) that belong to it."""

    name: str
    row: int
    last_row: int


class Outline(NamedTuple):
    """`cuts` maps each row that may start a chunk to the cost of cutting there, or to `ALWAYS`."""

    cuts: dict[int, int]
    definitions: list[Definition]


_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.*)")
_MARKUP = re.compile(r"<[^<>]*>|(?<=\])\([^()]*\)|[\[\]`*]")
_UNDERLINE = re.compile(r" {0,3}(={3,}|-{3,})\s*$")
_FENCE = re.compile(r"\s*(`{3,}|~{3,})")
_DEFINITION = re.compile(
    r"\s*+(?:(?:[a-z]+ ){0,4}?"
    r"(?:class|def|defmacro|defmodule|defp|enum|fn|fun|func|function|interface|module|object|protocol|record|struct"
    r"|sub|trait|type|CREATE (?:TABLE|VIEW|FUNCTION)(?: IF NOT EXISTS)?) (?:\w+[.:]+)*(\w+)"
    r"|(?:public|private|protected|internal) [\w<>\[\],.? ]{1,120}? (\w+)(?:<[\w, ]+>)?\("
    r"|(\w+) ?\(\) *\{)"
)
_COMMENT_OR_ANNOTATION = ("#", "//", "/*", "*", "--", "@", "[")


def outline_markdown(lines: list[str]) -> Outline:
    cuts: dict[int, int] = {}
    headings: list[tuple[int, int, str]] = []
    fence = ""
    last_text_row = -1
    for row, line in enumerate(lines):
        mark = _FENCE.match(line)
        if fence:
            fence = "" if mark and mark[1].startswith(fence) else fence
        elif heading := _HEADING.match(line):
            # A heading straight after another stays with it.
            if not headings or headings[-1][0] != last_text_row:
                cuts[row] = ALWAYS
            headings.append((row, len(heading[1]), heading[2].rstrip("# \t")))
        elif _UNDERLINE.match(line) and last_text_row == row - 1 >= 0 and (row == 1 or not lines[row - 2].strip()):
            cuts[row - 1] = ALWAYS
            headings.append((row - 1, 1 if "=" in line else 2, lines[row - 1].strip()))
        else:
            fence = mark[1] if mark else ""
            if last_text_row < row - 1 and line.strip():
                cuts[row] = 0
        if line.strip():
            last_text_row = row

    definitions = []
    next_row_by_level = [len(lines)] * 7
    for row, level, title in reversed(headings):
        definitions.append(
            Definition(_MARKUP.sub("", title[:500]).strip()[:120], row, min(next_row_by_level[: level + 1]) - 1)
        )
        next_row_by_level[level] = row
    return Outline(cuts, definitions[::-1])


def outline_plain(lines: list[str], *, is_code: bool) -> Outline:
    """Cut at paragraphs, the less indented the better, and take lines that look like definitions for such."""
    cuts: dict[int, int] = {}
    definitions = []
    for row, line in enumerate(lines):
        if is_code and (found := _DEFINITION.match(line, 0, 300)):
            definitions.append(Definition(found[1] or found[2] or found[3], row, row))
            first = row
            while first and lines[first - 1].lstrip().startswith(_COMMENT_OR_ANNOTATION):
                first -= 1
            cuts[first] = _indentation(line)
        elif line and not lines[row - 1]:
            cuts[row] = _indentation(line) + 1
    return Outline(cuts, definitions)


def _indentation(line: str) -> int:
    return len(line) - len(line.lstrip())
