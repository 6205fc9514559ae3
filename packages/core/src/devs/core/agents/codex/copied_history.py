"""Finds where the history ends that a Codex fork or subagent copied from its parent."""

import re
from datetime import datetime

from devs.core.agents.fields import whole_number
from devs.core.agents.transcripts.reader import Reader, Record, as_text

TIME_ORDERED_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7")
COUNTED_ID = re.compile(r"(?:auto-compact-)?\d*")  # begins again in every process
SECONDS_TO_COPY_A_PARENT = 2
MAX_SECONDS_BETWEEN_COPIES = 0.25


def is_copied_from_parent(reader: Reader, record: Record, payload: Record) -> bool:
    """Go by the best evidence that the rollout has: ordinals, then the turns' ids, then times."""
    state = reader.state
    if state["first_own_ordinal"] and (ordinal := whole_number(record.get("ordinal"))) is not None:
        return bool(state["is_fork"] and ordinal < state["first_own_ordinal"])
    turn, thread, parent = as_text(payload.get("turn_id")), state["thread"], state.get("copied_from")
    if TIME_ORDERED_ID.match(turn) and TIME_ORDERED_ID.match(thread):
        # These ids begin with their time, and a turn older than the thread cannot be its own.
        state.update(copying=state["is_fork"] and turn[:13] < thread[:13], has_turn_ids=True)
    elif not COUNTED_ID.fullmatch(turn) and (not state.get("copying") or reader.is_known(f"thread {parent or thread}")):
        # The turn stays with whichever of the two was read first. It is also noted for this thread's own forks.
        reader.is_copy(f"thread {thread}", thread)
        copies = [reader.is_copy(f"{owner} {turn}", thread) for owner in (parent, thread) if owner]
        state.update(copying=any(copies), has_turn_ids=True)
    elif state["is_fork"] and not state.get("has_turn_ids") and state["began"]:
        state["copying"] = _seems_copied(state)
    return bool(state.get("copying"))


def _seems_copied(state: Record) -> bool:
    """A copy keeps the times of the original, or is stamped anew in one burst after the parent's own header."""
    at = datetime.fromisoformat(state["at"])
    elapsed = (at - datetime.fromisoformat(state["began"])).total_seconds()
    before, state["elapsed"] = state.get("elapsed", 0), elapsed
    in_burst = before >= 0 and (elapsed < SECONDS_TO_COPY_A_PARENT or elapsed - before < MAX_SECONDS_BETWEEN_COPIES)
    return elapsed < 0 or (in_burst and bool(state.get("copying")))
