"""Appending to the record, and reading it back."""

import json
import os
from collections.abc import Iterator, Sequence
from typing import Any

from devs.core.base import clock, paths
from devs.core.privacy.payloads import clean
from devs.core.store import chain, derive
from devs.core.store.events import NewEvent
from devs.core.store.migrations import FORMAT_VERSION
from devs.core.store.rows import CHANGE_COLUMNS, Change, Event, Json, change_from_row, change_to_row
from devs.core.store.store import Store

NEW_STEP = -1

_encode_facts = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
_INSERT_EVENT = f"INSERT INTO event_log ({chain.HEADER_COLUMNS}, hash, format) VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?)"
encode_payload = json.JSONEncoder(separators=(",", ":"), check_circular=False, ensure_ascii=False).encode


def append(
    store: Store,
    event: NewEvent,
    *,
    step: int | None = None,
    session: str | None = None,
    changes: Sequence[Change] = (),
    key: bytes | None = None,
    at: str | None = None,
    workspace: int | None = None,
    body: str | None = None,
) -> int:
    """Add an event, update the derived tables, and return its id. Call it inside `store.transaction()`.

    `step` is NEW_STEP, the step that this continues, or None.
    `body` is the JSON of a payload that was cleaned beforehand; the event's own then serves only the derived tables.
    """
    kind, payload, facts, verbatim = event
    db = store.db
    assert db.in_transaction
    last_id, previous = store.row("SELECT id, hash FROM event_log ORDER BY id DESC LIMIT 1") or (0, chain.GENESIS)
    event_id = last_id + 1
    step_id = event_id if step == NEW_STEP else step
    workspace = workspace or store.workspace_id
    recorded_at = clock.now()
    at = at or recorded_at

    if payload and body is None:
        if not verbatim:
            payload = clean(payload, store.masker, store.settings.max_text_size)
        body = encode_payload(payload)
    digest = None
    if body:
        salt = os.urandom(16)
        digest = chain.payload_digest(salt, body)
    rows = sorted(map(change_to_row, changes), key=lambda row: row[0]) if changes else ()
    stated = _encode_facts(facts) if facts else None
    header = (event_id, key, at, recorded_at, store.origin, kind, workspace, session, step_id, stated, digest)

    db.execute(_INSERT_EVENT, (*header, chain.event_hash(previous, header, rows), FORMAT_VERSION))
    if digest:
        db.execute("INSERT INTO event_payloads (event_id, salt, body) VALUES (?,?,?)", (event_id, salt, body))
    if rows:
        db.executemany(
            f"INSERT INTO change_log (event_id, workspace_id, step_id, escaped_path, {CHANGE_COLUMNS})"
            " VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)",
            ((event_id, workspace, step_id, _escaped_if_different(row[0]), *row) for row in rows),
        )
    derive.apply(
        db, Event(event_id, at, store.origin, kind, workspace, session, step_id, facts or {}, payload or {}, changes)
    )
    return event_id


def find_key(store: Store, key: bytes) -> tuple[int, int | None] | None:
    """The event that has this key, and its step."""
    found: tuple[int, int | None] | None = store.row("SELECT id, step_id FROM event_log WHERE key = ?", key)
    return found


def last_event_id(store: Store) -> int:
    return int(store.value("SELECT max(id) FROM event_log") or 0)


def first_event_id(store: Store, workspace_id: int) -> int | None:
    """The event of the workspace's first snapshot, if that has been taken."""
    first: int | None = store.value("SELECT first_event_id FROM workspace_rows WHERE id = ?", workspace_id)
    return first


def payload_of(store: Store, event_id: int | None) -> Json:
    """Empty if the event has none, or it was erased."""
    return _parsed(store.value("SELECT body FROM event_payloads WHERE event_id = ?", event_id))


def result_of(store: Store, step_id: int) -> Json:
    """The payload of the event that ended a call; empty while there is none."""
    return payload_of(store, store.value("SELECT result_event_id FROM step_rows WHERE id = ?", step_id))


def facts_of(store: Store, event_id: int | None) -> Json:
    return _parsed(store.value("SELECT facts FROM event_log WHERE id = ?", event_id))


def changes_of(store: Store, event_id: int) -> list[Change]:
    rows = store.rows(f"SELECT {CHANGE_COLUMNS} FROM change_log WHERE event_id = ? ORDER BY path", event_id)
    return [change_from_row(row) for row in rows]


def read(store: Store, after: int = 0) -> Iterator[Event]:
    """Every event after the given one, in order."""
    for *header, facts, digest, body in store.stream(
        "SELECT id, at, origin, kind, workspace_id, session_id, step_id, facts, payload_digest, body"
        " FROM event_log LEFT JOIN event_payloads ON event_id = id WHERE id > ? ORDER BY id",
        after,
    ):
        payload = None if digest and body is None else _parsed(body)
        yield Event._make((*header, _parsed(facts), payload, changes_of(store, header[0])))


def _parsed(text: Any) -> Json:
    parsed: Json = json.loads(text) if text else {}
    return parsed


def _escaped_if_different(path: bytes) -> str | None:
    escaped = paths.escape(path)
    return escaped if "\\" in escaped else None
