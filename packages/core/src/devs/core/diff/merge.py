"""Three-way merge of a file's bytes."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from devs.core.diff.lines import common_ends, is_binary, opcodes, split_lines


class Merged(NamedTuple):
    data: bytes
    conflicts: list[tuple[int, int]]  # first and last line in `ours`, from 1; (0, 0) for a whole binary file
    binary: bool


class _Region(NamedTuple):
    """A stretch of the base that at least one side changed, and what each side has in its place."""

    base: slice
    ours: slice
    theirs: slice


def merge_bytes(
    base: bytes,
    ours: bytes,
    theirs: bytes,
    *,
    labels: tuple[str, str] = ("yours", "theirs"),
    prefer: Literal["ours", "theirs"] | None = None,
    may_touch: bool = False,
) -> Merged:
    """Apply to `ours` the changes from `base` to `theirs`.

    Changes that overlap or touch conflict, as in git. Conflicts are always listed; `prefer` only decides whether
    `data` holds one side of each, or both between markers. With `may_touch`, changes to neighbouring lines both apply.
    """
    binary = is_binary(base) or is_binary(ours) or is_binary(theirs)
    if theirs in (base, ours):
        return Merged(ours, [], binary)
    if ours == base:
        return Merged(theirs, [], binary)
    if binary:
        return Merged(theirs if prefer == "theirs" else ours, [(0, 0)], True)
    base_lines, our_lines, their_lines = split_lines(base), split_lines(ours), split_lines(theirs)
    output: list[bytes] = []
    conflicts = []
    copied = 0
    for region in _regions(base_lines, our_lines, their_lines, may_touch):
        original, our_part, their_part = base_lines[region.base], our_lines[region.ours], their_lines[region.theirs]
        if their_part in (original, our_part):
            continue
        start, end = region.ours.start, region.ours.stop
        if our_part != original:
            head, tail = common_ends(our_part, their_part)
            start, end = start + head, end - tail
            our_part, their_part = our_lines[start:end], their_part[head : len(their_part) - tail]
            # Where ours has no lines of its own, name the line beside the gap.
            first = max(1, min(start + 1, len(our_lines)))
            conflicts.append((first, max(first, end)))
            if prefer == "ours":
                continue
            if prefer is None:
                ending = _line_ending(our_lines[max(start - 1, 0) : start + 1] + their_lines[:1] + base_lines[:1])
                their_part = _with_markers(our_part, their_part, labels, ending)
        output += our_lines[copied:start] + their_part
        copied = end
    return Merged(b"".join(output + our_lines[copied:]), conflicts, False)


def _regions(base: list[bytes], ours: list[bytes], theirs: list[bytes], may_touch: bool) -> Iterator[_Region]:
    changes = sorted(
        (start, end, side, side_end - end)
        for side, lines in enumerate((ours, theirs))
        for tag, start, end, _, side_end in opcodes(base, lines)
        if tag != "equal"
    )
    shifts = [0, 0]  # how far each side's line numbers have run ahead of the base's
    index = 0
    while index < len(changes):
        start = end = changes[index][0]
        our_start, their_start = start + shifts[0], start + shifts[1]
        first = index
        while index < len(changes) and changes[index][0] <= end:
            change_start, change_end, side, shift = changes[index]
            # Two insertions at one place have no order, and nothing can follow a line that lacks its line feed.
            if may_touch and index > first and change_start == end and start < change_end:
                sides = (ours, end + shifts[0]), (theirs, end + shifts[1])
                if all(lines[stop - 1].endswith(b"\n") for lines, stop in sides if stop):
                    break
            shifts[side] = shift
            end = max(end, change_end)
            index += 1
        yield _Region(slice(start, end), slice(our_start, end + shifts[0]), slice(their_start, end + shifts[1]))


def _line_ending(nearby_lines: list[bytes]) -> bytes:
    first_whole_line = next((line for line in nearby_lines if line.endswith(b"\n")), b"")
    return b"\r\n" if first_whole_line.endswith(b"\r\n") else b"\n"


def _with_markers(ours: list[bytes], theirs: list[bytes], labels: tuple[str, str], ending: bytes) -> list[bytes]:
    our_label, their_label = (" ".join(label.splitlines()).encode("utf-8", "replace") for label in labels)
    lines = [b"<<<<<<< " + our_label, *ours, b"=======", *theirs, b">>>>>>> " + their_label]
    return [line if line.endswith(b"\n") else line + ending for line in lines]
