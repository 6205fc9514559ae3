"""`recover`: whatever state the recorder is in, leave it sound and say what that cost."""

import os
import shlex
from contextlib import closing, suppress

import apsw

from devs.core.base import locate, paths, survivors
from devs.core.base.errors import DamagedError, DevsError
from devs.core.base.locate import Location
from devs.core.capture import sessions, spool
from devs.core.capture.head import note_head
from devs.core.capture.observe import CallEdge, observing
from devs.core.capture.opening import open_store
from devs.core.client import control
from devs.core.maintenance import checks, copies, registry, replay, workspaces
from devs.core.maintenance.locks import upkeep_lock
from devs.core.maintenance.models import Recovery
from devs.core.maintenance.policy import write_policy
from devs.core.platform.folding import real_path
from devs.core.protect import upkeep
from devs.core.recovery import displaced
from devs.core.recovery.replacement import Replacement
from devs.core.store import intents, log
from devs.core.store.connection import explain
from devs.core.store.events import conversation
from devs.core.store.store import Progress, Store
from devs.core.store.survivor import is_same_file, noted_heads
from devs.core.undo.operation import finish_interrupted


def recover(
    start: str | os.PathLike[str] | None = None,
    *,
    backup: str | os.PathLike[str] | None = None,
    dry_run: bool = False,
    origin: str = "api",
    progress: Progress | None = None,
) -> Recovery:
    """Mend the recorder around `start`, or put `backup` in its place. A file that is replaced is always kept."""
    location = _locate(os.fspath(start or os.getcwd()), may_be_new=backup is not None)
    result = Recovery(root=paths.escape_absolute(location.root), dry_run=dry_run)
    was_deleted = not os.path.exists(location.state_path)
    if dry_run:
        return _preview(location, result, origin, backup is not None)
    os.makedirs(location.recorder_dir, exist_ok=True)
    with upkeep_lock(location):
        replacement = Replacement(location, result, origin, progress)
        if backup is not None:
            replacement.go_back_to(os.path.abspath(backup))
        elif not os.path.exists(location.state_path):
            replacement.bring_back(survivors.folders_of(location.project)[0])
        elif not ((folder := displaced.find(location)) and replacement.put_back(folder)):
            result.cause = _first_fault(location, origin, progress)
            if result.cause:
                replacement.salvage(_survivor_of(location))
            else:
                _rebuild(location, result, origin, progress)
        write_policy(location)
        with closing(open_store(location, origin=origin, progress=progress)) as store:
            _carry_on(store, result, was_deleted)
    return result


def _locate(start: str, *, may_be_new: bool) -> Location:
    found, emptied = locate.find_recorder(start), survivors.nearest_without_recorder(start)
    if emptied and not (found and len(found.root) > len(emptied)):
        return Location(emptied)
    if may_be_new and found is None:
        found = locate.find_project(start) or Location(real_path(start))
        locate.refuse_as_root(found.project)
    found = found or locate.require_recorder(start)
    if not (may_be_new or os.path.exists(found.state_path) or survivors.folders_of(found.project)):
        raise DevsError(f"the recorder in {found.project} is gone, and has no survivor", "devs recover --from BACKUP")
    return found


def _preview(location: Location, result: Recovery, origin: str, from_backup: bool) -> Recovery:
    is_displaced = displaced.find(location) is not None
    if from_backup or not os.path.exists(location.state_path):
        result.action = "from_backup" if from_backup else "brought_back"
    elif cause := _first_fault(location, origin, None):
        result.action, result.cause = "brought_back" if is_displaced else "salvaged", cause
    else:
        with closing(open_store(location, origin=origin)) as store:
            result.events, result.is_end_checked = log.last_event_id(store), bool(noted_heads(store.survivor_folder))
            with replay.sibling(store) as other:
                again = replay.Replay(other)
                with other.reading():
                    again.catch_up()
                    result.rebuilt = list(again.differing())
            result.finished = list(filter(None, [finish_interrupted(store, dry_run=True)]))
    return result


def _first_fault(location: Location, origin: str, progress: Progress | None) -> str | None:
    """Of those that a rebuild of the derived tables would not mend."""
    try:
        with closing(Store(location, origin=origin, progress=progress)) as store:
            noted = noted_heads(store.survivor_folder)
            with store.reading():
                faults = checks.record(store, noted) or checks.collect("schema", checks.schema(store))
                faults = faults or checks.collect("contents", checks.stored_contents(store))
    except (DamagedError, apsw.CorruptError, apsw.NotADBError, apsw.SQLError, UnicodeDecodeError) as error:
        return str(error).removeprefix("the recorder is damaged: ")
    return faults[0].message if faults else None


def _survivor_of(location: Location) -> str | None:
    """The file may be too damaged to tell its id."""
    folders = survivors.folders_of(location.project)
    linked = (one for one in folders if is_same_file(os.path.join(one, survivors.DATABASE), location.state_path))
    if found := next(linked, None):
        return found
    with suppress(DevsError, apsw.Error, UnicodeDecodeError), closing(Store(location, origin="api")) as store:
        return store.survivor_folder
    return folders[0] if folders else None


def _rebuild(location: Location, result: Recovery, origin: str, progress: Progress | None) -> None:
    with closing(Store(location, origin=origin, progress=progress)) as store:
        result.is_end_checked = bool(noted_heads(store.survivor_folder))
        result.rebuilt = replay.rebuild(store)
        if "current_files" in result.rebuilt:
            with store.transaction():
                store.db.execute("UPDATE folder_cache SET signature = x''")  # so that each folder is compared afresh


def _carry_on(store: Store, result: Recovery, was_deleted: bool) -> None:
    for _, location in workspaces.reachable(store):
        try:
            if result.action != "none" or result.rebuilt:
                control.stop(location)
            with closing(open_store(location, origin=store.origin, progress=store.progress)) as one:
                spool.drain(one)
                if was_deleted and location.root == location.project:
                    result.notes += _earlier_deletions(one) if result.action == "brought_back" else []
                    result.deleted_by = record_deletion(one)
                result.finished += filter(None, [finish_interrupted(one)])
        except (DevsError, OSError) as error:
            if location.root == store.location.root and result.action == "none":
                raise
            result.notes.append(f"In {location.root}: {explain(error) or error}")
    result.notes += [f"In the vault, {fault.message}. It was dropped." for fault in upkeep.check(store, mend=True)[0]]
    registry.note(store)
    result.events = log.last_event_id(store)
    try:
        copies.renew_backup(store)
        result.backup = os.path.join(store.survivor_folder, survivors.BACKUP)
    except (DevsError, OSError, apsw.Error) as error:
        result.notes.append(f"No backup was taken: {explain(error) or error}")
    for folder in survivors.folders_of(store.location.project):
        if folder != store.survivor_folder:
            result.notes.append(f"An earlier recorder here has a survivor: devs recover --from {shlex.quote(folder)}")


def _earlier_deletions(store: Store) -> list[str]:
    """The resident records the start of a long `rm -rf` as changes outside any agent, which a bare undo passes over."""
    steps = []
    latest = "SELECT id, kind FROM step_rows WHERE workspace_id = ? AND changed ORDER BY id DESC LIMIT 100"
    for step, kind in store.rows(latest, store.workspace_id):
        if kind != "outside" or all(change.change != "deleted" for change in log.changes_of(store, step)):
            break
        steps.append(str(step))
    note = f"Files were also deleted before the recorder was. To get those back: devs undo {' '.join(steps[::-1])}"
    return [note] if steps else []


def record_deletion(store: Store) -> int | None:
    """Return the step that deleted files along with the recorder. With no call to blame, one is made for `undo`."""
    session, made = sessions.session_id("recover", os.urandom(8).hex()), list[int]()

    def make_step() -> int:
        if not made:
            sessions.begin(store, session, {"agent": "recover"})
            start = conversation.call_start(
                "Deletion", "any", input="of files along with the recorder, by no recorded call"
            )
            made.append(log.append(store, start, step=log.NEW_STEP, session=session))
        return made[0]

    before = log.last_event_id(store)
    with observing(store, full=True, call=CallEdge(make_step=make_step)) as observation:
        in_gap = store.value("SELECT in_gap FROM workspace_rows WHERE id = ?", store.workspace_id)
        has_suspect = any(call.effect in ("any", "wrap") for call in observation.calls) and not in_gap
        deleted = {change.path for change in observation.changes if change.change == "deleted"}
        taken = [] if has_suspect or intents.unfinished_step(store) else observation.take(deleted)
        if taken or made:
            note_head(store, make_step())
        observation.attribute()
        if made:
            log.append(store, conversation.call_end("ok"), step=make_step(), session=session, changes=taken)
            sessions.end(store, session, "completed")
        found: int | None = store.value(
            "SELECT max(step_id) FROM (SELECT step_id FROM change_log WHERE event_id > ?1 AND change = 'deleted'"
            " UNION ALL SELECT step_id FROM side_effect_rows WHERE event_id > ?1 AND destructive)",
            before,
        )
    return found
