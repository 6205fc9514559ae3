"""Building a sound database from whatever can be read of a damaged one and of its copies."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from hashlib import sha256
from itertools import groupby, islice, product
from typing import Any, NamedTuple

from devs.core.base import clock
from devs.core.base.errors import DamagedError
from devs.core.maintenance.replay import LOST
from devs.core.recovery.carving import carve
from devs.core.recovery.layouts import layouts
from devs.core.store import chain, contents
from devs.core.store.migrations import FORMAT_VERSION
from devs.core.store.redactions import TOMBSTONE_KINDS
from devs.core.store.rows import CHANGE_COLUMNS
from devs.core.store.store import MAIN_WORKSPACE, Store

_MAX_HOLE_LENGTH = 1_000_000  # events; an id further out than this is garbage
_HEADER = chain.HEADER_COLUMNS.split(", ")
_CHANGE = CHANGE_COLUMNS.split(", ")

_Row = dict[str, Any]  # by column. A row that was found also has `source`


class Source(NamedTuple):
    database: str
    wal: str | None


class Salvaged(NamedTuple):
    lost: list[int]  # events of which no header was found
    doubtful: list[int]  # events that are kept although they do not match their hash
    without_text: list[int]


def salvage(store: Store, sources: Sequence[Source]) -> Salvaged:
    """Fill the record and the contents of the new, empty `store`. Earlier sources are preferred."""
    with store.transaction():
        _gather(store, sources)
        _take_contents(store)
        return _take_events(store, set(range(len(sources))))


def _gather(store: Store, sources: Sequence[Source]) -> None:
    """Each table gets a temporary twin, `found_TABLE`, with every row that may be from it."""
    db, recorder_id = store.db, None
    for layout in layouts():
        columns = ", ".join(f'"{column.name}"' for column in layout.columns)
        db.execute(
            f"CREATE TEMP TABLE found_{layout.table} AS SELECT 0 AS source, {columns} FROM {layout.table} LIMIT 0"
        )
    for number, source in enumerate(sources):
        for done, (rowid, row) in enumerate(carve(source.database, source.wal)):
            for layout in layouts():
                if values := layout.values(rowid, row):
                    db.execute(f"INSERT INTO found_{layout.table} VALUES (?{',?' * len(values)})", (number, *values))
            if len(row) == 2 and row[0] == "id" and isinstance(row[1], str) and len(row[1]) == 32:
                recorder_id = recorder_id or row[1]
            if store.progress and done % 1000 == 0:
                store.progress("Reading what is left", done, None)
    for table, _, (key, *_), _ in layouts():
        db.execute(f"CREATE INDEX found_{table}_by_id ON found_{table} ({key.name}, source)")
    if recorder_id:
        db.execute("UPDATE recorder_info SET value = ? WHERE name = 'id'", (recorder_id,))


def _rows(store: Store, sql: str, *arguments: Any) -> Iterator[_Row]:
    cursor, names = store.db.execute(sql, arguments), list[str]()
    for row in cursor:
        names = names or [name for name, _ in cursor.get_description()]
        yield dict(zip(names, row, strict=True))


def _put(store: Store, table: str, row: _Row) -> None:
    row = {name: value for name, value in row.items() if name != "source"}
    names = ", ".join(f'"{name}"' for name in row)
    store.db.execute(f"INSERT INTO {table} ({names}) VALUES ({','.join('?' * len(row))})", tuple(row.values()))


def _take_contents(store: Store) -> None:
    """Bases and pieces have lower ids than what needs them. One source's gap may be filled by the next, so go twice."""
    writer = contents.Writer(store)
    select = "SELECT source, id, sha256, size, codec, base_id, data FROM found_contents ORDER BY id, source"
    for _ in range(2):
        for source, content_id, digest, size, codec, base_id, data in store.stream(select):
            if contents.has(store, digest):
                continue
            if codec == "pieces":
                _take_pieces(store, source, content_id, digest)
                continue
            for base in _found_hashes(store, source, base_id) if base_id else [None]:
                with suppress(ValueError, DamagedError):
                    plain = contents.decode(codec, data, base and contents.read(store, base), size)
                    if sha256(plain).digest() == digest:
                        writer.put(plain, base)
                        writer.flush()


def _found_hashes(store: Store, source: int, content_id: int) -> list[Any]:
    return store.column("SELECT DISTINCT sha256 FROM found_contents WHERE id = ? AND source = ?", content_id, source)


def _take_pieces(store: Store, source: int, content_id: int, digest: bytes) -> None:
    """Other indexes also hold three integers, so there can be several candidates for one piece."""
    rows = store.rows(
        "SELECT DISTINCT number, sha256 FROM found_content_pieces p"
        " JOIN found_contents c ON c.id = piece_id AND c.source = p.source"
        " WHERE content_id = ? AND p.source = ? AND piece_id < content_id ORDER BY 1",
        content_id,
        source,
    )
    choices = [[piece for _, piece in group] for _, group in groupby(rows, lambda row: row[0])]
    for pieces in islice(product(*choices), 16):
        with suppress(DamagedError):
            whole = sha256()
            for count, piece in enumerate(pieces, 1):
                whole.update(contents.read(store, piece))
                if whole.digest() == digest:
                    contents.Writer(store).put_pieces(contents.read(store, one) for one in pieces[:count])
                    return


class _Found(NamedTuple):
    event: _Row
    changes: list[_Row]


def _take_events(store: Store, trusted: set[int]) -> Salvaged:
    db, salvaged = store.db, Salvaged([], [], [])
    limit = store.value("SELECT count(*) FROM found_event_log") + _MAX_HOLE_LENGTH
    ends = dict(store.rows("SELECT source, max(id) FROM found_event_log WHERE id < ? GROUP BY source", limit))
    db.execute(
        "CREATE TEMP TABLE found_redactions (id INTEGER PRIMARY KEY, digest); INSERT OR REPLACE INTO found_redactions"
        " SELECT CAST(j.key AS INTEGER), j.value FROM found_event_log e, json_each(iif(json_valid(facts), facts, '{}'),"
        f" '$.payloads') j WHERE kind IN ({TOMBSTONE_KINDS}) ORDER BY e.id"
    )
    previous, event_id, at = chain.GENESIS, 1, None
    while True:
        candidates = _rows(
            store, "SELECT * FROM found_event_log WHERE id = ? ORDER BY source, recorded_at DESC", event_id
        )
        events = [row for row in candidates if row["source"] in trusted]
        change_sets = {source: rows for source, rows in _change_sets(store, event_id).items() if source in trusted}
        found = next(_fitting(previous, events, change_sets), None)
        if found is None and all(event_id > ends.get(source, 0) for source in trusted):
            break
        if found:
            # A source with another sound event in this place holds another history from here on.
            agreeing = {row["source"] for row in events if row["hash"] == found.event["hash"]}
            others = [row for row in events if row["source"] not in agreeing]
            trusted -= {row["source"] for row in others if any(_fitting(previous, [row], change_sets))}
        else:
            longest = max([[], *change_sets.values()], key=len)
            changes = [row for row in longest if _is_usable_change(row)]
            if event := next(filter(_is_usable_event, events), None):
                found = _Found(event, changes)
                if salvaged.lost[-1:] != [event_id - 1]:  # after a loss, the hash that it was built on is unknown
                    salvaged.doubtful.append(event_id)
            else:
                found = _placeholder(store, event_id, previous, at, changes)
                salvaged.lost.append(event_id)
        _insert(store, found, salvaged)
        previous, at, event_id = found.event["hash"], found.event["recorded_at"], event_id + 1
    db.execute(
        "INSERT INTO erased_payloads (event_id, tombstone_id)"
        " SELECT x.id, min(e.id) FROM event_log e, json_each(e.facts, '$.payloads') j"
        f" JOIN event_log x ON x.id = CAST(j.key AS INTEGER) WHERE e.kind IN ({TOMBSTONE_KINDS}) GROUP BY x.id"
    )
    return salvaged


def _change_sets(store: Store, event_id: int) -> dict[int, list[_Row]]:
    select = "SELECT * FROM found_change_log WHERE event_id = ? GROUP BY source, path ORDER BY source, path"
    return {source: list(rows) for source, rows in groupby(_rows(store, select, event_id), lambda row: row["source"])}


def _fitting(previous: bytes, events: list[_Row], change_sets: dict[int, list[_Row]]) -> Iterator[_Found]:
    for event, changes in product(events, [*change_sets.values(), []]):
        if _hash(previous, event, changes) == event["hash"]:
            yield _Found(event, changes)


def _hash(previous: bytes, event: _Row, changes: list[_Row]) -> bytes:
    rows = (tuple(change[name] for name in _CHANGE) for change in changes)
    return chain.event_hash(previous, tuple(event[name] for name in _HEADER), rows)


def _placeholder(store: Store, event_id: int, previous: bytes, at: str | None, changes: list[_Row]) -> _Found:
    usable = filter(_is_usable_event, _rows(store, "SELECT * FROM found_event_log ORDER BY id"))
    at = at or next((row["recorded_at"] for row in usable), clock.now())
    event: _Row = dict.fromkeys(_HEADER)
    event |= {"id": event_id, "at": at, "recorded_at": at, "origin": store.origin, "kind": LOST}
    event |= {"workspace_id": MAIN_WORKSPACE, "format": FORMAT_VERSION}
    event |= {name: changes[0][name] for name in ("workspace_id", "step_id") if changes}
    return _Found(event | {"hash": _hash(previous, event, changes)}, changes)


def _insert(store: Store, found: _Found, salvaged: Salvaged) -> None:
    event, event_id = found.event, found.event["id"]
    is_repeat = event["key"] and store.value("SELECT 1 FROM event_log WHERE key = ?", event["key"])
    _put(store, "event_log", event | {"key": None} if is_repeat else event)
    for change in found.changes:
        _put(store, "change_log", change)
    if digest := event["payload_digest"]:
        redaction = store.value("SELECT digest FROM found_redactions WHERE id = ?", event_id)
        wanted = digest.hex() if redaction is None else redaction  # so that no older copy brings erased text back
        payloads = _rows(store, "SELECT * FROM found_event_payloads WHERE event_id = ?", event_id)
        if sound := [row for row in payloads if chain.payload_digest(row["salt"], row["body"]).hex() == wanted]:
            _put(store, "event_payloads", sound[0])
        elif wanted:
            salvaged.without_text.append(event_id)


def _is_usable_event(row: _Row) -> bool:
    """Whether a header that no hash confirms has the types that its readers need."""
    try:
        facts = json.loads(row["facts"] or "{}")
        is_dated = all(datetime.fromisoformat(row[name]).tzinfo for name in ("at", "recorded_at"))
    except (ValueError, RecursionError):
        return False
    is_in_order = len(row["hash"]) == 32 and (row["step_id"] is None or 0 < row["step_id"] <= row["id"])
    return is_dated and is_in_order and isinstance(facts, dict) and (row["kind"] != "tool.start" or "effect" in facts)


def _is_usable_change(row: _Row) -> bool:
    both = ([row[prefix + name] for name in ("sha256", "mode", "size")] for prefix in ("old_", ""))
    sides = [side for side in both if side[1] is not None]
    has_sound_sides = all(
        len(digest or b"") in (0, 32) and 0 <= mode < 1 << 16 and (size or 0) >= 0 for digest, mode, size in sides
    )
    is_inside = b"\0" not in row["path"] and {b"", b".", b".."}.isdisjoint(row["path"].split(b"/"))
    return bool(sides) and has_sound_sides and is_inside and 0 < row["step_id"] <= row["event_id"]
