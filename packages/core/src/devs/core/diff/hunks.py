"""The separate changes between two versions of a file, and taking back some of them."""

from collections.abc import Iterable
from typing import NamedTuple

from devs.core.diff.lines import opcodes

_CONTEXT = 3


class Span(NamedTuple):
    """One unbroken run of changed lines, as slices of the old lines and the new."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int

    @property
    def lines(self) -> tuple[int, int]:
        """Its first and last line in the new version, from 1. A deletion goes by the line that follows it."""
        return self.new_start + 1, max(self.new_start + 1, self.new_end)


def spans(old: list[bytes], new: list[bytes]) -> list[Span]:
    return [Span(*change[1:]) for change in opcodes(old, new) if change[0] != "equal"]


def touching(among: list[Span], first: int, last: int) -> list[Span]:
    """Those that touch these lines; failing that, a deletion right after them."""
    found = [span for span in among if span.lines[0] <= last and first <= span.lines[1]]
    return found or [span for span in among if span.new_start == span.new_end == last]


def reverted(old: list[bytes], new: list[bytes], chosen: Iterable[Span]) -> bytes:
    """The new version with the chosen changes taken back."""
    lines = list(new)
    for span in sorted(chosen, reverse=True):
        lines[span.new_start : span.new_end] = old[span.old_start : span.old_end]
    return b"".join(lines)


def span_patch(old: list[bytes], new: list[bytes], span: Span) -> bytes:
    """One change as a hunk of a unified diff. Its context and numbers are those of the new version."""
    start = max(0, span.new_start - _CONTEXT)
    above, below = new[start : span.new_start], new[span.new_end : span.new_end + _CONTEXT]
    removed, added = old[span.old_start : span.old_end], new[span.new_start : span.new_end]
    before, after = (len(above) + len(side) + len(below) for side in (removed, added))
    parts = [b"@@ -%d,%d +%d,%d @@\n" % (start + bool(before), before, start + bool(after), after)]
    for marker, lines in ((b" ", above), (b"-", removed), (b"+", added), (b" ", below)):
        parts += [
            marker + (line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n") for line in lines
        ]
    return b"".join(parts)
