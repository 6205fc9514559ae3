"""Where each version of a file can have got its lines from."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from devs.core.diff.lines import split_lines
from devs.core.history import states
from devs.core.insight.git_moves import UNATTENDED, GitMoves, Move
from devs.core.insight.versions import Versions
from devs.core.store import log, queries
from devs.core.store.store import Store

_REVERSALS = ("undo", "redo", "restore")
# These bring old lines back without moving HEAD, or move it in a way that reads as a plain commit.
_GIT_REPLAY = re.compile(r"\bgit\b[^;&|\n]{0,200}?\s(stash|checkout|restore|switch|revert|reset|cherry-pick|merge)\b")
_MAX_RENAME_CANDIDATES = 50
_MAX_BRANCH_TIPS = 50
RENAME_LIKENESS = 0.5


class Node(NamedTuple):
    """One row of the change log. Nodes sort by the order in which they were recorded."""

    event_id: int
    workspace_id: int
    path: bytes
    step_id: int
    change: str
    sha256: bytes | None
    mode: int | None
    size: int | None
    certain: bool
    private: bool

    @property
    def is_there(self) -> bool:
        """Whether it is a file or link, captured or not."""
        return self.mode is not None and self.sha256 != b""


_NODES = f"SELECT {', '.join(Node._fields)} FROM change_log"


class Lineage:
    def __init__(self, store: Store, versions: Versions) -> None:
        self._store = store
        self._versions = versions
        self.git = GitMoves(store)
        self._workspaces = {
            row[0]: row[1:]
            for row in store.rows("SELECT id, parent_id, base_event_id, first_event_id FROM workspace_rows")
        }

    def history(self, workspace_id: int, path: bytes, until: int) -> Iterator[Node]:
        """The changes of a path up to an event, newest first."""
        while node := self.at(workspace_id, path, until):
            yield node
            until = node.event_id - 1

    def at(self, workspace_id: int, path: bytes, event_id: int) -> Node | None:
        return self._one(
            "INDEXED BY change_by_path WHERE workspace_id = ? AND path = ? AND event_id <= ? ORDER BY event_id DESC",
            *(workspace_id, path, event_id),
        )

    def previous(self, node: Node) -> Node | None:
        return self.at(node.workspace_id, node.path, node.event_id - 1)

    def is_first(self, node: Node) -> bool:
        return node.event_id <= (self._workspaces[node.workspace_id][2] or 0)

    def parents(self, node: Node) -> Iterator[Node]:
        """Earlier versions, likeliest first. Each is looked for only if those before it left some lines over."""
        seen = set()
        for parent in self._candidates(node):
            if parent and parent.is_there and parent.event_id < node.event_id and parent not in seen:
                seen.add(parent)
                yield parent

    def _candidates(self, node: Node) -> Iterator[Node | None]:
        store = self._store
        if self.is_first(node):
            parent_id, base_event, _ = self._workspaces[node.workspace_id]
            if parent_id and base_event:
                yield self.at(parent_id, node.path, base_event)
            elif parent_id:  # a git worktree, which began from some commit
                yield self._twin(node)
                yield from islice(self.history(parent_id, node.path, node.event_id), _MAX_BRANCH_TIPS)
            return
        kind, summary = store.row("SELECT kind, summary FROM step_rows WHERE id = ?", node.step_id)
        if kind in _REVERSALS:
            yield from self._reversed(node, kind)
        elif kind == "merge":
            facts = log.facts_of(store, node.step_id)
            yield self.previous(node)
            yield self.at(facts.get("source_workspace", 0), node.path, facts.get("source_event", 0))
        elif self.git_moves(node, kind) or (kind == "tool" and "git" in summary and self._replays(node)):
            yield self._twin(node)
            yield self.previous(node)
            yield from self._set_aside(node)
        else:
            # An editor's undo or a `git stash pop` leaves no trace but the bytes.
            yield self._twin(node) if kind in UNATTENDED else None
            yield self._moved_here(node)
            yield self.previous(node)
        if node.change == "added":
            yield from self._renamed_with_edits(node)

    def git_moves(self, node: Node, kind: str) -> list[Move]:
        return self.git.during(node.workspace_id, node.step_id, node.event_id, kind)

    def likeness(self, one: Node, other: Node) -> float | None:
        """The share of the larger version that is lines of both. None if either is no longer kept."""
        data, others = self._versions.read(one.sha256), self._versions.read(other.sha256)
        if data is None or others is None:
            return None
        shared = Counter(split_lines(data)) & Counter(split_lines(others))
        return sum(len(line) * count for line, count in shared.items()) / max(len(data), len(others), 1)

    def _replays(self, node: Node) -> bool:
        return bool(_GIT_REPLAY.search(str(log.payload_of(self._store, node.step_id).get("command"))))

    def _reversed(self, node: Node, kind: str) -> Iterator[Node | None]:
        store = self._store
        facts = log.facts_of(store, node.step_id)
        if kind == "restore" and "target_event" in facts:
            workspace_id = store.value("SELECT workspace_id FROM step_rows WHERE id = ?", facts["target_step"])
            yield self.at(workspace_id, node.path, facts["target_event"])
        taken_back = self._all(
            "WHERE workspace_id = ? AND path = ? AND event_id < ? AND (EXISTS (SELECT 1 FROM reversals"
            " WHERE reversals.step_id = change_log.step_id AND by_step_id = ?4)"
            " OR step_id IN (SELECT step_id FROM line_reversals WHERE by_step_id = ?4)) ORDER BY event_id",
            *(node.workspace_id, node.path, node.event_id, node.step_id),
        )
        befores = [self.previous(change) for change in taken_back]
        yield from (before for before in befores if before and before.sha256 == node.sha256)
        yield self.previous(node)
        yield from befores
        yield self._twin(node)  # an undo that was cut short never said what it took back

    def _twin(self, node: Node) -> Node | None:
        """The latest earlier version with the same bytes: here, or else in another workspace."""
        return self._one(
            "INDEXED BY change_by_path WHERE workspace_id IN (SELECT id FROM workspace_rows) AND path = ?"
            " AND event_id < ? AND sha256 = ? ORDER BY workspace_id = ? DESC, event_id DESC",
            *(node.path, node.event_id, node.sha256, node.workspace_id),
        )

    def _set_aside(self, node: Node) -> Iterator[Node | None]:
        """What git may be bringing in: versions that it replaced earlier, and those of the other workspaces."""
        found = 0
        for change in self.history(node.workspace_id, node.path, node.event_id - 1):
            kind = queries.kind_of(self._store, change.step_id) or ""
            if self.git_moves(change, kind) or self._replays(change):
                yield self.previous(change)
                if (found := found + 1) == _MAX_BRANCH_TIPS:
                    break
        for workspace_id in self._workspaces.keys() - {node.workspace_id}:
            yield self.at(workspace_id, node.path, node.event_id)

    def _moved_here(self, node: Node) -> Node | None:
        same = self._all(
            "WHERE event_id BETWEEN ?1 AND ?2 AND step_id = ?1 AND change = 'deleted' AND old_sha256 = ?3",
            *(node.step_id, node.event_id, node.sha256),
        )
        return self.previous(min(same, key=lambda gone: _name_distance(gone, node))) if same else None

    def _renamed_with_edits(self, node: Node) -> list[Node]:
        """The files deleted in the same turn that are half the same, likest first, then pruned ones that may be."""
        store = self._store
        since, until = store.row(
            "SELECT coalesce(prompt_id, id), end_event_id FROM step_rows WHERE id = ?", node.step_id
        )
        # An agent may as well write the new file first, and delete the old one in a later call.
        turn_end = store.value(
            "SELECT coalesce(min(id), 1 << 62) FROM step_rows WHERE kind = 'prompt' AND id > ?1"
            " AND session_id = (SELECT session_id FROM step_rows WHERE id = ?2)",
            *(node.event_id, since),
        )
        deleted = self._all(
            "WHERE event_id BETWEEN ?1 AND ?2 AND +workspace_id = ?3 AND change = 'deleted' AND length(old_sha256)"
            " AND (step_id = ?4 OR (SELECT prompt_id FROM step_rows WHERE id = step_id) = ?1)",
            *(since, until if since == node.step_id else turn_end, node.workspace_id, node.step_id),
        )
        shares: dict[Node, float] = {}
        for gone in sorted(deleted, key=lambda gone: _name_distance(gone, node))[:_MAX_RENAME_CANDIDATES]:
            before = self.at(node.workspace_id, gone.path, min(gone.event_id, node.event_id) - 1)
            smaller, larger = sorted(((before and before.size) or 0, node.size or 0))
            if before and smaller >= larger * RENAME_LIKENESS:
                share = self.likeness(node, before)
                if share is None or share >= RENAME_LIKENESS:
                    shares[before] = share or 0
        return sorted(shares, key=lambda before: -shares[before])

    def _one(self, rest: str, *arguments: object) -> Node | None:
        row = self._store.row(f"{_NODES} {rest} LIMIT 1", *arguments)
        return self._completed(Node._make(row)) if row else None

    def _all(self, rest: str, *arguments: object) -> list[Node]:
        return [self._completed(Node._make(row)) for row in self._store.rows(f"{_NODES} {rest}", *arguments)]

    def _completed(self, node: Node) -> Node:
        """A file that was left pending and read late has two rows. Both stand for one version, made at the first."""
        if node.change == "revealed" and (pending := log.facts_of(self._store, node.event_id).get("completes")):
            node = node._replace(event_id=pending)
        elif node.change != "skipped":
            return node
        change = states.last_change(self._store, node.workspace_id, node.path, node.event_id)
        assert change and change.new
        return node._replace(change=change.change, private=change.private, **change.new._asdict())


def _name_distance(gone: Node, node: Node) -> tuple[bool, bool]:
    return gone.step_id != node.step_id, os.path.basename(gone.path) != os.path.basename(node.path)
