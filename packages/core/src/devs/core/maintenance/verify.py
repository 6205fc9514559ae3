"""Proving that the recorder is whole."""

from collections.abc import Iterator
from contextlib import suppress

import apsw
from pydantic import Field

from devs.core.base.errors import DevsError
from devs.core.base.models import Result
from devs.core.capture import spool
from devs.core.git.exclusion import tracked_warning
from devs.core.maintenance import checks
from devs.core.maintenance.replay import Replay, sibling
from devs.core.protect import upkeep
from devs.core.store import chain
from devs.core.store.store import Store
from devs.core.store.survivor import noted_heads


class Problem(Result):
    check: str  # database, chain, head, expect, contents, derived, schema or vault
    message: str
    step: int | None = None


class Verification(Result):
    ok: bool
    head: str  # the last event's hash: note it, and check it later with `expect`
    events: int
    contents: int
    problems: list[Problem]
    notes: list[str] = Field(default_factory=list)


def verify(store: Store, *, expect: str | None = None) -> Verification:
    if expect is not None:
        expect = expect.strip()
        if len(expect) != 64 or expect.lower().strip("0123456789abcdef"):
            raise DevsError("a head is 64 hexadecimal digits", "devs verify")
    result = Verification(ok=False, head="", events=0, contents=0, problems=[])
    with sibling(store) as other:
        noted = [] if store.copy else noted_heads(store.survivor_folder)
        replay, links = Replay(other), checks.Chain(other)
        with other.reading():
            for name, faults in (
                ("database", checks.database(other)),
                ("database", _count(other, result)),
                ("chain", links.faults()),
                ("head", checks.heads(other, noted)),
                ("expect", checks.expected(other, expect)),
                ("contents", checks.stored_contents(other)),
                ("derived", checks.derived(other, replay)),
                ("schema", checks.schema(other)),
            ):
                result.problems += [Problem(**fault._asdict()) for fault in checks.collect(name, faults)]
    bad_copies, elsewhere = ([], []) if store.copy or result.problems else upkeep.check(store)
    result.problems += [Problem(check="vault", **fault._asdict()) for fault in bad_copies]
    result.ok = not result.problems
    damaged = sorted({*links.excused, *_recoveries_with_losses(store)})
    result.notes = [f"Some events before step {step} were lost or altered: devs show {step}" for step in damaged]
    if not store.copy:
        result.notes += _reservations(store, is_end_checked=bool(noted or expect))
    if elsewhere:
        steps = ", ".join(map(str, elsewhere[-20:]))
        result.notes.append(f"The vault lacks what was saved for step {steps}, so undo cannot bring it back.")
    return result


def _recoveries_with_losses(store: Store) -> list[int]:
    with suppress(apsw.Error, UnicodeDecodeError):  # which the checks have reported
        return store.column(
            "SELECT s.id FROM step_rows s JOIN event_log e USING (id) WHERE s.kind = 'recover'"
            " AND facts ->> 'lost' + facts ->> 'altered' + facts ->> 'lost_versions'"
        )
    return []


def _reservations(store: Store, *, is_end_checked: bool) -> Iterator[str]:
    if warning := tracked_warning(store.location.project):
        yield warning
    if not is_end_checked:
        yield "Not checked: whether the latest events are missing. No survivor says where the record ended."
    if spool.waiting(store.location):
        yield "Some events are spooled and not in the record yet: devs status"


def _count(store: Store, result: Verification) -> Iterator[checks.Fault]:
    result.events, head = store.row("SELECT id, hash FROM event_log ORDER BY id DESC LIMIT 1") or (0, chain.GENESIS)
    result.head, result.contents = head.hex(), store.value("SELECT count(*) FROM contents")
    yield from ()
