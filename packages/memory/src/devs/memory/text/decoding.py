"""Source files come in whatever encoding their editor chose."""

import codecs

# UTF-32 first: its little-endian mark starts with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_SAMPLE_BYTES = 8192
_CONTROL_BYTES = bytes([*range(1, 7), *range(14, 26), *range(28, 32)])


def decode(content: bytes) -> str | None:
    """The text of a file, with `\\n` for every line end, or None if it is binary."""
    encoding = _wide_or_marked_encoding(content)
    if encoding:
        text = content.decode(encoding, "replace")
        if "\0" in text[:_SAMPLE_BYTES]:
            return None
    elif _is_binary(content[:_SAMPLE_BYTES]):
        return None
    else:
        text = _decode_narrow(content)
    if "\r" in text:
        # A stray carriage return among line feeds starts no line in an editor either.
        text = text.replace("\r\n", "\n") if "\n" in text else text.replace("\r", "\n")
    return text


def _wide_or_marked_encoding(content: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if content.startswith(mark):
            return encoding
    sample = content[:_SAMPLE_BYTES]
    if b"\0" not in sample:
        return None
    # Without a mark, UTF-16 shows as text in one byte of each pair and zeros in the other.
    for low, high, encoding in ((sample[::2], sample[1::2], "utf-16-le"), (sample[1::2], sample[::2], "utf-16-be")):
        if low and high.count(0) > 0.7 * len(high) and not _is_binary(low):
            return encoding
    return None


def _is_binary(sample: bytes) -> bool:
    return b"\0" in sample or len(sample.translate(None, _CONTROL_BYTES)) < 0.95 * len(sample)


def _decode_narrow(content: bytes) -> str:
    try:
        return content.decode()
    except UnicodeDecodeError:
        patched = content.decode(errors="replace")
    bad = patched.count("\ufffd")
    beyond_ascii = len(patched) - len(patched.encode("ascii", "ignore"))
    # UTF-8 with a few stray bytes is still UTF-8. Windows-1252 reads Latin-1 text too.
    return patched if beyond_ascii > 2 * bad else content.decode("cp1252", "replace")
