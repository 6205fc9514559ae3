"""Git's wildcard patterns, and the list of them that one ignore file holds."""

import re
from functools import cached_property, lru_cache

BYTE_ORDER_MARK = b"\xef\xbb\xbf"

_SPECIAL = frozenset(b"*?[\\")
_STAR = b"*"
_ANY_FOLDERS = rb"(?:[^/]*+/)*"
# Pairs of first and last byte.
_NAMED_CLASSES = {
    b"alnum": b"09AZaz",
    b"alpha": b"AZaz",
    b"blank": b"  \t\t",
    b"cntrl": b"\x00\x1f\x7f\x7f",
    b"digit": b"09",
    b"graph": b"!~",
    b"lower": b"az",
    b"print": b" ~",
    b"punct": b"!/:@[`{~",
    b"space": b"\t\n\r\r  ",
    b"upper": b"AZ",
    b"xdigit": b"09AFaf",
}


class PatternList:
    """The patterns of one ignore file. The last one that matches decides."""

    def __init__(self, content: bytes, ignore_case: bool) -> None:
        self._content = content
        self._ignore_case = ignore_case

    def ignores(self, path: bytes, name: bytes, is_dir: bool) -> bool | None:
        """True when ignored, False when a `!` takes it back, None when no pattern matches.

        `path` is relative to the ignore file's folder, and `name` is its last part.
        """
        if self._ignore_case:
            path, name = path.lower(), name.lower()
        rank = (self._for_folders if is_dir else self._for_files).highest_rank(path, name)
        return not rank & 1 if rank else None

    @cached_property
    def _for_files(self) -> "_Matcher":
        return _Matcher(self._content, is_dir=False, ignore_case=self._ignore_case)

    @cached_property
    def _for_folders(self) -> "_Matcher":
        return _Matcher(self._content, is_dir=True, ignore_case=self._ignore_case)


@lru_cache(maxsize=1024)
def pattern_list(content: bytes, ignore_case: bool = False) -> PatternList:
    return PatternList(content, ignore_case)


class _Matcher:
    """Patterns sorted by how cheaply they can be tested. A rank is twice the line number, plus one for a `!`."""

    def __init__(self, content: bytes, *, is_dir: bool, ignore_case: bool) -> None:
        self._names: dict[bytes, int] = {}
        self._paths: dict[bytes, int] = {}
        self._suffix_ranks: dict[bytes, int] = {}
        name_globs: list[tuple[bytes, int]] = []
        path_globs: list[tuple[bytes, int]] = []
        for number, line in enumerate(content.removeprefix(BYTE_ORDER_MARK).split(b"\n"), 1):
            pattern = _without_trailing_spaces(line.removesuffix(b"\r").partition(b"\0")[0])
            if pattern.startswith(b"#") or (pattern.endswith(b"/") and not is_dir):
                continue
            rank = 2 * number + pattern.startswith(b"!")
            pattern = pattern.removeprefix(b"!").removesuffix(b"/")
            anchored = b"/" in pattern
            if pattern.startswith(b"**/") and b"/" not in pattern[3:]:
                anchored, pattern = False, pattern[3:]
            pattern = pattern.removeprefix(b"/")
            literal = pattern.lower() if ignore_case else pattern
            if _SPECIAL.isdisjoint(pattern):
                (self._paths if anchored else self._names)[literal] = rank
            elif not anchored and pattern.startswith(b"*") and _SPECIAL.isdisjoint(pattern[1:]):
                self._suffix_ranks[literal[1:]] = rank
            elif expression := _translate(pattern):
                (path_globs if anchored else name_globs).append((expression, rank))
        self._suffixes = tuple(self._suffix_ranks)
        self._name_globs = _Alternatives(name_globs, ignore_case) if name_globs else None
        self._path_globs = _Alternatives(path_globs, ignore_case) if path_globs else None

    def highest_rank(self, path: bytes, name: bytes) -> int:
        best = self._names.get(name, 0)
        if path in self._paths:
            best = max(best, self._paths[path])
        if name.endswith(self._suffixes):
            best = max(best, *(rank for suffix, rank in self._suffix_ranks.items() if name.endswith(suffix)))
        if self._name_globs and (match := self._name_globs.fullmatch(name + b"/")):
            best = max(best, self._name_globs.ranks[match.lastindex or 0])
        if self._path_globs and (match := self._path_globs.fullmatch(path + b"/")):
            best = max(best, self._path_globs.ranks[match.lastindex or 0])
        return best


class _Alternatives:
    """Many patterns as one expression, last first. An empty group at the end of each tells which one matched."""

    def __init__(self, globs: list[tuple[bytes, int]], ignore_case: bool) -> None:
        source = b"|".join(expression + rb"\Z()" for expression, _ in reversed(globs))
        self.fullmatch = re.compile(source, re.IGNORECASE if ignore_case else re.NOFLAG).fullmatch
        self.ranks = [0, *(rank for _, rank in reversed(globs))]


def _without_trailing_spaces(line: bytes) -> bytes:
    stripped = line.rstrip(b" ")
    backslashes = len(stripped) - len(stripped.rstrip(b"\\"))
    return line[: len(stripped) + backslashes % 2]


def _translate(pattern: bytes) -> bytes | None:
    """An expression for a path with a slash added to its end; None for a malformed pattern, which matches nothing."""
    segments = _segments(pattern)
    if segments is None:
        return None
    stretches = [b""]
    for number, tokens in enumerate(segments, 1):
        if len(tokens) > 1 and set(tokens) == {_STAR}:
            stretches.append(b"[^/]*/" if number == len(segments) else b"")
            continue
        pieces = [b""]
        for token in tokens:
            if token == _STAR:
                pieces.append(b"")
            else:
                pieces[-1] += token
        stretches[-1] += _join_with_wildcard(pieces, b"[^/]*") + b"/"
    return _join_with_wildcard(stretches, _ANY_FOLDERS)


def _join_with_wildcard(pieces: list[bytes], wildcard: bytes) -> bytes:
    if len(pieces) == 1:
        return pieces[0]
    # The earliest place for a middle piece is never worse than a later one, so an atomic group rules out backtracking.
    middle = b"".join(b"(?>" + wildcard + b"?" + piece + b")" for piece in pieces[1:-1] if piece)
    return pieces[0] + middle + wildcard + pieces[-1]


def _segments(pattern: bytes) -> list[list[bytes]] | None:
    """The parts between slashes, each a list of stars and of expressions for one byte."""
    segments: list[list[bytes]] = [[]]
    position = 0
    while position < len(pattern):
        escaped = pattern[position] == ord("\\")
        position += escaped + 1
        character = pattern[position - 1 : position]
        if not character:
            return None
        if character == b"/":
            segments.append([])
        elif escaped or character not in b"*?[":
            segments[-1].append(re.escape(character))
        elif character == b"[":
            members, position = _read_bracket(pattern, position)
            if not members:
                return None
            segments[-1].append(b"[" + members + b"](?<!/)")
        else:
            segments[-1].append(_STAR if character == b"*" else b"[^/]")
    return segments


def _read_bracket(pattern: bytes, position: int) -> tuple[bytes, int]:
    """The inside of an equal regular-expression class, empty when malformed, and the offset after the `]`."""
    negated = pattern[position : position + 1] in (b"!", b"^")
    first = position = position + negated
    ranges = bytearray()
    can_start_range = False
    try:
        while pattern[position] != ord("]") or position == first:
            if pattern.startswith(b"[:", position):
                close = pattern.index(b"]", position + 2)
                if close > position + 2 and pattern[close - 1] == ord(":"):
                    ranges += _NAMED_CLASSES[pattern[position + 2 : close - 1]]
                    can_start_range, position = False, close + 1
                    continue
            is_range = can_start_range and pattern[position] == ord("-") and pattern[position + 1] != ord("]")
            position += is_range
            position += pattern[position] == ord("\\")
            if is_range:
                ranges[-1] = max(ranges[-1], pattern[position])
            else:
                ranges += bytes([pattern[position]]) * 2
            can_start_range, position = not is_range, position + 1
    except (LookupError, ValueError):
        return b"", position
    members = b"".join(rb"\x%02x-\x%02x" % pair for pair in zip(ranges[::2], ranges[1::2], strict=True))
    return b"^" * negated + members, position + 1
