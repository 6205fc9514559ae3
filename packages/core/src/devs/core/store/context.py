"""What belongs to one request rather than to the open recorder, which may serve many."""

import time
from collections.abc import Callable
from typing import NamedTuple, TypedDict

from devs.core.base.settings import Settings
from devs.core.store.connection import BUSY_SECONDS

MIN_LOCK_WAIT = 0.25  # seconds for which a lock is waited for even when time is up

# Called with what is being done, how much is done, and how much there is if that is known.
Progress = Callable[[str, int, int | None], None]


class Context(NamedTuple):
    """Who asks, under which settings, and how long they can wait. `Store.using` puts one in force."""

    origin: str
    settings: Settings
    wait_until: float | None = None  # by time.monotonic: when to give up on a lock
    scan_until: float | None = None  # likewise, when to give up on a scan
    min_lock_wait: float = MIN_LOCK_WAIT
    acting_session: str | None = None  # credited with the undos, snapshots, notes and plans
    progress: Progress | None = None
    is_cancelled: Callable[[], bool] | None = None  # asked during a scan

    def lock_timeout(self) -> float:
        """Seconds for which a lock may be waited for, from now."""
        return BUSY_SECONDS if self.wait_until is None else max(self.min_lock_wait, self.wait_until - time.monotonic())

    def is_scan_overdue(self) -> bool:
        if self.is_cancelled and self.is_cancelled():
            return True
        return self.scan_until is not None and time.monotonic() > self.scan_until


class ContextChanges(TypedDict, total=False):
    """The fields of Context, for checking the arguments of `Store.using`."""

    origin: str
    settings: Settings
    wait_until: float | None
    scan_until: float | None
    min_lock_wait: float
    acting_session: str | None
    progress: Progress | None
    is_cancelled: Callable[[], bool] | None
