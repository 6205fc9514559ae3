"""Telling what git put in place from what a step wrote itself."""

import os
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from devs.core.base.errors import DevsError
from devs.core.git.head import ReflogEntry, read_reflog
from devs.core.git.runner import OFFLINE, Git
from devs.core.store import log
from devs.core.store.store import Store
from devs.core.workspaces import registry

UNATTENDED = ("outside", "gap")
# These make a commit, as far as a scan can tell, but of lines from elsewhere.
_PICKING = ("cherry-pick", "commit (cherry-pick)", "revert", "am:")


class Move(NamedTuple):
    event_id: int
    workspace_id: int
    word: str
    old: str | None
    new: str | None


class GitMoves:
    def __init__(self, store: Store) -> None:
        self._store = store

    def during(self, workspace_id: int, step_id: int, event_id: int, kind: str) -> list[Move]:
        """The moves of HEAD that put other files in place during a step, up to one of its events."""
        rows = self._store.rows(
            "SELECT event_id, workspace_id, move, old_commit, git_commit FROM head_moves"
            " WHERE event_id BETWEEN ?1 - 1 AND ?2 AND workspace_id = ?3 AND iif(?4, event_id < ?1, step_id = ?1)"
            " AND old_commit IS NOT git_commit ORDER BY event_id",
            *(step_id, event_id, workspace_id, kind in UNATTENDED),
        )
        return [move for move in map(Move._make, rows) if move.word != "commit" or self._picks(move)]

    def lines_brought(self, moves: list[Move], path: bytes) -> set[bytes] | None:
        """The file's lines where HEAD ended, but for those committed on the way. None if git cannot say."""
        commits = [entry for move in moves for entry in self._reflog_of(move) if _is_plain_commit(entry)]
        brought = self._lines_at(moves[-1].new, path)
        for entry in commits if brought else ():
            added = (self._lines_at(entry.new, path) or set()) - (self._lines_at(entry.old, path) or set())
            brought = brought and brought - added
        return brought

    def _picks(self, move: Move) -> bool:
        entry = self._made_by.get(move.new)
        for _ in self._made_by:
            if entry is None or entry.new == move.old or not _is_plain_commit(entry):
                break
            entry = self._made_by.get(entry.old)
        return entry is not None and entry.new != move.old and entry.message.startswith(_PICKING)

    @cached_property
    def _made_by(self) -> dict[str | None, ReflogEntry]:
        """For each commit made in this checkout, the entry that made it."""
        entries = read_reflog(self._store.root, 0)
        return {entry.new: entry for entry in entries if entry.message.startswith(("commit", *_PICKING))}

    def _reflog_of(self, move: Move) -> list[ReflogEntry]:
        store = self._store
        earlier = store.value(
            "SELECT id FROM event_log WHERE id < ? AND kind = 'git' AND workspace_id = ? ORDER BY id DESC LIMIT 1",
            *(move.event_id, move.workspace_id),
        )
        is_here = move.workspace_id == store.workspace_id
        root = store.root if is_here else os.fsencode(registry.by_id(store, move.workspace_id).root)
        since, later = (
            read_reflog(root, log.facts_of(store, event_id).get("reflog_size", 0))
            for event_id in (earlier, move.event_id)
        )
        entries = since[: len(since) - len(later)]
        if not entries or entries[-1].new != move.new:  # git has cut old entries off the start
            return []
        # A trip that ended where it began leaves no event, so it may have been made long before this step.
        returns = [index for index, entry in enumerate(entries) if entry.old != entry.new == move.old]
        return entries[max(returns, default=-1) + 1 :]

    def _lines_at(self, commit: str | None, path: bytes) -> set[bytes] | None:
        if commit is None or b"\n" in path or b"\r" in path:
            return None
        asked = [b"%s^{tree}\n" % commit.encode(), b"%s:./%s\n" % (commit.encode(), path)]
        with suppress(DevsError):
            git = Git(self._store.location.project, environment=OFFLINE)
            tree, blob = git.run("cat-file", "--batch-check", feed=asked).splitlines()
            if tree.endswith(b" missing"):
                return None
            if blob.endswith(b" missing"):
                return set()
            return set(git.run("cat-file", "blob", blob.split()[0].decode()).splitlines())
        return None


def _is_plain_commit(entry: ReflogEntry) -> bool:
    return entry.message.startswith("commit") and not entry.message.startswith(("commit (merge)", *_PICKING))
