"""Making a directory known to the recorder: a new git worktree, or a workspace or project that was moved or copied."""

import os
import zlib
from contextlib import suppress

from devs.core.base import locate, paths
from devs.core.base.errors import DevsError, NotFoundError
from devs.core.capture.links import drop_spare_link, is_linked, write_link
from devs.core.store import log
from devs.core.store.events import workspaces as workspace_events
from devs.core.store.store import MAIN_WORKSPACE, Store


def register(store: Store, name: str, root: str, origin: workspace_events.Origin) -> int:
    """Add a workspace to the record, and return its id. `origin` may give its random id."""
    with store.transaction():
        workspace = (store.value("SELECT max(id) FROM workspace_rows") or 0) + 1
        log.append(store, workspace_events.create(name, root, os.urandom(16).hex(), origin), workspace=workspace)
    return workspace


def note_move(store: Store, workspace: int, root: str) -> None:
    stamp = worktree_stamp(root, store.location.project)
    with store.transaction():
        log.append(store, workspace_events.move(root, stamp), workspace=workspace)


def worktree_stamp(root: str, project: str) -> int | None:
    """None unless `root` is a linked worktree of the project. Git writes `commondir` once, as it makes one."""
    if locate.main_checkout(root) != project:
        return None
    git_dir = os.fsencode(locate.worktree_git_dir(root) or "")
    # The name too, since worktrees made at once can share a tick of the clock.
    return os.stat(git_dir + b"/commondir").st_mtime_ns ^ zlib.crc32(os.path.basename(git_dir))


def follow_project(store: Store, old: str) -> None:
    """The project is no longer at `old`. Find the workspaces that came along, and tell the rest of a move."""
    project = store.location.project
    others = "SELECT id, uid, path FROM workspace_rows WHERE id != ? AND removed_at IS NULL AND path != ''"
    for workspace, uid, path in store.rows(others, MAIN_WORKSPACE) if old else ():
        root = paths.unescape_absolute(path)
        carried = os.path.normpath(os.path.join(project, os.path.relpath(root, old)))
        if carried != root and is_linked(carried, uid, project):
            note_move(store, workspace, carried)
        elif not os.path.exists(old) and is_linked(root, uid, old):
            with suppress(OSError, DevsError):
                write_link(root, uid, project)
    note_move(store, MAIN_WORKSPACE, project)


def join(store: Store) -> tuple[int, str]:
    """The id and random id of the store's directory, which is not where the record has any such workspace.

    Call it under the workspace lock, and write the link before letting go.
    """
    root, project = store.location.root, store.location.project
    stamp, link = worktree_stamp(root, project), locate.read_link(root)
    with store.transaction():
        # The stamp finds a worktree whose link was cleaned away, or that another hook has just joined.
        known = store.rows(
            "SELECT id, uid, path FROM workspace_rows LEFT JOIN workspace_origins ON workspace_id = id"
            " WHERE removed_at IS NULL AND id != ?4 AND (uid = ?1 OR stamp = ?2)"
            " ORDER BY path = ?3 DESC, uid = ?1 DESC",
            *(link[0] if link else None, stamp, paths.escape_absolute(root), MAIN_WORKSPACE),
        )
        for workspace, uid, path in known:
            if paths.unescape_absolute(path) == root:
                return workspace, uid
            if not _is_still_at(paths.unescape_absolute(path), uid, project, stamp):
                _retire_others(store, root)
                note_move(store, workspace, root)
                return workspace, uid
        if stamp is not None:
            facts: workspace_events.Origin = {
                "parent": MAIN_WORKSPACE,
                "worktree": stamp,
                "base_commit": _checked_out_from(root),
            }
        elif known:
            # Nothing says when the copy was made, so it can only be taken to begin where its original began.
            parent, event, step, commit = store.row(
                "SELECT parent_id, base_event_id, base_step_id, base_commit FROM workspace_rows"
                " LEFT JOIN workspace_origins ON workspace_id = id WHERE id = ?",
                known[0][0],
            )
            facts = {"parent": parent, "base_event": event, "base_step": step, "base_commit": commit}
        else:
            drop_spare_link(root)
            raise NotFoundError(
                f"{root} is not a workspace of the recorder in {project}",
                f"rm -f {locate.LINK_FILE_PATH} && devs init",
            )
        _retire_others(store, root)
        uid = os.urandom(16).hex()
        return register(store, _free_name(store), root, {**facts, "uid": uid}), uid


def _is_still_at(root: str, uid: str, project: str, stamp: int | None) -> bool:
    return is_linked(root, uid, project) or (
        stamp is not None and bool(root) and worktree_stamp(root, project) == stamp
    )


def _retire_others(store: Store, root: str) -> None:
    """Mark as removed any earlier worktree at this path, which frees its path and name."""
    for workspace in store.column(
        "SELECT id FROM workspace_rows JOIN workspace_origins ON workspace_id = id"
        " WHERE path = ? AND removed_at IS NULL AND stamp IS NOT NULL",
        paths.escape_absolute(root),
    ):
        log.append(store, workspace_events.remove(), workspace=workspace)


def _checked_out_from(root: str) -> str | None:
    from devs.core.git.head import read_head, read_reflog

    moves, head = read_reflog(os.fsencode(root), 0), read_head(os.fsencode(root))
    return moves[0].new if moves else head.commit if head else None


def _free_name(store: Store) -> str:
    taken = {*store.column("SELECT name FROM workspace_rows WHERE removed_at IS NULL"), "all"}
    base = paths.escape(os.path.basename(store.root))
    return next(name for name in (base, *(f"{base}-{n}" for n in range(2, len(taken) + 3))) if name not in taken)
