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
from devs.core.store import chain, contents
from devs.core.store.store import MAIN_WORKSPACE, Store

_MAX_HOLE_LENGTH = 1_000_000  # events; an id further out than this is garbage
_TYPES = {"i": int, "t": str, "b": bytes, "n": type(None)}
# For each table, the types of its columns as stored. A capital may also be NULL, as the column that is the rowid is.
_SHAPES = {
    "events": "nBttttiTITBb",
    "payloads": "nbt",
    "contents": "nbitIitb",
    "changes": "ibiitBIIBIIiiTT",
    "pieces": "iii",
}
_WITH_ROWID = ("events", "payloads", "contents")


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
    db, recorder_id = store.db, None
    by_size = {(len(shape), name in _WITH_ROWID): name for name, shape in _SHAPES.items()}
    for name, shape in _SHAPES.items():
        columns = ", ".join(f"c{number}" for number in range(1, len(shape)))
        db.execute(f"CREATE TEMP TABLE found_{name} (source INTEGER, id INTEGER, {columns})")
    for number, source in enumerate(sources):
        for done, (rowid, row) in enumerate(carve(source.database, source.wal)):
            table = by_size.get((len(row), rowid is not None))
            if table and all(map(_fits, row, _SHAPES[table])):
                values = (number, row[0] if rowid is None else rowid, *row[1:])
                db.execute(f"INSERT INTO found_{table} VALUES ({','.join('?' * len(values))})", values)
            elif len(row) == 2 and row[0] == "id" and isinstance(row[1], str) and len(row[1]) == 32:
                recorder_id = recorder_id or row[1]
            if store.progress and done % 1000 == 0:
                store.progress("Reading what is left", done, None)
    for name in _SHAPES:
        db.execute(f"CREATE INDEX found_{name}_by_id ON found_{name} (id, source)")
    if recorder_id:
        db.execute("UPDATE recorder_info SET value = ? WHERE name = 'id'", (recorder_id,))


def _fits(value: object, letter: str) -> bool:
    return type(value) is _TYPES[letter.lower()] or (value is None and letter.isupper())


def _take_contents(store: Store) -> None:
    """Bases and pieces have lower ids than what needs them. One source's gap may be filled by the next, so go twice."""
    writer = contents.Writer(store)
    select = "SELECT source, id, c1, c2, c3, c4, c7 FROM found_contents ORDER BY id, source"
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
    return store.column("SELECT DISTINCT c1 FROM found_contents WHERE id = ? AND source = ?", content_id, source)


def _take_pieces(store: Store, source: int, content_id: int, digest: bytes) -> None:
    """Other indexes also hold three integers, so there can be several candidates for one piece."""
    rows = store.rows(
        "SELECT DISTINCT p.c1, c.c1 FROM found_pieces p JOIN found_contents c ON c.id = p.c2 AND c.source = p.source"
        " WHERE p.id = ? AND p.source = ? AND p.c2 < p.id ORDER BY 1",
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
    header: tuple[Any, ...]
    hash: bytes
    changes: list[Any]  # rows of change_log


def _take_events(store: Store, trusted: set[int]) -> Salvaged:
    db, salvaged = store.db, Salvaged([], [], [])
    limit = store.value("SELECT count(*) FROM found_events") + _MAX_HOLE_LENGTH
    ends = dict(store.rows("SELECT source, max(id) FROM found_events WHERE id < ? GROUP BY source", limit))
    db.execute(
        "CREATE TEMP TABLE found_redactions (id INTEGER PRIMARY KEY, digest); INSERT OR REPLACE INTO found_redactions"
        " SELECT CAST(j.key AS INTEGER), j.value FROM found_events e, json_each(iif(json_valid(c9), c9, '{}'),"
        " '$.payloads') j WHERE c5 = 'erase' ORDER BY e.id"
    )
    previous, event_id, at = chain.GENESIS, 1, None
    while True:
        headers = store.rows("SELECT * FROM found_events WHERE id = ? ORDER BY source, c3 DESC", event_id)
        headers = [row for row in headers if row[0] in trusted]
        change_sets = {source: rows for source, rows in _change_sets(store, event_id).items() if source in trusted}
        found = next(_fitting(previous, headers, change_sets), None)
        if found is None and all(event_id > ends.get(source, 0) for source in trusted):
            break
        if found:
            # A source with another sound event in this place holds another history from here on.
            agreeing = {row[0] for row in headers if row[-1] == found.hash}
            others = [row for row in headers if row[0] not in agreeing]
            trusted -= {row[0] for row in others if any(_fitting(previous, [row], change_sets))}
        else:
            longest = max([[], *change_sets.values()], key=len)
            changes = [row for row in longest if _is_usable_change(row)]
            if header := next(filter(_is_usable_header, headers), None):
                found = _Found(header[1:-1], header[-1], changes)
                if salvaged.lost[-1:] != [event_id - 1]:  # after a loss, the hash that it was built on is unknown
                    salvaged.doubtful.append(event_id)
            else:
                found = _placeholder(store, event_id, previous, at, changes)
                salvaged.lost.append(event_id)
        _insert(store, found, salvaged)
        previous, at, event_id = found.hash, found.header[3], event_id + 1
    db.execute(
        "INSERT INTO erased_payloads SELECT x.id, min(e.id) FROM event_log e, json_each(e.facts, '$.payloads') j"
        " JOIN event_log x ON x.id = CAST(j.key AS INTEGER) WHERE e.kind = 'erase' GROUP BY x.id"
    )
    return salvaged


def _change_sets(store: Store, event_id: int) -> dict[int, list[Any]]:
    rows = store.rows("SELECT * FROM found_changes WHERE id = ? GROUP BY source, c1 ORDER BY source, c1", event_id)
    return {source: [row[1:] for row in group] for source, group in groupby(rows, lambda row: row[0])}


def _fitting(previous: bytes, headers: list[Any], change_sets: dict[int, list[Any]]) -> Iterator[_Found]:
    for header, changes in product(headers, [*change_sets.values(), []]):
        if _hash(previous, header[1:-1], changes) == header[-1]:
            yield _Found(header[1:-1], header[-1], changes)


def _hash(previous: bytes, header: tuple[Any, ...], changes: list[Any]) -> bytes:
    in_hashed_order = ((row[1], *row[4:11], row[12], row[13], row[11]) for row in changes)
    return chain.event_hash(previous, header, in_hashed_order)


def _placeholder(store: Store, event_id: int, previous: bytes, at: str | None, changes: list[Any]) -> _Found:
    workspace, step = changes[0][2:4] if changes else (MAIN_WORKSPACE, None)
    usable = filter(_is_usable_header, store.stream("SELECT * FROM found_events ORDER BY id"))
    at = at or next((row[4] for row in usable), clock.now())
    header = (event_id, None, at, at, store.origin, LOST, workspace, None, step, None, None)
    return _Found(header, _hash(previous, header, changes), changes)


def _insert(store: Store, found: _Found, salvaged: Salvaged) -> None:
    db, (event_id, key, *rest) = store.db, found.header
    if key and store.value("SELECT 1 FROM event_log WHERE key = ?", key):
        key = None
    db.execute("INSERT INTO event_log VALUES (?,?,?,?,?,?,?,?,?,?,?,?)", (event_id, key, *rest, found.hash))
    db.executemany("INSERT INTO change_log VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)", found.changes)
    if digest := rest[-1]:
        redaction = store.value("SELECT digest FROM found_redactions WHERE id = ?", event_id)
        wanted = digest.hex() if redaction is None else redaction  # so that no older copy brings erased text back
        payloads = store.rows("SELECT c1, c2 FROM found_payloads WHERE id = ?", event_id)
        if sound := [row for row in payloads if chain.payload_digest(*row).hex() == wanted]:
            db.execute("INSERT INTO event_payloads VALUES (?,?,?)", (event_id, *sound[0]))
        elif wanted:
            salvaged.without_text.append(event_id)


def _is_usable_header(row: Any) -> bool:
    """No hash vouches for it, so it must at least not break whatever reads it."""
    _, event_id, _, at, recorded_at, _, kind, _, _, step, stated, _, stored = row
    try:
        facts = json.loads(stated or "{}")
        is_dated = all(datetime.fromisoformat(one).tzinfo for one in (at, recorded_at))
    except (ValueError, RecursionError):
        return False
    is_in_order = len(stored) == 32 and (step is None or 0 < step <= event_id)
    return is_dated and is_in_order and isinstance(facts, dict) and (kind != "tool.start" or "effect" in facts)


def _is_usable_change(row: Any) -> bool:
    event_id, path, _, step = row[:4]
    sides = [side for side in (row[5:8], row[8:11]) if side[1] is not None]
    has_sound_sides = all(
        len(digest or b"") in (0, 32) and 0 <= mode < 1 << 16 and (size or 0) >= 0 for digest, mode, size in sides
    )
    is_inside = b"\0" not in path and {b"", b".", b".."}.isdisjoint(path.split(b"/"))
    return bool(sides) and has_sound_sides and is_inside and 0 < step <= event_id
