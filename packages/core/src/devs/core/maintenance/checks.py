"""Each way in which a recorder can be unsound. All of them stream, so memory stays flat however long the history."""

import json
from collections.abc import Iterable, Iterator
from hashlib import sha256
from itertools import islice
from typing import NamedTuple

import apsw

from devs.core.base import paths
from devs.core.base.errors import DamagedError
from devs.core.maintenance import tables
from devs.core.maintenance.replay import Replay
from devs.core.store import chain, contents, log
from devs.core.store.redactions import TOMBSTONE_KINDS
from devs.core.store.rows import CHANGE_COLUMNS
from devs.core.store.store import Store
from devs.core.store.survivor import Head

_MAX_FAULTS = 100
_FACTS_OF_ERASURES = f"FROM event_log e, json_each(e.facts, '$.{{}}') j WHERE e.kind IN ({TOMBSTONE_KINDS}, 'recover')"


class Fault(NamedTuple):
    check: str
    message: str
    step: int | None = None


def collect(check: str, faults: Iterable[Fault]) -> list[Fault]:
    """Run one check. What is too damaged to be checked is a fault as well."""
    found: list[Fault] = []
    try:
        found.extend(islice(faults, _MAX_FAULTS))
    except (apsw.CorruptError, apsw.NotADBError, apsw.SQLError, ValueError, TypeError) as error:
        found.append(Fault(check, f"it cannot be read: {error}"))
    return found


def database(store: Store) -> Iterator[Fault]:
    for (report,) in store.stream("PRAGMA main.integrity_check"):
        yield from (Fault("database", line) for line in report.splitlines() if line != "ok" and line[0] != "*")


def schema(store: Store) -> Iterator[Fault]:
    for one in tables.missing(store):
        yield Fault("schema", f"the {one.type} {one.name} was dropped or redefined")


class Chain:
    """Checks the hash chain. Faults are accepted if a later `recover` event holds their digest."""

    def __init__(self, store: Store) -> None:
        self.excused: list[int] = []  # such events
        self.digest = sha256()  # of the faults since the last of them
        self._store = store
        self._faults: list[Fault] = []

    def faults(self) -> Iterator[Fault]:
        store = self._store
        store.db.execute(
            "DROP TABLE IF EXISTS temp.redactions; CREATE TEMP TABLE redactions (event_id INTEGER PRIMARY KEY, digest);"
            " INSERT OR REPLACE INTO redactions SELECT CAST(j.key AS INTEGER), j.value"
            f" {_FACTS_OF_ERASURES.format('payloads')} ORDER BY e.id"
        )
        previous, expected_id, total = chain.GENESIS, 1, log.last_event_id(store)
        for *header, stored, salt, body, redaction, has_changes in store.stream(
            f"SELECT {chain.HEADER_COLUMNS}, hash, salt, body, r.digest,"
            " EXISTS (SELECT 1 FROM change_log WHERE event_id = e.id) FROM event_log e"
            " LEFT JOIN event_payloads p ON p.event_id = e.id LEFT JOIN redactions r ON r.event_id = e.id ORDER BY e.id"
        ):
            event_id, kind, (step, facts, digest) = header[0], header[5], header[8:11]
            select = f"SELECT {CHANGE_COLUMNS} FROM change_log WHERE event_id = ? ORDER BY path"
            computed = chain.event_hash(previous, tuple(header), store.stream(select, event_id) if has_changes else ())
            held = None if body is None else chain.payload_digest(salt, body)
            seen = (event_id, stored, computed, held)
            if event_id != expected_id:
                first = _first_step_from(store, expected_id)
                self._note(f"events {expected_id} to {event_id - 1} are missing", first, seen)
            elif computed != stored:
                self._note(f"event {event_id} or its file changes were altered", step, seen)
            elif held != (digest if redaction is None else bytes.fromhex(redaction) or None):
                self._note(f"the payload of event {event_id} was altered or removed", step, seen)
            if (
                kind == "recover"
                and self._faults
                and json.loads(facts or "{}").get("faults") == self.digest.hexdigest()
            ):
                self.excused.append(event_id)
                self.digest, self._faults = sha256(), []
            previous, expected_id = stored, event_id + 1
            if store.progress and event_id % 1000 == 0:
                store.progress("Checking the chain", event_id, total)
        yield from self._faults

    def _note(self, message: str, step: int | None, seen: object) -> None:
        self.digest.update(repr(seen).encode())
        if len(self._faults) < _MAX_FAULTS:
            self._faults.append(Fault("chain", message, step))


def _first_step_from(store: Store, event_id: int) -> int:
    """The first step at or after an event, from the derived tables, which outlast deleted events."""
    return int(store.value("SELECT min(id) FROM main.step_rows WHERE end_event_id >= ?", event_id) or event_id)


def heads(store: Store, noted: Iterable[Head]) -> Iterator[Fault]:
    """`noted` must have been read before the transaction began, or it may be ahead of it."""
    last = log.last_event_id(store)
    for head in noted:
        if head.event_id > last:
            cause = f"the record ends at event {last}, but it once reached {head.event_id}"
            yield Fault("head", f"{cause}: it was cut, or the power failed", _first_step_from(store, last + 1))
        elif not head.is_in(store.db):
            step = store.value("SELECT step_id FROM event_log WHERE id = ?", head.event_id)
            yield Fault("head", f"event {head.event_id} is not the one first recorded under that number", step)


def expected(store: Store, expect: str | None) -> Iterator[Fault]:
    if expect and not store.value("SELECT 1 FROM event_log WHERE hex(hash) = upper(?)", expect):
        yield Fault("expect", f"{expect} is not in the chain")


def unsound_contents(store: Store) -> Iterator[bytes]:
    total = store.value("SELECT count(*) FROM contents")
    for done, (digest, plain) in enumerate(contents.walk(store)):
        if plain is None:
            yield digest
        if store.progress:
            store.progress("Checking file versions", done, total)
    for (digest,) in store.stream("SELECT sha256 FROM contents WHERE codec = 'pieces'"):
        try:
            contents.check(store, digest)
        except DamagedError:
            yield digest


def missing_contents(store: Store) -> Iterator[tuple[bytes, bytes, int | None]]:
    """The hash, a path and a step of each version that is gone although nothing in the record dropped it."""
    store.db.execute(
        "DROP TABLE IF EXISTS temp.dropped; CREATE TEMP TABLE dropped (sha256 TEXT PRIMARY KEY) WITHOUT ROWID;"
        f" INSERT OR IGNORE INTO dropped SELECT upper(j.value) {_FACTS_OF_ERASURES.format('contents')}"
    )
    yield from store.stream(
        "SELECT wanted, path, min(step_id) FROM ("
        "   SELECT old_sha256 AS wanted, path, step_id FROM change_log WHERE event_id > ?1"
        "   UNION ALL SELECT sha256, path, NULL FROM main.current_files f"
        "   WHERE NOT EXISTS (SELECT 1 FROM main.workspace_rows WHERE id = f.workspace_id AND removed_at IS NOT NULL)"
        "   UNION ALL SELECT c.sha256, c.path, s.step_id FROM change_log c CROSS JOIN main.snapshot_rows s"
        "   WHERE c.event_id <= ?1 AND NOT EXISTS (SELECT 1 FROM contents WHERE sha256 = c.sha256) AND name IS NOT NULL"
        "   AND s.workspace_id = c.workspace_id AND s.step_id >= c.event_id AND NOT EXISTS (SELECT 1 FROM change_log"
        "   WHERE workspace_id = c.workspace_id AND path = c.path AND event_id > c.event_id AND event_id <= s.step_id)"
        ") WHERE length(wanted) AND NOT EXISTS (SELECT 1 FROM contents WHERE sha256 = wanted)"
        " AND hex(wanted) NOT IN dropped GROUP BY wanted",
        store.value("SELECT max(through) FROM main.content_drops WHERE pruned") or 0,
    )


def stored_contents(store: Store) -> Iterator[Fault]:
    for digest in unsound_contents(store):
        yield Fault("contents", f"content {digest.hex()[:12]} is damaged")
    for digest, path, step in missing_contents(store):
        yield Fault("contents", f"content {digest.hex()[:12]}, a version of {paths.escape(path)}, is missing", step)


def derived(store: Store, replay: Replay) -> Iterator[Fault]:
    replay.catch_up()
    for name in replay.differing():
        yield Fault("derived", f"the table {name} is not what the record gives")


def record(store: Store, noted: Iterable[Head]) -> list[Fault]:
    """The faults that cannot be mended in place."""
    with store.reading():
        found = collect("database", database(store))
        return found or collect("chain", Chain(store).faults()) + collect("head", heads(store, noted))
