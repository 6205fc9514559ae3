"""The workspaces that a recorder knows, and reaching one from another."""

import os
import shlex
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any, NamedTuple

from devs.core.base import paths
from devs.core.base.errors import NotFoundError
from devs.core.base.locate import Location, workspace_at
from devs.core.capture import spool
from devs.core.capture.joining import worktree_stamp
from devs.core.capture.links import is_linked
from devs.core.capture.observe import observe
from devs.core.capture.opening import open_store
from devs.core.connect.checkout import Checkout
from devs.core.history import lookup
from devs.core.store.store import MAIN_WORKSPACE, Store


class WorkspaceRow(NamedTuple):
    id: int
    uid: str
    name: str
    path: str
    parent_id: int | None
    base_event_id: int | None
    base_step_id: int | None
    created_at: str
    removed_at: str | None
    first_event_id: int | None
    git_branch: str | None
    git_commit: str | None
    stamp: int | None  # None unless it is a git worktree
    base_commit: str | None

    @property
    def root(self) -> str:
        return paths.unescape_absolute(self.path)

    @property
    def quoted(self) -> str:
        """Its name, for a command in a hint."""
        return shlex.quote(self.name)


_SELECT = (
    f"SELECT {', '.join(WorkspaceRow._fields)} FROM workspace_rows LEFT JOIN workspace_origins ON workspace_id = id"
)


def all_rows(store: Store) -> list[WorkspaceRow]:
    return [_make(store, row) for row in store.rows(f"{_SELECT} ORDER BY id")]


def by_id(store: Store, workspace_id: int) -> WorkspaceRow:
    return _make(store, store.row(f"{_SELECT} WHERE id = ?", workspace_id))


def _make(store: Store, values: Any) -> WorkspaceRow:
    """In a copy that could not yet note where it is, the record still has the path of the original."""
    row = WorkspaceRow._make(values)
    root = store.location.project if row.id == MAIN_WORKSPACE else store.location.root
    return row._replace(path=paths.escape_absolute(root)) if row.id in (MAIN_WORKSPACE, store.workspace_id) else row


def by_name(store: Store, name: str) -> WorkspaceRow:
    """A git worktree in a folder of this name joins now, if devs has not yet run there."""
    if not any(row.name == name and is_present(store, row) for row in all_rows(store)):
        project = store.location.project
        for root in Checkout(project).worktrees():
            location = workspace_at(root) if os.path.basename(root) == name else None
            if location and location.project == project:
                open_store(location, origin=store.origin, progress=store.progress).close()
    if (found := lookup.find_workspace(store, name)) is None:
        raise NotFoundError("name one workspace", "devs workspace list")
    return by_id(store, found)


def last_step_id(store: Store, workspace_id: int) -> int | None:
    step: int | None = store.value("SELECT last_step_id FROM workspaces WHERE id = ?", workspace_id)
    return step


def is_present(store: Store, row: WorkspaceRow) -> bool:
    """False too in a copy of the project, for a workspace that stayed with the original."""
    project = store.location.project
    if row.removed_at or not row.path:
        return False
    if row.id == MAIN_WORKSPACE or is_linked(row.root, row.uid, project):
        return True
    found = workspace_at(row.root) if row.stamp is not None else None  # it may have a recorder of its own by now
    return found is not None and found.project == project and worktree_stamp(row.root, project) == row.stamp


@contextmanager
def opened(store: Store, row: WorkspaceRow) -> Iterator[Store]:
    """The same recorder, as seen from another workspace, which must be present."""
    location = Location(row.root, store.location.project, row.uid)
    with closing(open_store(location, origin=store.origin, progress=store.progress)) as other:
        yield other


def record_unsaved_work(store: Store, row: WorkspaceRow | None = None) -> None:
    """That of the store's own workspace, or of another, which must be present."""
    if row and row.id != store.workspace_id:
        with opened(store, row) as other:
            record_unsaved_work(other)
        return
    with store.lock():
        spool.drain(store)
        observe(store, full=True)
