"""Every line that a file has held, in one list, with who added it and who removed it."""

from collections.abc import Iterable
from dataclasses import dataclass

from devs.core.diff.lines import opcodes, split_lines

ORIGINAL = 0
OTHER = -1  # an author whose changes are not asked about; those that are have positive numbers


@dataclass(slots=True)
class WovenLine:
    text: bytes
    added_by: int
    removed_by: int | None = None


def weave(original: bytes, versions: Iterable[tuple[int, bytes]]) -> list[WovenLine]:
    """`versions` are the later ones in order, each with its author."""
    woven = [WovenLine(text, ORIGINAL) for text in split_lines(original)]
    for author, data in versions:
        lines = split_lines(data)
        places = [place for place, line in enumerate(woven) if line.removed_by is None]
        changes = opcodes([woven[place].text for place in places], lines)
        places.append(len(woven))
        for tag, start, end, new_start, new_end in reversed(changes):
            if tag != "equal":
                for place in places[start:end]:
                    woven[place].removed_by = author
                woven[places[end] : places[end]] = [WovenLine(text, author) for text in lines[new_start:new_end]]
    return woven


def without_others(woven: list[WovenLine]) -> tuple[bytes, bytes]:
    """The file before and after, had OTHER changed nothing. Lines of theirs that were then removed count as before."""
    before, after = [], []
    for line in woven:
        is_removed = line.removed_by not in (None, OTHER)
        if line.added_by == ORIGINAL or (line.added_by == OTHER and is_removed):
            before.append(line.text)
        if line.added_by != OTHER and not is_removed:
            after.append(line.text)
    return _joined(before), _joined(after)


def _joined(lines: list[bytes]) -> bytes:
    """A last line without a line feed may no longer be the last."""
    return b"".join([line if line.endswith(b"\n") else line + b"\n" for line in lines[:-1]] + lines[-1:])
