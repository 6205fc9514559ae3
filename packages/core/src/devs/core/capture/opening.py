"""Opening a recorder for a workspace."""

import os
import sys
import time
from contextlib import closing, suppress

from devs.core.base import paths
from devs.core.base.errors import BusyError, DevsError
from devs.core.base.locate import Location, require_project, require_recorder
from devs.core.git.exclusion import keep_out_of_git
from devs.core.platform.spawn import start_detached
from devs.core.store import log
from devs.core.store.store import MAIN_WORKSPACE, Progress, Store

FIRST_SCAN_SECONDS = 15.0  # what a hook may spend on a first snapshot before another process takes over
_PATIENCE_SECONDS = 1.0  # for what the next command can do as well


def open_store(
    location: Location, *, origin: str, wait_until: float | None = None, progress: Progress | None = None
) -> Store:
    """`wait_until` is for a hook, which cannot wait long. A directory that is new to the recorder joins it here.

    Only that must be written: a project or workspace that was moved opens even if the recorder is locked or read-only.
    """
    require_project(location)
    keep_out_of_git(location.project)
    store = Store(location, origin=origin, wait_until=wait_until, progress=progress)
    try:
        _identify_project(store)
        if location.root != location.project:
            _identify_workspace(store)
            _take_first_snapshot(store)
    except BaseException:
        store.close()
        raise
    return store


def _identify_project(store: Store) -> None:
    project, last_seen = store.location.project, "SELECT path FROM workspace_rows WHERE id = ?"
    if store.value(last_seen, MAIN_WORKSPACE) == (here := paths.escape_absolute(project)):
        return
    from devs.core.capture import joining

    if store.value(last_seen, MAIN_WORKSPACE) is None:
        with store.transaction():
            if store.value(last_seen, MAIN_WORKSPACE) is None:
                joining.register(store, "main", project, {})
        return
    with suppress(DevsError), store.impatient(_PATIENCE_SECONDS), store.transaction():
        if (path := store.value(last_seen, MAIN_WORKSPACE)) != here:
            joining.follow_project(store, paths.unescape_absolute(path))


def _identify_workspace(store: Store) -> None:
    from devs.core.capture.links import is_linked, write_link

    location = store.location
    known = "SELECT id, uid, path FROM workspace_rows WHERE uid = ? AND removed_at IS NULL"
    found = store.row(known, location.workspace_uid)
    if found and found[2] == paths.escape(store.root):
        with suppress(OSError):
            write_link(location.root, found[1], location.project)
    elif found and not is_linked(paths.unescape_absolute(found[2]), found[1], location.project):
        with suppress(DevsError, OSError), store.impatient(_PATIENCE_SECONDS):  # it was moved, not copied
            found = _join(store)
    else:
        found = _join(store)
    store.workspace_id, location.workspace_uid = found[:2]


def _join(store: Store) -> tuple[int, str]:
    from devs.core.capture.joining import join
    from devs.core.capture.links import write_link

    os.makedirs(store.location.devs_dir, exist_ok=True)
    with store.lock():
        workspace_id, uid = join(store)
        write_link(store.location.root, uid, store.location.project)
    return workspace_id, uid


def _take_first_snapshot(store: Store) -> None:
    if log.first_event_id(store, store.workspace_id):
        return
    from devs.core.capture.observe import observe

    is_hurried = store.context.wait_until is not None and store.settings.watch
    with store.using(scan_until=time.monotonic() + FIRST_SCAN_SECONDS if is_hurried else None):
        try:
            observe(store, full=True)
        except (DevsError, OSError) as error:
            if isinstance(error, BusyError) and store.context.is_scan_overdue():
                start_detached("-m", __name__, store.location.root)
                raise
            # Anything else stops the next scan too, which reports it. Looking at the record must still work.


if __name__ == "__main__":  # finishes a first snapshot that took too long for a hook
    from devs.core.capture import spool

    with closing(open_store(require_recorder(sys.argv[1]), origin="hook")) as opened:
        spool.drain(opened)
