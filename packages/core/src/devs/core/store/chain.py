"""The hashes that chain the record. Stored files depend on every byte of this: change it only under a new tag."""

from collections.abc import Iterable
from hashlib import sha256
from typing import Any

TAG = "devs-event-1"
GENESIS = bytes(32)
HEADER_COLUMNS = "id, key, at, recorded_at, origin, kind, workspace_id, session_id, step_id, facts, payload_digest"


def event_hash(previous: bytes, header: tuple[Any, ...], change_rows: Iterable[tuple[Any, ...]]) -> bytes:
    """`header` is the HEADER_COLUMNS of event_log; `change_rows` are CHANGE_COLUMNS in the order of their paths."""
    digest = sha256(_encode((TAG, previous, *header)))
    for row in change_rows:
        digest.update(_encode(row))
    return digest.digest()


def payload_digest(salt: bytes, body: str) -> bytes:
    return sha256(salt + body.encode()).digest()


def key_of(*parts: str | None) -> bytes:
    """An event's key, from whatever identifies it."""
    return sha256("\0".join([part or "" for part in parts]).encode("utf-8", "surrogatepass")).digest()[:16]


def _encode(fields: tuple[Any, ...]) -> bytes:
    """Each field as `length:text`, with bytes in hex and numbers in decimal; NULL is `-`."""
    parts = []
    for field in fields:
        if field is None:
            parts.append("-")
        else:
            text = field.hex() if field.__class__ is bytes else str(field)
            parts.append(f"{len(text)}:{text}")
    return "".join(parts).encode()
