"""Finding the lines that two versions of a file share.

Myers's algorithm comes first, breaking ties as git does, so that merges of repetitive files come out as git's do.
It is quadratic in the size of the change, so it has a budget; what it leaves is done by bit-parallel LCS in pieces.
"""

from bisect import bisect_left
from collections import Counter
from typing import NamedTuple

_MYERS_BUDGET = 150_000  # steps, for one whole comparison
_MAX_LCS_CELLS = 1 << 27  # one bit of memory each
_WINDOW = 4096
_ANCHOR_WIDTHS = (1, 8, 32)


class _Box(NamedTuple):
    a_start: int
    a_end: int
    b_start: int
    b_end: int


def shared_runs(a: list[int], b: list[int]) -> list[tuple[int, int, int]]:
    """A common subsequence, as (start in a, start in b, length) in no particular order."""
    return _Aligner(a, b).align()


class _Aligner:
    def __init__(self, a: list[int], b: list[int]) -> None:
        self._a = a
        self._b = b
        self._budget = _MYERS_BUDGET
        self._runs: list[tuple[int, int, int]] = []

    def align(self) -> list[tuple[int, int, int]]:
        pending = [_Box(0, len(self._a), 0, len(self._b))]
        while pending:
            box = self._trim(pending.pop())
            if box is None:
                continue
            middle = self._middle(box)
            if middle is None:
                self._align_large(box)
            else:
                pending.append(_Box(box.a_start, middle[0], box.b_start, middle[1]))
                pending.append(_Box(middle[0], box.a_end, middle[1], box.b_end))
        return self._runs

    def _trim(self, box: _Box) -> _Box | None:
        """Take the equal lines off both ends; None when nothing is left to compare."""
        a, b = self._a, self._b
        a_start, a_end, b_start, b_end = box
        while a_start < a_end and b_start < b_end and a[a_start] == b[b_start]:
            a_start += 1
            b_start += 1
        while a_start < a_end and b_start < b_end and a[a_end - 1] == b[b_end - 1]:
            a_end -= 1
            b_end -= 1
        if a_start > box.a_start:
            self._runs.append((box.a_start, box.b_start, a_start - box.a_start))
        if a_end < box.a_end:
            self._runs.append((a_end, b_end, box.a_end - a_end))
        return _Box(a_start, a_end, b_start, b_end) if a_start < a_end and b_start < b_end else None

    def _middle(self, box: _Box) -> tuple[int, int] | None:
        """A point halfway along a shortest edit script, or None once the budget is spent."""
        a, b = self._a, self._b
        a_start, a_end, b_start, b_end = box
        diagonals = range(a_start - b_end, a_end - b_start + 1)
        first, last = a_start - b_start, a_end - b_end
        odd = (first - last) % 2
        # For each diagonal (x - y), the furthest x reached from the start, and from the end.
        forward, backward = {first: a_start}, {last: a_end}
        edits = 0
        while self._budget > 0:
            edits += 1
            self._budget -= 2 * edits
            for diagonal in range(first + edits, first - edits - 1, -2):
                if diagonal not in diagonals:
                    continue
                x = origin = max(forward.get(diagonal - 1, -2) + 1, forward.get(diagonal + 1, -1))
                while x < a_end and x - diagonal < b_end and a[x] == b[x - diagonal]:
                    x += 1
                self._budget -= (x - origin) >> 4
                forward[diagonal] = x
                if odd and diagonal in backward and backward[diagonal] <= x:
                    return x, x - diagonal
            for diagonal in range(last + edits, last - edits - 1, -2):
                if diagonal not in diagonals:
                    continue
                x = origin = min(backward.get(diagonal - 1, a_end + 1), backward.get(diagonal + 1, a_end + 2) - 1)
                while x > a_start and x - diagonal > b_start and a[x - 1] == b[x - diagonal - 1]:
                    x -= 1
                self._budget -= (origin - x) >> 4
                backward[diagonal] = x
                if not odd and diagonal in forward and x <= forward[diagonal]:
                    return x, x - diagonal
        return None

    def _align_large(self, box: _Box) -> None:
        a_start, b_start = box.a_start, box.b_start
        anchors = [] if _fits(box) else self._anchors(box)
        for a_end, b_end in [*anchors, (box.a_end, box.b_end)]:
            if rest := self._trim(_Box(a_start, a_end, b_start, b_end)):
                self._align_in_windows(rest)
            a_start, b_start = a_end, b_end

    def _anchors(self, box: _Box) -> list[tuple[int, int]]:
        """Points to cut at: the longest ordered chain of lines, or else of stretches, found once on each side."""
        best: list[tuple[int, int]] = []
        for width in _ANCHOR_WIDTHS:
            in_a = _unique_stretches(self._a, box.a_start, box.a_end, width)
            in_b = _unique_stretches(self._b, box.b_start, box.b_end, width)
            chain = _longest_chain([(x, in_b[key]) for key, x in in_a.items() if key in in_b])
            best = max(best, chain, key=len)
            if len(best) * 16 > box.a_end - box.a_start:
                break
        # A few stray matches, such as one moved line, would cut the file in the wrong places.
        return best if len(best) * 256 > min(box.a_end - box.a_start, box.b_end - box.b_start) else []

    def _align_in_windows(self, box: _Box) -> None:
        from rapidfuzz.distance import LCSseq  # slow to import, and most changes never get here

        while not _fits(box):
            a_start, a_end, b_start, b_end = box
            a_window = self._a[a_start : min(a_end, a_start + _WINDOW)]
            blocks = LCSseq.editops(a_window, self._b[b_start : min(b_end, b_start + _WINDOW)])
            # The far half of a window is bent towards its corner, so only the near half is kept.
            x = y = 0
            for block in blocks.as_matching_blocks()[:-1]:
                self._runs.append((a_start + block.a, b_start + block.b, block.size))
                x, y = block.a + block.size, block.b + block.size
                if x + y >= _WINDOW:
                    break
            if x + y < _WINDOW:
                x, y = max(x, _WINDOW // 2), max(y, _WINDOW // 2)
            box = _Box(min(a_start + x, a_end), a_end, min(b_start + y, b_end), b_end)
        blocks = LCSseq.editops(self._a[box.a_start : box.a_end], self._b[box.b_start : box.b_end])
        self._runs += [(box.a_start + run.a, box.b_start + run.b, run.size) for run in blocks.as_matching_blocks()[:-1]]


def _fits(box: _Box) -> bool:
    return (box.a_end - box.a_start) * (box.b_end - box.b_start) <= _MAX_LCS_CELLS


def _unique_stretches(lines: list[int], start: int, end: int, width: int) -> dict[int, int]:
    # A collision of hashes can only pick a poor place to cut: lines are compared again afterwards.
    keys = list(map(hash, zip(*(lines[start + shift : end] for shift in range(width)), strict=False)))
    counts = Counter(keys)
    return {key: position for position, key in enumerate(keys, start) if counts[key] == 1}


def _longest_chain(points: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The longest subsequence in which y rises, of points sorted by x."""
    lowest_ends: list[int] = []
    lengths = []
    for _, y in points:
        length = bisect_left(lowest_ends, y)
        lowest_ends[length : length + 1] = [y]
        lengths.append(length + 1)
    chain: list[tuple[int, int]] = []
    for point, length in zip(reversed(points), reversed(lengths), strict=True):
        if length == len(lowest_ends) - len(chain):
            chain.append(point)
    return chain[::-1]
