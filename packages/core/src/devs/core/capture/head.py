"""Noting git's branch and commit at each scan, and how they came to move."""

from devs.core.git.head import Head, read_head, read_reflog
from devs.core.store import log
from devs.core.store.events import files as file_events
from devs.core.store.store import Store

_MOVES = ("pull", "rebase", "reset", "merge")


def note_head(store: Store, by_step: int | None) -> None:
    """`by_step` is the call that is running, if just one could have moved HEAD."""
    head = read_head(store.root) or Head(None, None, 0)
    if not head.is_known:
        return
    branch, commit, reflog_size = store.row(
        "SELECT git_branch, git_commit, reflog_size FROM workspace_rows WHERE id = ?", store.workspace_id
    )
    if (head.branch and store.masker.text(head.branch), head.commit) == (branch, commit):
        return
    move = _kind_of_move(store.root, head, branch, reflog_size) if branch or commit else None
    log.append(store, file_events.git_head(head.branch, head.commit, head.reflog_size, move=move, by_step=by_step))


def _kind_of_move(root: bytes, head: Head, old_branch: str | None, reflog_size: int) -> str:
    entries = read_reflog(root, reflog_size if reflog_size <= head.reflog_size else 0)
    if head.branch != old_branch:
        # A rebase that stops at a conflict detaches HEAD, and attaches it again when it is over.
        is_rebase = None in (head.branch, old_branch) and entries and entries[-1].message.startswith(("rebase", "pull"))
        return "rebase" if is_rebase else "switch"
    for entry in entries:
        if entry.old != entry.new:
            if entry.message.startswith(_MOVES):
                return next(move for move in _MOVES if entry.message.startswith(move))
            if entry.message.startswith("checkout") and head.branch is None:
                return "switch"
    return "commit"
