"""Replacing payloads without breaking the chain. The facts of a tombstone event give the digest of what is left."""

import os
from collections.abc import Mapping

from devs.core.store import chain
from devs.core.store.store import Store

TOMBSTONE_KINDS = "'erase', 'age'"  # for SQL

Salted = tuple[bytes, str]


def salted(body: str) -> Salted:
    return os.urandom(16), body


def digests(bodies: Mapping[int, Salted | None]) -> dict[int, bytes]:
    return {event_id: chain.payload_digest(*body) if body else b"" for event_id, body in bodies.items()}


def replace(store: Store, bodies: Mapping[int, Salted | None], tombstone: int) -> None:
    """Call it in the transaction that appends the tombstone."""
    for event_id, body in bodies.items():
        if not store.value("SELECT 1 FROM erased_payloads WHERE event_id = ?", event_id):
            store.db.execute("INSERT INTO erased_payloads VALUES (?,?)", (event_id, tombstone))
        store.db.execute("DELETE FROM event_payloads WHERE event_id = ?", (event_id,))
        if body:
            store.db.execute("INSERT INTO event_payloads VALUES (?,?,?)", (event_id, *body))
