"""Making a workspace from the files of a step."""

import os
import shlex
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from devs.core.agents.settings_files import HOOK_SETTINGS
from devs.core.base import locate, paths
from devs.core.base.errors import DamagedError, DevsError
from devs.core.capture import joining, links
from devs.core.capture.observe import observing
from devs.core.connect import Connection, Connections
from devs.core.files.scan import Written
from devs.core.files.writeback import fill
from devs.core.history import lookup, states
from devs.core.history.lookup import StepRef
from devs.core.history.models import Omission
from devs.core.platform.folding import real_path
from devs.core.store import log
from devs.core.store.events import workspaces as workspace_events
from devs.core.store.queries import StepRow
from devs.core.store.rows import Version
from devs.core.store.store import Store
from devs.core.workspaces import registry
from devs.core.workspaces.models import CreatedWorkspace

_MAX_NAME_LENGTH = 64


def create(
    store: Store, name: str, directory: str, start: StepRef | None, *, private: bool, connect: bool, dry_run: bool
) -> CreatedWorkspace:
    root = real_path(directory)
    _check_name(store, name)
    _check_directory(store, root)
    if start is None:
        registry.record_unsaved_work(store)
    with store.reading():
        step = lookup.last_step(store) if start is None else lookup.find_step(store, start)
        event = log.last_event_id(store) if start is None else lookup.point_of(store, step)
        state = states.files_at(store, step.workspace_id, event)
        commit = _commit_under(store, step, now=start is None)
    if step.gap and start is not None:
        raise DevsError(f"recording was held up at step {step.id}, so its files were not captured", "devs log")

    result = CreatedWorkspace(
        name=name,
        path=paths.escape_absolute(root),
        base_step_id=step.id,
        dry_run=dry_run,
        files=0,
        private_left=[],
        omitted=[],
        connections=[],
        notes=[],
    )
    versions: dict[bytes, Version] = {}
    for path, change in state.items():
        if change.private and not private:
            if path not in HOOK_SETTINGS:  # connecting the agents makes these afresh
                result.private_left.append(paths.escape(path))
        elif change.new and change.new.sha256 is not None:
            versions[path] = change.new
        else:
            reason = f"it was not captured: {change.reason}".replace("_", " ")
            result.omitted.append(Omission(path=paths.escape(path), reason=reason))
    result.files = sum(1 for version in versions.values() if version.sha256)
    if dry_run:
        return result

    uid, project = os.urandom(16).hex(), store.location.project
    location = locate.Location(root, project, uid)
    with closing(Store(location, origin=store.origin)) as child, _new_folder(root), child.lock():
        # The link comes first: it keeps these files out of the record of a workspace that they lie in.
        links.write_link(root, uid, project)
        written = _write_files(store, child.root, versions, step)
        result.connections = _connect_agents(store, root, result.notes) if connect else []
        facts: workspace_events.Origin = {
            "uid": uid,
            "parent": step.workspace_id,
            "base_event": event,
            "base_step": step.id,
        }
        facts["base_commit"] = commit
        with store.transaction():
            _check_name(store, name)
            child.workspace_id = joining.register(store, name, root, facts)
        try:
            with observing(child, written=written, full=True):
                pass
        except BaseException:
            with suppress(Exception), child.transaction():
                log.append(child, workspace_events.remove())
            raise
    return result


def _write_files(store: Store, root: bytes, versions: dict[bytes, Version], step: StepRow) -> dict[bytes, Written]:
    try:
        outcome = fill(store, root, versions)
    except DamagedError as error:
        hint = "start from a later step, or from a named snapshot, which is never pruned"
        raise DamagedError(f"cannot start from step {step.id}: {error}", hint) from error
    for path, reason in outcome.failed.items():
        raise DevsError(f"cannot write {paths.escape(path)}: {reason}", "make room, or name a folder on another disk")
    return outcome.written


def _commit_under(store: Store, step: StepRow, *, now: bool) -> str | None:
    """Git's commit as the step ended, or `now`. A created workspace has no git of its own, and passes its base's on."""
    row = registry.by_id(store, step.workspace_id)
    if row.base_event_id:
        return row.base_commit
    next_move = "SELECT old_commit FROM head_moves WHERE event_id > ? AND workspace_id = ? ORDER BY event_id"
    later = None if now else store.row(next_move, step.end_event_id, row.id)
    commit: str | None = later[0] if later else row.git_commit
    return commit


def _check_name(store: Store, name: str) -> None:
    is_plain = name[:1].isalnum() and all(character.isalnum() or character in "._-" for character in name)
    if not is_plain or len(name) > _MAX_NAME_LENGTH or ".." in name or name.endswith((".", ".lock")):
        raise DevsError(
            f"{name[:_MAX_NAME_LENGTH]!r} cannot name a workspace",
            f"use up to {_MAX_NAME_LENGTH} letters and digits, with - _ or . between them",
        )
    if name == "all":
        raise DevsError("'all' means every workspace, so it cannot name one", "choose another name")
    if path := store.value("SELECT path FROM workspace_rows WHERE name = ? AND removed_at IS NULL", name):
        raise DevsError(f"there is already a workspace {name!r}, at {path}", "choose another: devs workspace list")


def _check_directory(store: Store, root: str) -> None:
    hint = "name a new or empty folder, such as one beside the project"
    locate.refuse_as_root(root)
    if os.path.lexists(root) and not (os.path.isdir(root) and not os.listdir(root)):
        raise DevsError(f"{root} is not empty" if os.path.isdir(root) else f"{root} is not a folder", hint)
    if not {locate.DEVS_DIR, ".git"}.isdisjoint(root.split(os.sep)):
        raise DevsError(f"{root} is inside a folder that belongs to devs or git", hint)
    if "\n" in root + store.location.project:
        raise DevsError("the path of a workspace or its project cannot hold a line break", hint)


@contextmanager
def _new_folder(root: str) -> Iterator[None]:
    """If the block fails, the folder is as it was: absent or empty."""
    existed = os.path.isdir(root)
    try:
        os.makedirs(root, exist_ok=True)
        os.mkdir(os.path.join(root, locate.DEVS_DIR))  # of two commands aimed at one folder, this stops the second
    except OSError as error:
        raise DevsError(f"cannot make {root}: {error.strerror}", "name another folder") from error
    try:
        yield
    except BaseException:
        links.drop_spare_link(root)
        for entry in list(os.scandir(root)):
            if entry.is_dir(follow_symlinks=False):
                shutil.rmtree(entry.path, ignore_errors=True)
            else:
                os.unlink(entry.path)
        if not existed:
            with suppress(OSError):
                os.rmdir(root)
        raise


def _connect_agents(store: Store, root: str, notes: list[str]) -> list[Connection]:
    """Those connected for this checkout alone. Shared settings came with the files, and a user's own apply anywhere."""
    connected = Connections(store.location.root).list()
    command = f"devs -C {shlex.quote(root)} connect"
    if not connected:
        notes.append(f"No agent is connected. To record one there: {command} claude")
    agents = [connection.agent for connection in connected if connection.scope == "local"]
    try:
        return Connections(root).connect(agents) if agents else []
    except DevsError as error:
        notes.append(f"No agent was connected: {error}. Then run: {command} {' '.join(agents)}")
        return []
