"""The workspace commands, as methods."""

from __future__ import annotations

import builtins
import os
from typing import TYPE_CHECKING

from devs.core.workspaces import registry
from devs.core.workspaces.models import CreatedWorkspace, Drift, GitExport, RemovedWorkspace, Workspace

if TYPE_CHECKING:
    from devs.core.history.lookup import StepRef
    from devs.core.history.models import WriteResult
    from devs.core.store.store import Store


class Workspaces:
    def __init__(self, store: Store) -> None:
        self._store = store

    def create(
        self,
        name: str,
        directory: str | os.PathLike[str],
        *,
        start: StepRef | None = None,
        private: bool = False,
        connect: bool = True,
        dry_run: bool = False,
    ) -> CreatedWorkspace:
        """Fill a new or empty directory with the files of the step `start`, by default with those here now.

        `private` also copies private files. `connect` connects the agents that are connected here.
        """
        from devs.core.workspaces.creation import create

        return create(self._store, name, os.fspath(directory), start, private=private, connect=connect, dry_run=dry_run)

    def list(self, *, removed: bool = False) -> builtins.list[Workspace]:
        store = self._store
        rows = {row.id: row for row in registry.all_rows(store)}
        return [
            Workspace(
                id=row.id,
                name=row.name,
                path=row.path,
                state="removed" if row.removed_at else "present" if registry.is_present(store, row) else "missing",
                current=row.id == store.workspace_id,
                is_worktree=row.stamp is not None,
                parent=rows[row.parent_id].name if row.parent_id else None,
                base_step_id=row.base_step_id,
                base_commit=row.base_commit,
                last_step_id=registry.last_step_id(store, row.id),
                git_branch=row.git_branch,
                created_at=row.created_at,
            )
            for row in rows.values()
            if removed or not row.removed_at
        ]

    def remove(self, name: str, *, keep_files: bool = False, dry_run: bool = False) -> RemovedWorkspace:
        """Record a workspace's unsaved work, then delete those of its files that the recorder holds."""
        from devs.core.workspaces.removal import remove

        return remove(self._store, name, keep_files=keep_files, dry_run=dry_run)

    def drift(self, name: str) -> Drift:
        """What this workspace and its parent or child `name` have each changed since their base."""
        from devs.core.workspaces.merging import drift

        return drift(self._store, name)

    def merge(
        self, name: str, *, on_conflict: str | None = None, dry_run: bool = False, for_agent: bool = False
    ) -> WriteResult:
        """Bring the work of `name` here. A conflict raises, unless `on_conflict` is ours, theirs or markers."""
        from devs.core.workspaces.merging import merge

        return merge(self._store, name, on_conflict, dry_run=dry_run, for_agent=for_agent)

    def export_to_git(self, *, branch: str | None = None, by: str = "step", workspace: str | None = None) -> GitExport:
        """Add to `branch` a commit for each step, turn or snapshot that it does not have yet."""
        from devs.core.workspaces.export.branch import export

        return export(self._store, branch, by, workspace)
