"""Recording changes that no hook announces: edits outside any agent, and the progress of a long `devs run`."""

import time

from devs.core.capture import calls, sessions, spool
from devs.core.capture.observe import observing
from devs.core.store import queries
from devs.core.store.store import Store

QUIET_SECONDS = 2.0  # changes have settled once there has been none for this long
RESTLESS_SECONDS = 15.0  # and are recorded anyway once they have waited this long
_BURST = 10  # recordings that may follow each other closely
_SUSTAINED_SECONDS = 60.0  # after which there is one in this time, so that a restless file cannot flood the log
_SCAN_SHARE = 50  # without a watcher, scans take one part in this many of the time


class Throttle:
    """A rate limit for background scans. Times are by time.monotonic."""

    def __init__(self) -> None:
        self._paid_until = 0.0
        self._not_before = 0.0

    def due(self, first_change: float, last_change: float) -> float:
        return max(min(last_change + QUIET_SECONDS, first_change + RESTLESS_SECONDS), self.earliest())

    def earliest(self) -> float:
        return max(self._not_before, self._paid_until - (_BURST - 1) * _SUSTAINED_SECONDS)

    def spend(self, now: float) -> None:
        self._paid_until = max(self._paid_until, now) + _SUSTAINED_SECONDS

    def wait(self, until: float) -> None:
        self._not_before = until


def polling_pause(scan_seconds: float) -> float:
    return max(QUIET_SECONDS, scan_seconds * _SCAN_SHARE)


def settle(store: Store, throttle: Throttle, *, full: bool = False) -> bool:
    """Record what has changed. Returns False, having done nothing, while a tool call may be writing."""
    with store.impatient(), store.lock():
        spool.drain(store)  # a call's start may be waiting there
        if _is_a_call_writing(store):
            return False
        with observing(store, full=full) as observation:
            # Only `devs run` can be open, and its process is known to be alive.
            observation.attribute(doubted=())
    if observation.changes:
        throttle.spend(time.monotonic())
    return True


def _is_a_call_writing(store: Store) -> bool:
    writers = {call.session_id for call in calls.open_calls(store) if call.effect in ("edit", "any")}
    if not writers:
        return False
    return bool(writers - {member for one in sessions.dead(store) for member in queries.with_subagents(store, one)})
