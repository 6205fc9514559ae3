"""Masking secrets in text before it is stored."""

from collections.abc import Iterable, Iterator
from typing import Any

from devs.core.base.text import decode
from devs.core.privacy.assignments import assigned_secrets
from devs.core.privacy.commands import command_secrets
from devs.core.privacy.patterns import Span, pattern
from devs.core.privacy.shapes import shaped_secrets

MARK = "[masked]"
_MIN_SECRET_TEXT_LENGTH = 7
_MIN_KNOWN_VALUE_LENGTH = 8

# Masking these everywhere would garble the record and hide nothing.
_COMMON_WORDS = (
    " development production staging localhost postgres postgresql password changeme disabled enabled required "
    " optional critical database default example username undefined verbose warning testing internal external "
    " frontend backend application filesystem memcached rabbitmq mongodb sqlite3 anonymous administrator "
    " 127.0.0.1 0.0.0.0 host.docker.internal example.com "
)
_ENV_ENTRY = (
    r"(?m)^[ \t]*+(?P<comment>#[# \t]*+)?(?:(?:export|set|declare -x)[ \t]++|\$env:)?[\w.-]++(?:[ \t]*+=|:[ \t])[ \t]*+"
    r"""(?:"(?P<double>(?:[^"\\]|\\[\s\S])*+)"|'(?P<single>[^']*+)'|`(?P<back>[^`]*+)`|(?P<bare>.*+))"""
)
_NOT_A_SECRET = (
    r"\$\{?\w+\}?|(?:\w+://)?(?:localhost|127\.0\.0\.1|0\.0\.0\.0)(?::\d+)?/?|[a-z]{2}-[a-z]+-\d"
    r"|(?:Africa|America|Asia|Australia|Europe|Pacific)/[A-Za-z_]+|[a-z]{2}_[A-Z]{2}\.UTF-8"
)


class Masker:
    """Replaces secrets of a known shape, and the given `values`, with a mark."""

    def __init__(self, values: Iterable[str] = ()) -> None:
        variants = {variant for value in values for variant in _variants(value)}
        self._values = tuple(value for value in variants if value.strip() and value not in MARK)
        self.harmless: set[str] = set()  # short texts that cleaning left as they were: keys, tools, folders
        self.longest_value = max(map(len, self._values), default=0)

    def text(self, text: str) -> str:
        spans = self.spans(text)
        return covered(text, spans, 0, len(text)) if spans else text

    def json(self, value: Any) -> Any:
        """`value`, with each string in its lists and dicts masked."""
        # Most results hold no secret, and one look at all their text is much quicker than one at each piece.
        return self._each(value) if self.spans("\n".join(set(_strings(value)))) else value

    def _each(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._each(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return [self._each(inner) for inner in value]
        return self.text(value) if isinstance(value, str) else value

    def lines(self, lines: list[str]) -> list[str]:
        """Each line, masked as a part of the whole: one line of a private key looks harmless alone."""
        text = "\n".join(lines)
        spans, start, masked = self.spans(text), 0, []
        for line in lines:
            masked.append(covered(text, spans, start, start + len(line)))
            start += len(line) + 1
        return masked

    def spans(self, text: str) -> list[Span]:
        """Where the secrets are, in order. Spans may overlap."""
        spans: list[Span] = []
        # Every shape but a few long keys has punctuation in it.
        if len(text) >= _MIN_SECRET_TEXT_LENGTH and not (len(text) < 20 and text.isalnum()):
            spans = shaped_secrets(text) + assigned_secrets(text) + command_secrets(text)
        for value in self._values:
            start = text.find(value)
            while start >= 0:
                spans.append((start, start + len(value)))
                start = text.find(value, start + len(value))
        spans.sort()
        return spans


def _strings(value: Any) -> Iterator[str]:
    waiting = [value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, dict):
            waiting += value.values()
        elif isinstance(value, list):
            waiting += value


def covered(text: str, spans: list[Span], start: int, end: int) -> str:
    """`text[start:end]` with a mark in place of whatever `spans` cover."""
    pieces: list[str] = []
    for span_start, span_end in spans:
        if span_end <= start or span_start >= end:
            continue
        if span_start > start or not pieces:
            pieces += (text[start:span_start], MARK)
        start = span_end
    pieces.append(text[start:end])
    return "".join(pieces)


def _variants(value: str) -> tuple[str, str]:
    """A value as it is, and as it looks inside printed JSON."""
    return value, value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")


def env_values(data: bytes) -> list[str]:
    """The values of an env file that are long and unusual enough to be masked wherever they appear."""
    found: list[str] = []
    text = decode(data, "replace")
    position = 0
    while entry := pattern(_ENV_ENTRY).search(text, position):
        position = entry.end()
        if entry["bare"] is not None:
            # Loaders disagree on whether a # with no space before it starts a comment.
            value = entry["bare"].replace("\t#", " #").partition(" #")[0]
            if not value.startswith("#") and not (entry["comment"] and " " in value.strip()):
                found += (value.strip().strip("\"'`"), value.partition("#")[0].strip().strip("\"'`"))
            continue
        value = entry["double"] or entry["single"] or entry["back"] or ""
        expanded = pattern(r"\\([\s\S])").sub(lambda escape: "\n" if escape[1] == "n" else escape[1], value)
        for variant in (value, expanded) if entry["double"] else (value,):
            found.append(variant)
            found += (line for line in variant.split("\n") if not line.startswith("-----"))
        if "\n" in value:
            # The quote may be one that was never closed, in which case it swallowed real entries.
            position = text.index("\n", entry.start())
    # The password of a URL is often used on its own.
    found += [value[start:end] for value in found if "://" in value for start, end in shaped_secrets(value)]
    return [value for value in dict.fromkeys(value.strip() for value in found) if _is_worth_masking(value)]


def _is_worth_masking(value: str) -> bool:
    return (
        len(value) >= _MIN_KNOWN_VALUE_LENGTH
        and f" {value.lower()} " not in _COMMON_WORDS
        and not pattern(_NOT_A_SECRET).fullmatch(value)
    )
