"""Noticing a reader that keeps the WAL from being emptied."""

import os
from contextlib import suppress

import apsw

from devs.core.store.store import Store

MAX_HELD_SIZE = 8 << 20  # twice the size at which SQLite empties it


def held_wal_warning(store: Store) -> str | None:
    """Call it outside any transaction."""
    state = store.location.state_path
    with suppress(OSError, apsw.Error):
        if (size := os.path.getsize(state + "-wal")) <= MAX_HELD_SIZE:
            return None
        _, written, moved = store.row("PRAGMA wal_checkpoint(PASSIVE)")
        if (written - moved) * store.db.pragma("page_size") > MAX_HELD_SIZE:
            return (
                f"The recorder's WAL has grown to {size >> 20} MB, and grows on, because a reader is holding a"
                f" transaction open{_readers(store)}. Close that program, then: devs gc"
            )
    return None


def _readers(store: Store) -> str:
    from devs.core.client import control
    from devs.core.platform.open_files import writers

    index = os.fsencode(os.path.realpath(store.location.state_path + "-shm"))  # which readers write to as well
    others = writers([index]).get(index, set()) - {os.getpid(), control.running(store.location)}
    return f" (process {' or '.join(map(str, sorted(others)))})" if others else ""
