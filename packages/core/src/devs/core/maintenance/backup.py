"""`backup`: a whole copy, to keep."""

import os
from contextlib import suppress

from devs.core.base import paths
from devs.core.base.errors import BusyError, DamagedError, DevsError
from devs.core.maintenance import checks, copies
from devs.core.maintenance.models import Backup
from devs.core.maintenance.verify import verify
from devs.core.store import log
from devs.core.store.events import upkeep as upkeep_events
from devs.core.store.store import Store
from devs.core.store.survivor import is_same_file, noted_heads


def back_up(store: Store, path: str, *, force: bool) -> Backup:
    _check_destination(store, path, force)
    result = Backup(path=paths.escape_absolute(path), size=0, events=0, head="")
    noted = noted_heads(store.survivor_folder)

    def check(copy: Store) -> None:
        found = verify(copy)
        if faults := [one.message for one in found.problems] or [one.message for one in checks.heads(copy, noted)]:
            raise DamagedError(f"no backup was written, since the recorder is damaged: {faults[0]}", "devs recover")
        result.events, result.head = found.events, found.head

    copies.write_copy(store, path, check)
    result.size = os.path.getsize(path)
    with suppress(BusyError), store.transaction():
        log.append(store, upkeep_events.backup(result.path))  # so that an erasure can name it
    return result


def _check_destination(store: Store, path: str, force: bool) -> None:
    folder = os.path.dirname(path)
    if os.path.isdir(path) or not os.path.isdir(folder):
        cause = f"{path} is a folder" if os.path.isdir(path) else f"there is no folder {folder}"
        raise DevsError(cause, "devs backup ~/project-backup.sqlite")
    if is_same_file(folder, store.location.recorder_dir) or is_same_file(path, store.location.state_path):
        raise DevsError("a backup must be outside the recorder's own folder", "devs backup ~/project-backup.sqlite")
    if os.path.lexists(path) and not force:
        raise DevsError(f"{path} is already there", "pick another name, or add --force to replace it")
