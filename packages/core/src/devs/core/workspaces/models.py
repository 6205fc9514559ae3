"""What the workspace commands return. Paths of files are relative to the workspace, and escaped."""

from typing import Literal

from devs.core.base.models import Result
from devs.core.connect import Connection
from devs.core.history.models import Omission


class Workspace(Result):
    id: int
    name: str
    path: str
    state: Literal["present", "missing", "removed"]
    current: bool
    is_worktree: bool
    parent: str | None
    base_step_id: int | None
    base_commit: str | None  # that it was checked out from, or that its parent was on
    last_step_id: int | None
    git_branch: str | None
    created_at: str


class CreatedWorkspace(Result):
    name: str
    path: str
    base_step_id: int
    dry_run: bool
    files: int
    private_left: list[str]  # not copied, since that was not asked for
    omitted: list[Omission]
    connections: list[Connection]
    notes: list[str]


class RemovedWorkspace(Result):
    name: str
    path: str
    last_step_id: int | None  # holds its files as they were at the end
    dry_run: bool
    files_deleted: int
    omitted: list[Omission]  # left on disk, since the recorder does not hold them
    notes: list[str]


class DriftedFile(Result):
    path: str
    is_folder: bool
    ours: str | None  # added, modified or deleted since the base; None if unchanged
    theirs: str | None
    conflict: str | None


class Drift(Result):
    ours: str
    theirs: str
    base_step_id: int | None  # the last merge between them, or else the step that the workspace began from
    base_commit: str | None  # the base, where it is a git commit
    files: list[DriftedFile]  # those that differ between the two now
    conflicts: list[str]
    notes: list[str]


class ExportedCommit(Result):
    step: int
    commit: str
    subject: str


class GitExport(Result):
    branch: str
    repository: str
    base_commit: str | None  # the parent of the first new commit
    head: str | None  # None while there has been nothing to export
    commits: list[ExportedCommit]
    omitted: list[Omission]
    notes: list[str]
