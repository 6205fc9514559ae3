"""Small pieces of terminal text."""

import os
import sys
from collections.abc import Iterator, Sequence
from datetime import datetime

from click import style, unstyle

from devs.core import format_size

size = format_size

# Control characters, the marks that reorder text, and lone surrogates.
_ESCAPES = {code: f"\\x{code:02x}" for code in (*range(0x20), 0x7F)}
_ESCAPES |= {c: f"\\u{c:04x}" for c in (*range(0x80, 0xA0), *range(0x2028, 0x202F), *range(0x2066, 0x206A))}
_ESCAPES |= {0xDC00 + byte: f"\\x{byte:02x}" for byte in range(0x80, 0x100)}
_ESCAPES_BUT_TAB = {code: text for code, text in _ESCAPES.items() if code != 9}


def safe(text: object) -> str:
    """Recorded text on one line, with nothing in it that a terminal would obey."""
    return str(text).translate(_ESCAPES)


def safe_lines(text: str) -> list[str]:
    return [line.removesuffix("\r").translate(_ESCAPES_BUT_TAB) for line in text.removesuffix("\n").split("\n")]


def dim(text: str) -> str:
    return style(text, dim=True)


def bold(text: str) -> str:
    return style(text, bold=True)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def local(at: str) -> datetime:
    return datetime.fromisoformat(at).astimezone()


def when(at: str) -> str:
    return local(at).strftime("%Y-%m-%d %H:%M")


def ago(at: str) -> str:
    seconds = (datetime.now().astimezone() - local(at)).total_seconds()
    for length, unit in ((86400, "day"), (3600, "hour"), (60, "minute")):
        if seconds >= length:
            return f"{plural(int(seconds // length), unit)} ago"
    return "just now"


def width() -> int:
    """Of the terminal; output to a pipe is hardly cut."""
    return (os.get_terminal_size().columns or 100) if sys.stdout.isatty() else 400


def cut(text: str, length: int) -> str:
    return text if len(text) <= length else text[: max(length, 10) - 1] + "…"


def table(rows: Sequence[Sequence[object]], header: Sequence[str] = ()) -> Iterator[str]:
    """Aligned columns. Cells may be styled, and must already be safe."""
    cells = [[bold(title) for title in header]] if header else []
    cells += [[str(cell) for cell in row] for row in rows]
    widths = [min(60, max(len(unstyle(cell)) for cell in column)) for column in zip(*cells, strict=True)]
    for row in cells:
        yield "  ".join(cell + " " * (w - len(unstyle(cell))) for cell, w in zip(row, widths, strict=True)).rstrip()
