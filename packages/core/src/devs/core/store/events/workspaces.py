"""Workspaces that are made, moved, removed or exported to git."""

from collections.abc import Sequence
from typing import TypedDict

from devs.core.base.paths import escape_absolute
from devs.core.store.events import NewEvent, present


class Origin(TypedDict, total=False):
    """Where a workspace began."""

    uid: str
    parent: int | None
    base_event: int | None
    base_step: int | None
    worktree: int  # the stamp of a linked git worktree
    base_commit: str | None


def create(name: str, root: str, uid: str, origin: Origin) -> NewEvent:
    payload = {"name": name, "path": escape_absolute(root)}
    return NewEvent("workspace.create", payload, {"uid": uid, **origin}, verbatim=True)


def move(root: str, worktree: int | None) -> NewEvent:
    return NewEvent("workspace.move", {"path": escape_absolute(root)}, present(worktree=worktree), verbatim=True)


def remove() -> NewEvent:
    return NewEvent("workspace.remove")


def export(branch: str, commits: Sequence[tuple[int, int, str]], *, afresh: bool) -> NewEvent:
    """Each commit is a step, that step's last event, and the commit's hash."""
    return NewEvent("workspace.export", {"branch": branch}, {"afresh": afresh, "commits": commits}, verbatim=True)
