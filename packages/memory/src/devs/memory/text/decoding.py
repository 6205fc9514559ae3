"""Which files are text to search, and where their lines end."""

import re

from devs import core

_SAMPLE_BYTES = 8192
# Control characters that no text holds, and the private-use ones that binary data turns into when read as UTF-16.
_NOT_TEXT = re.compile("[\x01-\x06\x0e-\x19\x1c-\x1f\ue000-\uf8ff]")
_MAX_NOT_TEXT_SHARE = 0.05


def decode(content: bytes) -> str | None:
    """The text of a file, with `\\n` for every line end, or None if it is binary."""
    sample = core.decode(content[:_SAMPLE_BYTES], core.LEGACY)
    if "\0" in sample or len(_NOT_TEXT.findall(sample)) > _MAX_NOT_TEXT_SHARE * len(sample):
        return None
    text = core.decode(content, core.LEGACY, keep_line_ends=True)
    # A stray carriage return among line feeds starts no line in an editor either.
    return text.replace("\r\n", "\n") if "\n" in text else text.replace("\r", "\n")
