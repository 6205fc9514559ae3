"""Removing a workspace. Its history stays, and so does every file that the recorder does not hold."""

import os
import shlex
import shutil
import stat
from contextlib import suppress

from devs.core.base.errors import DamagedError, DevsError
from devs.core.base.locate import DEVS_DIR, Location
from devs.core.base.paths import ancestors, escape, is_under, join, parent
from devs.core.capture import calls, links, sessions
from devs.core.client import control
from devs.core.files.ignore import is_workspace
from devs.core.files.writeback import Write, write_all
from devs.core.history.models import Omission
from devs.core.store import contents, log
from devs.core.store.events import workspaces as workspace_events
from devs.core.store.rows import Version
from devs.core.store.store import MAIN_WORKSPACE, Store
from devs.core.workspaces import registry
from devs.core.workspaces.commit_files import FOLDER
from devs.core.workspaces.models import RemovedWorkspace
from devs.core.workspaces.registry import WorkspaceRow

_TAGGED_CACHES = (b".import_linter_cache", b".mypy_cache", b".pytest_cache", b".ruff_cache")


def remove(store: Store, name: str, *, keep_files: bool, dry_run: bool) -> RemovedWorkspace:
    row = registry.by_name(store, name)
    _check(store, row)
    result = RemovedWorkspace(
        name=row.name, path=row.path, last_step_id=None, dry_run=dry_run, files_deleted=0, omitted=[], notes=[]
    )
    if registry.is_present(store, row):
        if not dry_run:
            control.stop(Location(row.root, store.location.project, row.uid))
        with registry.opened(store, row) as other, other.lock():
            registry.record_unsaved_work(other)
            _remove_present(other, row, result, keep_files)
    else:
        result.notes.append("It was no longer at that path, so no file is deleted.")
        if not dry_run:
            _retire(store, row)
    if not keep_files:
        result.notes.append(
            f"Its files now count as replaced, so they are kept for up to {store.settings.retention_days:g} days,"
            " unless a named snapshot holds them."
        )
    result.last_step_id = registry.last_step_id(store, row.id)
    return result


def _check(store: Store, row: WorkspaceRow) -> None:
    if row.removed_at:
        raise DevsError(f"workspace {row.name!r} was already removed", "devs workspace list --all")
    if row.id == MAIN_WORKSPACE:
        raise DevsError(f"workspace {row.name!r} holds the recorder", "to stop recording: devs uninstall")
    if row.id == store.workspace_id:
        project = shlex.quote(store.location.project)
        raise DevsError(f"{row.name!r} is this workspace", f"cd {project} && devs workspace remove {row.quoted}")
    for other in registry.all_rows(store):
        if other.parent_id == row.id and not other.removed_at:
            raise DevsError(
                f"workspace {other.name!r} was made from {row.name!r}, and can be merged only through it",
                f"devs workspace remove {other.quoted}",
            )
    if is_under(os.fsencode(store.location.project), os.fsencode(row.root)) and row.path:
        raise DevsError(f"the project lies inside workspace {row.name!r}", "move the project out of it first")


def _remove_present(store: Store, row: WorkspaceRow, result: RemovedWorkspace, keep_files: bool) -> None:
    held = {} if keep_files else _held(store)
    unheld = [] if keep_files else _not_held(store.root, held, is_worktree=row.stamp is not None)
    caches = {path for path in unheld if _is_cache(store.root + b"/" + path)}
    left = [path for path in unheld if path not in caches]
    reasons = dict.fromkeys(left, "the recorder does not hold it, so it stays")
    occupied = {folder for path in left for folder in ancestors(path)}
    writes = [Write(path, version, None) for path, version in held.items() if path not in occupied]
    if not result.dry_run:
        _retire(store, row)
        for path in caches:
            _delete_cache(store.root + b"/" + path)
        outcome = write_all(store, store.root, writes)
        reasons |= dict.fromkeys(outcome.changed, "it changed while the files were being deleted") | outcome.failed
        links.drop_spare_link(row.root)
        shutil.rmtree(store.location.devs_dir, ignore_errors=True)
        if not keep_files:
            with suppress(OSError):
                if row.stamp is not None:
                    os.unlink(os.path.join(row.root, ".git"))  # only a pointer
                os.rmdir(row.root)
    result.files_deleted = sum(1 for path, old, _ in writes if old and old.sha256 and path not in reasons)
    result.omitted = [Omission(path=escape(path), reason=reason) for path, reason in sorted(reasons.items())]
    if not (keep_files or result.dry_run or reasons) and os.path.lexists(row.root):
        result.omitted.append(Omission(path=".", reason="the folder itself could not be deleted"))
    if row.stamp is not None and keep_files:
        result.notes.append("It is still a git worktree, so it joins anew when devs next runs there.")
    elif row.stamp is not None:
        result.notes.append("Git keeps its branch. To have git forget the worktree: git worktree prune")


def _held(store: Store) -> dict[bytes, Version]:
    """The files that can be read back from the recorder, and the folders that hold them or were recorded."""
    select = "SELECT path, sha256, mode, size FROM current_files WHERE workspace_id = ? AND sha256 IS NOT NULL"
    held, rows = {}, store.rows(select, store.workspace_id)
    for done, (path, digest, mode, size) in enumerate(rows):
        if store.progress:
            store.progress("Checking files", done, len(rows))
        with suppress(DamagedError):
            if digest:
                contents.check(store, digest)
            held[path] = Version(digest, mode, size)
    # A file that a tool named is recorded without its folders, which may be ignored, or be another workspace.
    unrecorded = {folder for one in {*map(parent, held)} for folder in (one, *ancestors(one))}
    unrecorded -= {b"", *held}
    held |= dict.fromkeys(unrecorded, FOLDER)
    inner = [folder for folder in unrecorded if is_workspace(store.root + b"/" + folder)]
    return {path: version for path, version in held.items() if not any(is_under(path, one) for one in inner)}


def _not_held(root: bytes, held: dict[bytes, Version], *, is_worktree: bool) -> list[bytes]:
    own = {os.fsencode(DEVS_DIR), *([b".git"] if is_worktree else [])}
    left = []
    for folder in (b"", *(path for path, version in held.items() if version.is_folder)):
        with suppress(FileNotFoundError):
            paths = (join(folder, name) for name in os.listdir(root + b"/" + folder))
            left += [path for path in paths if path not in held and path not in own]
    return left


def _is_cache(path: bytes) -> bool:
    """Only what a tool makes again by itself. Dependencies and build output may have been changed by hand."""
    name = os.path.basename(path)
    with suppress(OSError):
        if not stat.S_ISDIR(os.lstat(path).st_mode):
            return name == b".DS_Store"
        if name == b"__pycache__":
            return all(entry.endswith(b".pyc") for entry in os.listdir(path))
        return name in _TAGGED_CACHES and os.path.isfile(path + b"/CACHEDIR.TAG")
    return False


def _delete_cache(path: bytes) -> None:
    """Delete a cache folder. A failure is reported later, when its parent cannot be deleted."""
    with suppress(OSError):
        shutil.rmtree(path) if os.path.isdir(path) and not os.path.islink(path) else os.unlink(path)


def _retire(store: Store, row: WorkspaceRow) -> None:
    """Record the removal and sync it to disk, since the files are deleted next."""
    usual, store.workspace_id = store.workspace_id, row.id
    try:
        with store.transaction(durable=True):
            for call in calls.open_calls(store):
                calls.interrupt(store, call)
            for session in store.column(
                "SELECT id FROM session_rows WHERE workspace_id = ? AND status = 'active' AND origin != 'import'",
                row.id,
            ):
                sessions.end(store, session, "interrupted")
            log.append(store, workspace_events.remove())
            store.db.execute("DELETE FROM folder_cache WHERE workspace_id = ?", (row.id,))
    finally:
        store.workspace_id = usual
