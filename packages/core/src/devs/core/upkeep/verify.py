"""Proving that the recorder is whole."""

from collections.abc import Iterator
from itertools import islice

from devs.core.base.errors import DamagedError
from devs.core.base.models import Result
from devs.core.store import chain, contents
from devs.core.store.rows import CHANGE_COLUMNS
from devs.core.store.store import Store

_MOST_PROBLEMS = 100


class Problem(Result):
    check: str
    message: str
    step: int | None = None


class Verification(Result):
    ok: bool
    head: str  # the last event's hash: note it, and check it later with `expect`
    events: int
    contents: int
    problems: list[Problem]


def verify(store: Store, *, expect: str | None = None) -> Verification:
    with store.reading():
        checks = (_database(store), _chain(store), _contents(store), _expected(store, expect))
        problems = [problem for check in checks for problem in islice(check, _MOST_PROBLEMS)]
        events, head = store.row("SELECT id, hash FROM event_log ORDER BY id DESC LIMIT 1") or (0, chain.GENESIS)
        count = store.value("SELECT count(*) FROM contents")
    return Verification(ok=not problems, head=head.hex(), events=events, contents=count, problems=problems)


def _database(store: Store) -> Iterator[Problem]:
    for message in store.column("PRAGMA integrity_check"):
        if message != "ok":
            yield Problem(check="database", message=message)


def _chain(store: Store) -> Iterator[Problem]:
    previous, expected_id = chain.GENESIS, 1
    for *header, stored, salt, body, tombstone in store.stream(
        "SELECT e.*, salt, body, tombstone_id FROM event_log e LEFT JOIN event_payloads p ON p.event_id = e.id"
        " LEFT JOIN erased_payloads x ON x.event_id = e.id ORDER BY e.id"
    ):
        event_id, step, digest = header[0], header[8], header[10]
        changes = store.stream(f"SELECT {CHANGE_COLUMNS} FROM change_log WHERE event_id = ? ORDER BY path", event_id)
        if event_id != expected_id:
            yield Problem(check="chain", message=f"events {expected_id} to {event_id - 1} are missing", step=step)
        elif chain.event_hash(previous, tuple(header), changes) != stored:
            yield Problem(check="chain", message=f"event {event_id} or its file changes were altered", step=step)
        elif not tombstone and digest != (chain.payload_digest(salt, body) if body is not None else None):
            yield Problem(check="chain", message=f"the payload of event {event_id} was altered or removed", step=step)
        previous, expected_id = stored, event_id + 1


def _contents(store: Store) -> Iterator[Problem]:
    for (digest,) in store.stream("SELECT sha256 FROM contents ORDER BY id"):
        try:
            contents.check(store, digest)
        except DamagedError as error:
            yield Problem(check="contents", message=error.message)
    held = "SELECT 1 FROM contents c WHERE c.sha256 = f.sha256"
    for (digest,) in store.stream(f"SELECT sha256 FROM current_files f WHERE length(sha256) AND NOT EXISTS ({held})"):
        yield Problem(check="contents", message=f"content {digest.hex()[:12]} of a current file is missing")


def _expected(store: Store, expect: str | None) -> Iterator[Problem]:
    if expect and not store.value("SELECT 1 FROM event_log WHERE hex(hash) = upper(?)", expect.strip()):
        yield Problem(check="expect", message=f"{expect} is not in the chain")
