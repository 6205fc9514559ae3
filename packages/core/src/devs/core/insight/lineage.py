"""Where each version of a file can have got its lines from."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from devs.core.files.gitfiles import read_reflog
from devs.core.files.linediff import split_lines
from devs.core.insight.versions import Versions
from devs.core.store import log
from devs.core.store.store import Store

_REVERSALS = ("undo", "redo", "restore")
_UNATTENDED = ("outside", "gap")
# These bring old lines back without moving HEAD, or move it in a way that reads as a plain commit.
_GIT_REPLAY = re.compile(r"\bgit\b[^;&|\n]{0,200}?\s(stash|checkout|restore|switch|revert|reset|cherry-pick|merge)\b")
_MOST_RENAME_CANDIDATES = 50
_MOST_BRANCH_TIPS = 50


class Node(NamedTuple):
    """One row of the change log. Nodes sort by the order in which they were recorded."""

    event_id: int
    workspace_id: int
    path: bytes
    step_id: int
    change: str
    sha256: bytes | None
    mode: int | None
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
            yield self.at(parent_id, node.path, base_event) if parent_id and base_event else self._twin(node)
            return
        kind, summary = store.row("SELECT kind, summary FROM step_rows WHERE id = ?", node.step_id)
        if kind in _REVERSALS:
            yield from self._reversed(node, kind)
        elif kind == "merge":
            facts = log.facts_of(store, node.step_id)
            yield self.previous(node)
            yield self.at(facts.get("source_workspace", 0), node.path, facts.get("source_event", 0))
        elif self.git_move(node, kind) or (kind == "tool" and "git" in summary and self._replays(node)):
            yield self._twin(node)
            yield self.previous(node)
            yield from self._set_aside(node)
        else:
            # An editor's undo or a `git stash pop` leaves no trace but the bytes.
            yield self._twin(node) if kind in _UNATTENDED else None
            yield self._moved_here(node)
            yield self.previous(node)
        if node.change == "added":
            yield self._renamed_with_edits(node)

    def git_move(self, node: Node, kind: str) -> bool:
        """Whether git put other files in place during this node's step."""
        for event_id, move, old, new in self._store.rows(
            "SELECT event_id, move, old_commit, git_commit FROM head_moves WHERE event_id BETWEEN ?1 - 1 AND ?2"
            " AND workspace_id = ?3 AND iif(?4, event_id < ?1, step_id = ?1)"
            " AND move != 'commit' AND old_commit IS NOT git_commit",
            *(node.step_id, node.event_id, node.workspace_id, kind in _UNATTENDED),
        ):
            if move != "switch" or not self._only_branched_and_committed(node, event_id, old, new):
                return True
        return False

    def _only_branched_and_committed(self, node: Node, event_id: int, old: str | None, new: str | None) -> bool:
        """`git switch -c` and a commit between two scans look like a switch, but change no file."""
        if node.workspace_id != self._store.workspace_id:
            return False
        later = len(read_reflog(self._store.root, log.facts_of(self._store, event_id).get("reflog_size", 0)))
        entries = read_reflog(self._store.root, 0)
        for entry in reversed(entries[: len(entries) - later]):
            if entry.new != new or (entry.old != entry.new and not entry.message.startswith("commit")):
                return False
            if entry.old == entry.new == old:
                return entry.message.startswith("checkout")
            new = entry.old
        return False

    def _replays(self, node: Node) -> bool:
        return bool(_GIT_REPLAY.search(str(log.payload_of(self._store, node.step_id).get("command"))))

    def _reversed(self, node: Node, kind: str) -> Iterator[Node | None]:
        store = self._store
        facts = log.facts_of(store, node.step_id)
        if kind == "restore" and "target_event" in facts:
            workspace_id = store.value("SELECT workspace_id FROM step_rows WHERE id = ?", facts["target_step"])
            yield self.at(workspace_id, node.path, facts["target_event"])
        taken_back = self._all(
            "WHERE workspace_id = ? AND path = ? AND event_id < ? AND EXISTS (SELECT 1 FROM reversals"
            " WHERE reversals.step_id = change_log.step_id AND by_step_id = ?) ORDER BY event_id",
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
            kind = self._store.value("SELECT kind FROM step_rows WHERE id = ?", change.step_id)
            if self.git_move(change, kind) or self._replays(change):
                yield self.previous(change)
                if (found := found + 1) == _MOST_BRANCH_TIPS:
                    break
        for workspace_id in self._workspaces.keys() - {node.workspace_id}:
            yield self.at(workspace_id, node.path, node.event_id)

    def _moved_here(self, node: Node) -> Node | None:
        same = self._all(
            "WHERE event_id BETWEEN ?1 AND ?2 AND step_id = ?1 AND change = 'deleted' AND old_sha256 = ?3",
            *(node.step_id, node.event_id, node.sha256),
        )
        return self.previous(min(same, key=lambda gone: _name_distance(gone, node))) if same else None

    def _renamed_with_edits(self, node: Node) -> Node | None:
        """The file most like this one among those deleted in the same turn, if half of it is the same."""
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
        data = self._versions.read(node.sha256) if deleted else None
        best, best_share = None, 0.5
        for gone in sorted(deleted, key=lambda gone: _name_distance(gone, node))[:_MOST_RENAME_CANDIDATES]:
            before = self.at(node.workspace_id, gone.path, min(gone.event_id, node.event_id) - 1)
            other = self._versions.read(before.sha256) if before and data else None
            if data and other:
                shared = Counter(split_lines(data)) & Counter(split_lines(other))
                share = sum(len(line) * count for line, count in shared.items()) / max(len(data), len(other))
                if share > best_share or (share == best_share and best is None):
                    best, best_share = before, share
        return best

    def _one(self, rest: str, *arguments: object) -> Node | None:
        row = self._store.row(f"{_NODES} {rest} LIMIT 1", *arguments)
        return Node._make(row) if row else None

    def _all(self, rest: str, *arguments: object) -> list[Node]:
        return [Node._make(row) for row in self._store.rows(f"{_NODES} {rest}", *arguments)]


def _name_distance(gone: Node, node: Node) -> tuple[bool, bool]:
    return gone.step_id != node.step_id, os.path.basename(gone.path) != os.path.basename(node.path)
