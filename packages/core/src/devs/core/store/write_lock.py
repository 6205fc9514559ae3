"""SQLite's write lock has no queue: a writer that begins again at once can keep a hook out for seconds.

So whoever has to wait says so, with a shared lock on the recorder's folder, and bulk work looks there between its
transactions. It is only a courtesy: where a folder cannot be locked, everything still works.
"""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import apsw

from devs.core.platform.locks import try_lock

_MAX_COURTESY_SECONDS = 0.5  # a waiter that has been suspended must not stop the work
_PAUSE_SECONDS = 0.005


def begin(db: apsw.Connection, folder: str, patience_seconds: float) -> None:
    """Start a write transaction."""
    db.set_busy_timeout(0)
    try:
        with suppress(apsw.BusyError):
            db.execute("BEGIN IMMEDIATE")
            return
    finally:
        db.set_busy_timeout(int(patience_seconds * 1000))
    with ExitStack() as waiting:
        with suppress(OSError):
            try_lock(waiting.enter_context(_opened(folder)), shared=True)
        db.execute("BEGIN IMMEDIATE")


def give_way(folder: str) -> None:
    """Return once nobody is waiting to write. Call it outside any transaction."""
    deadline = time.monotonic() + _MAX_COURTESY_SECONDS
    with suppress(OSError), _opened(folder) as descriptor:
        while time.monotonic() < deadline and not try_lock(descriptor):
            time.sleep(_PAUSE_SECONDS)


@contextmanager
def _opened(folder: str) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
