"""Cutting old, bulky tool output down to its two ends. As in an erasure, an event vouches for what is left."""

import json
import re
from typing import NamedTuple

from devs.core.base import clock
from devs.core.privacy.payloads import clean
from devs.core.privacy.secrets import Masker
from devs.core.search import writer as search_index
from devs.core.store import log, redactions, write_lock
from devs.core.store.events import upkeep as upkeep_events
from devs.core.store.store import Store

BULKY_SIZE = 2000  # characters of a call's stored result
_KEPT_LENGTH = 600  # of each text. A test run's summary is at its end, and an error at either.
_CUT_MARK = r"\[(\d+ (?:characters|more items)) cut\]"
_BATCH = 50  # results for each transaction, so that a hook hardly ever meets the lock
_BULKY_RESULTS = (
    "SELECT id, step_id, body FROM event_log JOIN event_payloads ON event_id = id"
    " WHERE id > ? AND kind = 'tool.end' AND at <= ? AND length(body) > ? ORDER BY id LIMIT ?"
)


class Aged(NamedTuple):
    outputs: int = 0
    saved_bytes: int = 0


def age_output(store: Store, days: int, *, dry_run: bool) -> Aged:
    """Call it under the upkeep lock, which keeps an erasure out."""
    before, last = clock.ago(days * 86400), log.last_event_id(store)
    outputs = saved = after = 0
    while rows := store.rows(_BULKY_RESULTS, after, before, BULKY_SIZE, _BATCH):
        after = rows[-1][0]
        bodies, steps = {}, []
        for event_id, step_id, body in rows:
            if shorter := _shortened(body):
                bodies[event_id] = shorter
                steps.append(step_id)
                saved += len(body.encode()) - len(shorter.encode())
        outputs += len(bodies)
        if bodies and not dry_run:
            left = {event_id: redactions.salted(body) for event_id, body in bodies.items()}
            write_lock.give_way(store.location.recorder_dir)
            with store.transaction():
                search_index.forget_steps(store, steps)
                redactions.replace(store, left, log.append(store, upkeep_events.age(redactions.digests(left))))
        if store.progress:
            store.progress("Ageing out tool output", min(after, last), last)
    if outputs and not dry_run:
        search_index.compact_history(store)
    return Aged(outputs, saved)


def _shortened(body: str) -> str | None:
    """None where too little would be gained, as for an output that was aged out before."""
    payload = json.loads(body)
    ends = log.encode_payload(clean(payload.get("output"), Masker(), _KEPT_LENGTH))
    ends, marks = re.subn(_CUT_MARK, r"[\1 aged out]", ends)
    shorter = log.encode_payload(payload | {"output": json.loads(ends)})
    return shorter if marks and len(shorter) < len(body) // 2 else None
