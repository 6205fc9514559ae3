"""Noticing that the same call keeps failing in the same way."""

import re
from typing import NamedTuple

from devs.core.store import log
from devs.core.store.queries import StepRow
from devs.core.store.store import Store
from devs.core.work.briefing import gather

TIMES = 3
_MAX_STEPS = 60
# What differs between two runs that fail alike: durations, clock times, addresses and process ids.
_NOISE = r"\d+(?:\.\d+)? ?(?:[mµn]?s|secs?|seconds)\b|\d\d:\d\d:[\d.,]+|0x[0-9a-f]{6,}|(?i:pg?id):? \d+"


class LoopRow(NamedTuple):
    session_id: str
    call: str
    times: int
    first_step: int
    last_step: int


def find(store: Store, session: str) -> LoopRow | None:
    """The run of like failures with which the session's calls end. Calls that only read do not break a run."""
    run: list[StepRow] = []
    signature = None
    for step in gather.last_steps(store, session, _MAX_STEPS):
        if step.kind != "tool" or step.status == "running":
            continue
        if step.status != "error":
            if log.facts_of(store, step.id).get("effect") == "read":
                continue
            break
        call = log.payload_of(store, step.id)
        output = re.sub(_NOISE, "", gather.output_text(store, step.id)[-4000:])
        this = (call.get("tool"), call.get("command") or call.get("input"), output)
        if run and this != signature:
            break
        signature = this
        run.append(step)
    return LoopRow(session, run[0].summary, len(run), run[-1].id, run[0].id) if len(run) >= TIMES else None
