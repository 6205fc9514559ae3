"""Finding a text however it was written down: escaped, re-indented, in another encoding, or cut short."""

import re
from collections.abc import Iterable
from contextlib import suppress

MARK = "[erased]"
SHORTEST = 4
_CUT = re.compile(r"(…|\n\[\d+ characters cut\]\n)")  # what devs itself puts where it shortens a text
_SLASHES = rb"\\{1,8}"  # JSON within JSON doubles them
_SPACE = rb"(?:\s|%s[nrt]|%%(?i:20|0a|0d|09)|\+){1,256}" % _SLASHES
_NAMED = {"&": b"&amp;", "<": b"&lt;", ">": b"&gt;", '"': b"&quot;", "'": b"&apos;|'\\\\''|'\"'\"'"}
_MAX_SLACK = 1 << 16


class Variants:
    def __init__(self, text: str) -> None:
        self._text = text
        self._pattern = re.compile(b"".join(map(_pattern_of, re.findall(r"\s+|\\+|.", text, re.DOTALL))))
        # No escape touches letters and digits, and looking for those is far quicker than the pattern.
        self._anchor = max(re.findall("[A-Za-z0-9]*", text), key=len).encode()
        self._encoded: set[bytes] = set()
        for variant in (text, text.replace("\n", "\r\n")):
            for encoding in ("utf-16-le", "utf-16-be", "latin-1", "cp1252"):
                with suppress(UnicodeError):
                    self._encoded.add(variant.encode(encoding))

    def are_in(self, pieces: Iterable[bytes]) -> bool:
        tail = b""
        for piece in pieces:
            data = tail + piece
            if any(one in data for one in self._encoded) or (self._anchor in data and self._pattern.search(data)):
                return True
            tail = data[-(_MAX_SLACK + 16 * len(self._text)) :]
        return False

    def out_of_bytes(self, data: bytes) -> bytes:
        return self._pattern.sub(MARK.encode(), data) if self._anchor in data else data

    def out_of(self, text: str) -> str:
        data = text.encode(errors="replace")
        if (left := self.out_of_bytes(data)) != data:
            text = left.decode(errors="replace")
        parts = _CUT.split(text)
        for index in range(1, len(parts), 2):
            for whole in (self._text, " ".join(self._text.split())):
                if length := _overlap(parts[index - 1], whole):
                    parts[index - 1] = parts[index - 1][:-length] + MARK
                if length := _overlap(whole, parts[index + 1]):
                    parts[index + 1] = MARK + parts[index + 1][length:]
        return "".join(parts)


def _overlap(first: str, second: str) -> int:
    """The length of the longest end of `first` that begins `second`, if it is long enough to tell anything."""
    lengths = range(min(len(first), len(second)), SHORTEST - 1, -1)
    return next((n for n in lengths if first[-n] == second[0] and first.endswith(second[:n])), 0)


def _pattern_of(token: str) -> bytes:
    """For one character, or a run of white space or of backslashes: as it is, or as JSON, a URL or HTML has it."""
    if token.isascii() and token.isalnum():
        return token.encode()
    if token.isspace() and token.isascii():
        return _SPACE
    plain = token.encode("utf-8", "surrogateescape")
    if token[0] == "\\":
        return rb"(?:\\|%%5[Cc]){%d,%d}" % (len(token), 8 * len(token))
    wide = token.encode("utf-16-be", "surrogatepass")
    escapes = (
        b"".join(rb"%su%s" % (_SLASHES, wide[at : at + 2].hex().encode()) for at in range(0, len(wide), 2)),
        b"".join(b"%%%02x" % byte for byte in plain),
        b"".join(rb"%sx%02x" % (_SLASHES, byte) for byte in plain),
        b"".join(b"&#0*%d;" % ord(one) for one in token),
        b"".join(b"&#x0*%x;" % ord(one) for one in token),
    )
    named = _NAMED[token] + b"|" if token in _NAMED else b""
    return rb"(?:%s(?i:%s)|\\{0,8}%s)" % (named, b"|".join(escapes), re.escape(plain))
