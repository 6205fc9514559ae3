"""Reading text files as editors save them."""

import codecs
import json

LEGACY = "devs-cp1252"  # for `errors`: the bytes that do not decode are Windows-1252, which covers Latin-1 text


def decode(data: bytes, errors: str = "strict", *, keep_line_ends: bool = False) -> str:
    """UTF-8, UTF-16 or UTF-32, with a byte order mark or without. Every kind of line end becomes a newline."""
    text = data.decode(json.detect_encoding(data), errors)
    return text if keep_line_ends else text.replace("\r\n", "\n").replace("\r", "\n")


def _as_cp1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(LEGACY, _as_cp1252)
