"""Setting a project up."""

import os
import shutil
from collections.abc import Iterable
from contextlib import closing, suppress
from typing import TYPE_CHECKING

from pydantic import Field

from devs.core.base import locate, survivors
from devs.core.base.errors import BusyError, DevsError
from devs.core.base.locate import Location
from devs.core.base.models import Result
from devs.core.capture.observe import observe
from devs.core.capture.opening import open_store
from devs.core.connect import Connection, Connections
from devs.core.files.listing import has_more_entries
from devs.core.files.walk import Walk
from devs.core.git.exclusion import tracked_warning
from devs.core.history.models import Snapshot
from devs.core.history.snapshots import describe_snapshot
from devs.core.maintenance import copies, registry
from devs.core.maintenance.cloud_folders import sync_warnings
from devs.core.maintenance.locks import upkeep_lock
from devs.core.maintenance.policy import write_policy
from devs.core.platform.folding import real_path
from devs.core.protect.coverage import summary_after_scan
from devs.core.recovery import displaced
from devs.core.store.connection import create_database
from devs.core.store.store import Progress, Store

if TYPE_CHECKING:
    from devs.core.base.config import Config


class Setup(Result):
    root: str
    created: bool  # False if the recorder was already there
    connections: list[Connection]
    dry_run: bool
    snapshot: Snapshot | None  # None for a dry run
    earlier: list[str]  # the survivors of recorders that were here before
    coverage: str | None = None  # what is protected and what is not, in one line
    exposure: str | None = None  # what to do, if git tracks the recorder
    warnings: list[str] = Field(default_factory=list)


def initialize(
    start: str,
    *,
    agents: Iterable[str] | None = None,
    dry_run: bool = False,
    origin: str = "api",
    progress: Progress | None = None,
) -> Setup:
    """Make the recorder, connect `agents` (None for those found) and record the files. Safe to repeat."""
    if not os.path.isdir(start):
        raise DevsError(f"{start} is not a folder", "cd your-project && devs init")
    location = locate.find_project(start) or Location(real_path(start))
    locate.refuse_as_root(location.project)
    connections = Connections(location.root)
    names = connections.detect() if agents is None else list(agents)
    # An invalid settings file is refused before anything is made.
    planned = connections.connect(names, dry_run=True) if names else []

    if os.path.islink(location.recorder_dir):
        raise DevsError(f"{location.recorder_dir} is a symbolic link", f"rm {locate.DEVS_DIR} && devs init")
    if dry_run:
        is_new = not os.path.exists(location.state_path)
        earlier = list(survivors.folders_of(location.project)) if is_new else []
        return Setup(
            root=location.root, created=is_new, connections=planned, dry_run=True, snapshot=None, earlier=earlier
        )
    displaced.put_back(location, origin)
    created = not os.path.exists(location.state_path) and _create(location, origin)
    with closing(open_store(location, origin=origin)) as store:
        write_policy(location)
        connected = connections.connect(names) if names else []
        with store.using(progress=progress):
            observe(store, full=True)
        first = store.value("SELECT first_event_id FROM workspace_rows WHERE id = ?", store.workspace_id)
        registry.note(store)
        if not copies.is_linked(store) and copies.is_backup_due(store):
            with suppress(BusyError), upkeep_lock(location, 0):
                copies.try_to_renew_backup(store)
        earlier = [one for one in survivors.folders_of(location.project) if created and one != store.survivor_folder]
        snapshot = describe_snapshot(store, first)
        return Setup(
            root=location.root,
            created=created,
            connections=connected,
            dry_run=False,
            snapshot=snapshot,
            earlier=earlier,
            coverage=summary_after_scan(store),
            exposure=tracked_warning(location.project),
            warnings=sync_warnings(location.project),
        )


def _create(location: Location, origin: str) -> bool:
    """Under another name first, so that a refusal, a kill or a full disk leaves no half-made recorder."""
    is_new_folder = not os.path.lexists(location.recorder_dir)
    os.makedirs(location.recorder_dir, exist_ok=True)
    with upkeep_lock(location):
        if os.path.exists(location.state_path):
            return False
        try:
            with copies.staging(copies.staging_path(location)) as staged:
                create_database(staged).close()
                with closing(Store(location, origin=origin, copy=staged)) as store:
                    if has_more_entries(store.root, store.settings.max_files):
                        Walk(store, 0, first=True).run(None, ())  # refuses a tree past the file limit
                    copies.settle(store)
                copies.put_in_place(staged, location.state_path)
        except BaseException:
            if is_new_folder:
                shutil.rmtree(location.recorder_dir)
            raise
    return True


def open_config(start: str | os.PathLike[str] | None = None) -> "Config":
    """The settings in force at `start`. It needs no recorder, and does not open one."""
    from devs.core.base.config import Config  # slow to import, and `init` has no use for it

    location = locate.find_recorder(os.fspath(start or os.getcwd()))
    return Config(location.recorder_dir if location else None)


def open_connections(start: str | os.PathLike[str] | None = None, *, scope: str | None = None) -> Connections:
    """For the project around `start`. It works beside a damaged recorder, and for user scope outside any project."""
    start = os.fspath(start or os.getcwd())
    location = locate.find_project(start) or (Location(start) if scope == "user" else locate.require_recorder(start))
    return Connections(location.root)
