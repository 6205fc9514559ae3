"""The lines that two versions share, found quickly when the edits are small and far apart."""

from collections.abc import Iterator

from devs.core.diff.lines import opcodes

_REACH = 100  # lines; past a larger edit, the rest of the file is compared in full
_MIN_ANCHOR_LENGTH = 10


def shared_lines(old: list[bytes], new: list[bytes]) -> Iterator[tuple[int, int, int]]:
    """Runs of equal lines, in order: where each starts in `old` and in `new`, and its length."""
    i = j = 0
    run = _run_length(old, new, 0, 0)
    while True:
        if run:
            yield i, j, run
            i, j = i + run, j + run
        old_end, new_end, run = _next_anchor(old, new, i, j)
        if old_end > i and new_end > j and not set(old[i:old_end]).isdisjoint(new[j:new_end]):
            for tag, old_start, end, new_start, _ in opcodes(old[i:old_end], new[j:new_end]):
                if tag == "equal":
                    yield i + old_start, j + new_start, end - old_start
        if not run:
            return
        i, j = old_end, new_end


def _next_anchor(old: list[bytes], new: list[bytes], i: int, j: int) -> tuple[int, int, int]:
    """A run so much longer than the edit before it that matching anything across it would lose lines."""
    for there in range(j, min(j + _REACH, len(new))):
        try:
            here = old.index(new[there], i, i + _REACH)
        except ValueError:
            continue
        run = _run_length(old, new, here, there)
        if run >= _MIN_ANCHOR_LENGTH + here - i + there - j:
            return here, there, run
    return len(old), len(new), 0


def _run_length(old: list[bytes], new: list[bytes], i: int, j: int) -> int:
    """How many lines are equal from here. Comparing ever shorter slices in C beats a loop over lines."""
    most, length = min(len(old) - i, len(new) - j), 0
    for stride in (128, 16, 1):
        while length + stride <= most:
            if old[i + length : i + length + stride] != new[j + length : j + length + stride]:
                break
            length += stride
    return length
