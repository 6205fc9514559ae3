"""Line-by-line differences between two versions of a file."""

import io
import re
from collections import Counter
from collections.abc import Sequence
from itertools import compress, repeat
from typing import Literal

from devs.core.diff.alignment import shared_runs

Opcode = tuple[Literal["equal", "replace", "delete", "insert"], int, int, int, int]

_SNIFFED_BYTES = 8000
_NEIGHBOURHOOD = 100  # lines on each side that decide whether a common line is a chance match
_COMMON = 2  # a kind of line, beside 0 for one that the other side lacks and 1 for a distinctive one
_INDISTINCT = re.compile(rb"[\0\2]{3,}")


def is_binary(data: bytes) -> bool:
    """Git's test: a NUL near the start."""
    return data.find(b"\0", 0, _SNIFFED_BYTES) >= 0


def split_lines(data: bytes) -> list[bytes]:
    """The lines with their ends. Only a line feed ends one."""
    return io.BytesIO(data).readlines()


def count_lines(old: bytes, new: bytes) -> tuple[int, int] | None:
    """How many lines were added and removed; None when either version is binary."""
    if is_binary(old) or is_binary(new):
        return None
    if not old or not new:
        return _line_count(new), _line_count(old)
    removed, added = _changed_lines(split_lines(old), split_lines(new))
    return added.count(1), removed.count(1)


def opcodes(a_lines: Sequence[bytes], b_lines: Sequence[bytes]) -> list[Opcode]:
    """How to turn `a_lines` into `b_lines`, in the shape of `difflib.SequenceMatcher.get_opcodes`."""
    removed, added = _changed_lines(a_lines, b_lines)
    _slide(a_lines, removed, added)
    _slide(b_lines, added, removed)
    result: list[Opcode] = []
    i = j = 0
    while i < len(a_lines) or j < len(b_lines):
        a_end, b_end = removed.index(0, i), added.index(0, j)
        if a_end > i or b_end > j:
            result.append(("insert" if a_end == i else "delete" if b_end == j else "replace", i, a_end, j, b_end))
        else:
            while a_end < len(a_lines) and not removed[a_end] and not added[b_end]:
                a_end += 1
                b_end += 1
            result.append(("equal", i, a_end, j, b_end))
        i, j = a_end, b_end
    return result


def common_ends(a: Sequence[bytes], b: Sequence[bytes]) -> tuple[int, int]:
    """How many lines are the same at the start, and how many of the rest at the end."""
    shorter = min(len(a), len(b))
    head = tail = 0
    while head < shorter and a[head] == b[head]:
        head += 1
    while head + tail < shorter and a[-1 - tail] == b[-1 - tail]:
        tail += 1
    return head, tail


def _line_count(data: bytes) -> int:
    return data.count(b"\n") + (data[-1:] not in (b"", b"\n"))


def _changed_lines(a: Sequence[bytes], b: Sequence[bytes]) -> tuple[bytearray, bytearray]:
    """For each side, 1 for a changed line and 0 for a kept one, then one more 0 so that every group has an end."""
    head, tail = common_ends(a, b)
    removed, added = (bytearray(head) + b"\1" * (len(side) - head - tail) + bytes(tail + 1) for side in (a, b))
    if head + tail == min(len(a), len(b)):
        return removed, added
    in_a = _worth_matching(a, head, len(a) - tail, Counter(b))
    in_b = _worth_matching(b, head, len(b) - tail, Counter(a))
    numbers = dict(zip(a, range(len(a)), strict=True))
    a_numbers, b_numbers = ([*map(numbers.__getitem__, map(s.__getitem__, kept))] for s, kept in ((a, in_a), (b, in_b)))
    for a_start, b_start, length in shared_runs(a_numbers, b_numbers):
        _unmark(removed, in_a[a_start : a_start + length])
        _unmark(added, in_b[b_start : b_start + length])
    return removed, added


def _unmark(changed: bytearray, positions: list[int]) -> None:
    if positions and positions[-1] - positions[0] == len(positions) - 1:
        changed[positions[0] : positions[-1] + 1] = bytes(len(positions))
    else:
        for position in positions:
            changed[position] = 0


def _worth_matching(lines: Sequence[bytes], start: int, end: int, other_side: Counter[bytes]) -> list[int]:
    """Leave out lines that the other side lacks, and, as git does, blanks and braces that are lost among those."""
    common = min(1 << (len(lines).bit_length() + 1) // 2, 1024)
    counts = map(other_side.get, lines[start:end], repeat(0))
    kinds = bytes([_COMMON if count >= common else count > 0 for count in counts])
    kept = bytearray(kinds)
    for stretch in _INDISTINCT.finditer(kinds):
        first, last = stretch.span()
        for here in filter(kinds.__getitem__, range(first, last)):
            low, high = max(first, here - _NEIGHBOURHOOD), min(last, here + _NEIGHBOURHOOD + 1)
            above, below = kinds.count(0, low, here), kinds.count(0, here, high)
            if above and below and above + below > 3 * (high - low - above - below + 1):
                kept[here] = 0
    return list(compress(range(start, end), kept))


def _slide(lines: Sequence[bytes], changed: bytearray, other_changed: bytearray) -> None:
    """Settle each group of changes that could sit in several places: opposite a change on the other side, else last."""
    # A place is named by the number of kept lines before it, which is the same on both sides.
    opposite = {place for place, group in enumerate(bytes(other_changed).split(b"\0")) if group}
    place = end = 0
    while (start := changed.find(1, end)) >= 0:
        place += start - end
        end = changed.index(0, start)
        size = 0
        while size != end - start:  # a group that touches another swallows it, and may then slide further
            size = end - start
            while start > 0 and lines[start - 1] == lines[end - 1]:
                changed[start - 1], changed[end - 1] = 1, 0
                start, end, place = changed.rfind(0, 0, start - 1) + 1, end - 1, place - 1
            best_place = place if place in opposite else None
            while end < len(lines) and lines[start] == lines[end]:
                changed[start], changed[end] = 0, 1
                start, end, place = start + 1, changed.index(0, end), place + 1
                if place in opposite:
                    best_place = place
        while best_place is not None and place > best_place:
            start, end, place = start - 1, end - 1, place - 1
            changed[start], changed[end] = 1, 0
