"""Markdown and code as trees of elements, so that the page never parses HTML.

A tree is text, or a list of a tag with its classes, optional attributes and children. Only text comes from the record.
It must be masked before it comes here, since a secret that is cut into pieces is no longer recognised.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token as MarkdownToken
from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_by_name, find_lexer_class_for_filename
from pygments.token import Token
from pygments.util import ClassNotFound

Tree = str | list[Any]
Piece = tuple[str, str]  # a colour's class, or nothing, and text

# Some lexers take quadratic time, and minified code gains nothing from colours.
_MAX_COLOURED_TEXT = 300_000
_MAX_COLOURED_LINE = 2000
_CLASSES = (
    (Token.Comment, "comment"),
    (Token.String, "string"),
    (Token.Number, "constant"),
    (Token.Keyword.Constant, "constant"),
    (Token.Keyword, "keyword"),
    (Token.Operator.Word, "keyword"),
    (Token.Name.Function, "function"),
    (Token.Name.Class, "function"),
    (Token.Name.Decorator, "function"),
    (Token.Name.Tag, "function"),
    (Token.Generic.Heading, "function"),
    (Token.Generic.Subheading, "function"),
    (Token.Name.Builtin, "constant"),
    (Token.Name.Attribute, "constant"),
)
_TERMINAL_CODES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|\([0-B])")
_COLOUR_CODES = re.compile(r"\x1b\[[0-9;:]*m")
_PARSER = MarkdownIt("js-default", {"html": False})


def without_colours(text: str) -> str:
    return _COLOUR_CODES.sub("", text)


def as_printed(output: Any) -> Any:
    """A call's output without the codes that were meant for a terminal."""
    if isinstance(output, dict):
        return {name: as_printed(inner) for name, inner in output.items()}
    if isinstance(output, list):
        return [as_printed(inner) for inner in output]
    return re.sub(r"\r+\n?", "\n", _TERMINAL_CODES.sub("", output)) if isinstance(output, str) else output


@lru_cache(maxsize=2048)
def markdown(text: str) -> Tree:
    return [".prose", *_elements(_PARSER.parse(text))]


def _elements(tokens: Sequence[MarkdownToken]) -> list[Tree]:
    stack: list[list[Any]] = [[]]
    for token in (token for token in tokens if not token.hidden):
        if token.nesting > 0:
            stack[-1].append(opened := _opening(token))
            stack.append(opened)
        elif token.nesting < 0:
            stack.pop()
        else:
            stack[-1] += _leaves(token)
    return stack[0]


def _opening(token: MarkdownToken) -> list[Any]:
    if token.tag != "a":
        return [token.tag, {"start": token.attrs.get("start")}]
    address = str(token.attrs["href"])
    if address.lower().startswith(("http://", "https://")):
        return ["a", {"href": address, "title": address, "target": "_blank", "rel": "noreferrer"}]
    return ["span.reference", {"title": address}]


def _leaves(token: MarkdownToken) -> list[Tree]:
    match token.type:
        case "inline":
            return _elements(token.children or ())
        case "code_inline":
            return [["code", token.content]]
        case "fence" | "code_block":
            lexer = _lexer_named(token.info.strip().partition(" ")[0])
            lines = coloured(token.content.removesuffix("\n").split("\n"), lexer)
            return [["pre", *(part for line in lines for part in (*spans(line), "\n"))]]
        case "image":
            return [["span.reference", f"[image: {token.content}] {token.attrs['src']}"]]
        case "softbreak" | "hardbreak" | "hr":
            return [[token.tag]]
    return [token.content]


@lru_cache(maxsize=64)
def _lexer_named(name: str) -> Lexer | None:
    try:
        return find_lexer_class_by_name(name)()
    except ClassNotFound:
        return None


@lru_cache(maxsize=1024)
def lexer_for(path: str) -> Lexer | None:
    found = find_lexer_class_for_filename(path)
    return found() if found else None


def coloured(lines: list[str], lexer: Lexer | None) -> list[list[Piece]]:
    text = "\n".join(lines) + "\n"
    if lexer and len(text) <= _MAX_COLOURED_TEXT and max(map(len, lines), default=0) <= _MAX_COLOURED_LINE:
        found = _lexed(text, lexer)
        if ["".join(text for _, text in line) for line in found] == lines:  # a few lexers drop or add text
            return found
    return [[("", line)] for line in lines]


@lru_cache(maxsize=512)
def _lexed(text: str, lexer: Lexer) -> list[list[Piece]]:
    lines: list[list[Piece]] = [[]]
    for _, kind, value in lexer.get_tokens_unprocessed(text):
        name = next((name for parent, name in _CLASSES if kind[: len(parent)] == parent), "")
        for number, part in enumerate(value.split("\n")):
            if number:
                lines.append([])
            if lines[-1] and lines[-1][-1][0] == name:
                lines[-1][-1] = (name, lines[-1][-1][1] + part)
            elif part:
                lines[-1].append((name, part))
    return lines[:-1]


def spans(pieces: list[Piece]) -> list[Tree]:
    return [[f"span.{name}", text] if name else text for name, text in pieces if text]
