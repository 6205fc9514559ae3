"""The upkeep that needs nobody to ask for it: retention, the periodic backup and the list of projects."""

import os
import sys
import time
from contextlib import closing, suppress

import apsw

from devs.core import diagnostics
from devs.core.agents.events import AgentEvent
from devs.core.base import clock, survivors
from devs.core.base.errors import BusyError
from devs.core.base.locate import Location
from devs.core.platform.spawn import start_detached
from devs.core.store.store import Store

_STAMP = "upkeep.at"
_INTERVAL_SECONDS = 3600
_UNLINKED_INTERVAL_SECONDS = 300
_INLINE_SECONDS = 0.2
_MAX_INLINE_BACKUP_SIZE = 4 << 20


def after_hook(store: Store, events: list[AgentEvent], can_inject: bool) -> None:
    """Start routine upkeep if it is due. It is tried at each turn's end, since a session can last for days."""
    if not (store.settings.watch or any(event.kind == "session_start" for event in events)) or not _claim_turn(store):
        return
    if store.settings.watch:
        start_detached("-m", __name__, store.location.project)
    else:
        with suppress(BusyError, apsw.InterruptError), store.impatient():
            run(store, until=time.monotonic() + _INLINE_SECONDS)


def run(store: Store, *, until: float | None = None) -> None:
    """With `until`, by time.monotonic, only what is quick."""
    from devs.core.maintenance import copies, registry
    from devs.core.maintenance.locks import upkeep_lock
    from devs.core.protect import upkeep

    with upkeep_lock(store.location, 0):
        registry.note(store)
        first = store.value("SELECT recorded_at FROM event_log ORDER BY id LIMIT 1")
        if not clock.ago(86400) <= first <= clock.now():
            from devs.core.maintenance import retention

            if retention.prune(store, until=until).versions and until is None:
                retention.give_space_back(store)
        upkeep.prune(store)
        is_quick = os.path.getsize(store.location.state_path) <= _MAX_INLINE_BACKUP_SIZE
        if (until is None or is_quick) and copies.is_backup_due(store):
            copies.renew_backup(store)


def _claim_turn(store: Store) -> bool:
    folder = store.location.recorder_dir
    is_linked = os.stat(store.location.state_path).st_nlink > 1
    last = survivors.read_note(folder, _STAMP).decode(errors="replace")
    if clock.ago(_INTERVAL_SECONDS if is_linked else _UNLINKED_INTERVAL_SECONDS) < last <= clock.now():
        return False
    with open(os.open(os.path.join(folder, _STAMP), os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW, 0o600), "w") as file:
        file.write(clock.now())
        file.truncate()
    return True


def _main(location: Location) -> None:
    os.nice(10)
    try:
        with suppress(BusyError), closing(Store(location, origin="watch")) as store:
            run(store)
    except Exception as error:
        diagnostics.report(location.recorder_dir, "upkeep_failed", error=error)


if __name__ == "__main__":
    _main(Location(sys.argv[1]))
