"""What the masking rules share. A pattern is compiled on first use, and its repeats are possessive or bounded."""

import re
from functools import cache

Span = tuple[int, int]

_SAMPLE_LENGTH = 64
# A digit beside a letter, or a capital that does not begin a word. Names have few of these, and random text has many.
_CHANGE_OF_CLASS = r"[0-9](?=[A-Za-z])|[A-Za-z](?=[0-9])|[a-z](?=[A-Z](?![a-z]{2}))|[A-Z](?=[A-Z][a-z](?![a-z]{2}))"


@cache
def pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.ASCII)


def looks_random(text: str) -> bool:
    """Whether a program generated this text, rather than a person naming something. Only its start is read."""
    sample = text[:_SAMPLE_LENGTH]
    return len(pattern(_CHANGE_OF_CLASS).findall(sample)) >= max(2, len(sample) // 8)
