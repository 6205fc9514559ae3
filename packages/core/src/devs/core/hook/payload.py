"""Reading what the agent sent. The thin hook imports this, so it does without `json` unless the input is odd."""

import os
import select
from _json import make_scanner

MAX_INPUT = 256 << 20
_MAX_DEPTH = 100
_WAIT_SECONDS = 2.0  # for an agent that leaves the pipe open


class _Rules:
    """What the C scanner reads from a JSONDecoder."""

    strict = False
    array_hook = object_hook = object_pairs_hook = None
    parse_float, parse_int, parse_constant = float, int, str


def read_input() -> bytes:
    chunks, size = [], 0
    while size < MAX_INPUT and select.select([0], [], [], _WAIT_SECONDS)[0] and (chunk := os.read(0, 1 << 20)):
        chunks.append(chunk)
        size += len(chunk)
    return b"".join(chunks)


def parse(raw: bytes) -> dict[str, object] | None:
    """The payload, or None if it is not a JSON object."""
    text = raw.decode("utf-8", "replace").lstrip("\ufeff \t\r\n")
    scan = make_scanner(_Rules)  # type: ignore[arg-type]
    try:
        try:
            value = scan(text, 0)[0]
        except RecursionError:
            value = scan(_flattened(text), 0)[0]
    except Exception:
        return None
    return value if isinstance(value, dict) else None


def _flattened(text: str) -> str:
    """The same JSON, with a mark in place of whatever is nested too deeply."""
    import re

    parts, depth, copied = [], 0, 0
    for token in re.finditer(r'"(?:[^"\\]++|\\.)*+"|[\[\]{}]', text):
        if token[0] in "[{":
            depth += 1
            if depth == _MAX_DEPTH:
                parts.append(text[copied : token.start()] + '"[cut: nested too deeply]"')
        elif token[0] in "]}":
            if depth == _MAX_DEPTH:
                copied = token.end()
            depth -= 1
    return "".join(parts) + text[copied:]
