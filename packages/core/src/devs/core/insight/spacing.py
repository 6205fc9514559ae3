"""The lines that differ between two versions only in their spacing, as a formatter leaves them."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from devs.core.diff.lines import opcodes
from devs.core.insight.matching import shared_lines

# Spacing inside quotes, and between two words, is not a formatter's to change.
_TOKEN = re.compile(rb"""(?<!\w)(?:"[^"\n]*"|'[^'\n]*')|[\w\x80-\xff]+|\S""")
_SPACING = b" \t\r\n\f\v"
_CLOSERS = (b")", b"]", b"}")
_MAX_REWRAPPED_LINES = 2000


def may_be_respaced(replaced: list[bytes], lines: Iterable[bytes]) -> bool:
    """A quick test, which most real edits fail."""
    text = b"".join(replaced).translate(None, _SPACING + b",")
    first = islice(lines, _MAX_REWRAPPED_LINES if text else 0)
    return any(line.strip() and line.translate(None, _SPACING + b",") in text for line in first)


def respaced_lines(old: list[bytes], new: list[bytes]) -> Iterator[tuple[int, int]]:
    """Each such line's place in `old` and in `new`. The parts of a line that was wrapped all come from that line."""
    squeezed = ([line.translate(None, _SPACING) for line in side] for side in (old, new))
    i = j = 0
    for old_start, new_start, length in [*shared_lines(*squeezed), (len(old), len(new), 0)]:
        if 0 < old_start - i <= _MAX_REWRAPPED_LINES and 0 < new_start - j <= _MAX_REWRAPPED_LINES:
            yield from ((i + was, j + now) for was, now in _rewrapped(old[i:old_start], new[j:new_start]))
        i, j = old_start + length, new_start + length
        for was, now in zip(range(old_start, i), range(new_start, j), strict=True):
            if old[was] == new[now] or _TOKEN.findall(old[was]) == _TOKEN.findall(new[now]):
                yield was, now


def _rewrapped(old: list[bytes], new: list[bytes]) -> Iterator[tuple[int, int]]:
    """Groups of whole lines that hold the same tokens, broken in other places."""
    (old_tokens, was), (new_tokens, now) = _tokens(old), _tokens(new)
    for tag, start, end, new_start, _ in opcodes(old_tokens, new_tokens):
        if tag == "equal":
            shift = new_start - start
            edges = [at for at in range(start, end + 1) if _is_edge(was, at) and _is_edge(now, at + shift)]
            for at in range(edges[0], edges[-1]) if edges else ():
                if _is_edge(now, at + shift):
                    yield was[at], now[at + shift]


def _tokens(lines: list[bytes]) -> tuple[list[bytes], list[int]]:
    """The tokens, and the line of each. A comma before a closing bracket comes and goes with the wrapping."""
    tokens: list[bytes] = []
    places: list[int] = []
    for place, line in enumerate(lines):
        for token in _TOKEN.findall(line):
            if token in _CLOSERS and tokens[-1:] == [b","]:
                del tokens[-1], places[-1]
            tokens.append(token)
            places.append(place)
    return tokens, places


def _is_edge(places: list[int], at: int) -> bool:
    return at in (0, len(places)) or places[at - 1] != places[at]
