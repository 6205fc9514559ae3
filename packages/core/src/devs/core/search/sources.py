"""What search reads from the record: files and steps. Private files are named here, but their versions never are."""

import json
import stat
from collections.abc import Collection
from typing import NamedTuple

from devs.core.base import paths
from devs.core.git.dirs import read_quietly
from devs.core.git.status import changed_paths
from devs.core.history.lookup import find_session, find_workspace
from devs.core.search.entries import payload_text
from devs.core.store import contents, log
from devs.core.store.rows import Json
from devs.core.store.store import Store

MAX_INDEXED_BYTES = 1_000_000
_MAX_PATHS_OF_A_STEP = 40
_CALLS_LED_INTO = 5
_MAX_STEPS_LATE = 500
_IS_READABLE = f"mode & {0o170000} = {stat.S_IFREG} AND sha256 IS NOT NULL AND NOT private"


class StepFacts(NamedTuple):
    id: int
    at: str
    kind: str
    status: str | None
    role: str | None  # of a message
    session_id: str | None
    agent: str | None
    summary: str
    prompt_id: int | None
    prompt: str | None  # its summary


class StepText(NamedTuple):
    step: StepFacts
    opening: Json
    result: Json
    changed_paths: list[bytes]
    stored: bytes = b""  # what its document is packed against
    result_event_id: int | None = None  # the last event of that


class PastVersion(NamedTuple):
    path: bytes
    sha256: bytes
    step_id: int


class Sources:
    def __init__(self, store: Store) -> None:
        self._store = store

    def look_at_disk(self) -> None:
        """Record what has changed since the last scan."""
        from devs.core.capture.observe import observe

        observe(self._store)

    def content(self, sha256: bytes) -> bytes:
        """Of a version that this class or the index's writer named."""
        return contents.read(self._store, sha256)

    def on_disk(self, path: bytes) -> bytes:
        """Empty if it cannot be read."""
        return read_quietly(self._store.root + b"/" + path, follow_symlinks=False)

    def shown_content(self, shown_path: str, step_id: int | None) -> bytes | None:
        """A file as it is now, or as that step wrote it. None unless it was recorded and is not private."""
        store, path = self._store, paths.unescape(shown_path)
        found = store.value(
            f"SELECT sha256 FROM change_log WHERE workspace_id = ?1 AND path = ?2 AND {_IS_READABLE}"
            " AND event_id = (SELECT max(event_id) FROM change_log WHERE workspace_id = ?1 AND path = ?2"
            " AND (?3 IS NULL OR step_id = ?3))",
            *(store.workspace_id, path, step_id),
        )
        return None if found is None else contents.read(store, found)

    def last_event_id(self) -> int:
        return log.last_event_id(self._store)

    def find_session(self, ref: str) -> str:
        return find_session(self._store, ref)

    def find_workspace(self, name: str | None) -> int | None:
        return find_workspace(self._store, name)

    def current_paths(self, *, readable: bool) -> list[bytes]:
        """The workspace's files and links, or only the files whose content may be shown."""
        condition = _IS_READABLE if readable else f"mode & {0o170000} != {stat.S_IFDIR}"
        sql = f"SELECT path FROM current_files WHERE workspace_id = ? AND {condition} ORDER BY path"
        return self._store.column(sql, self._store.workspace_id)

    def past_versions(self) -> list[PastVersion]:
        """The versions that are still kept but no longer current, by path and then newest first."""
        rows = self._store.rows(
            f"SELECT path, sha256, step_id, max(event_id) FROM change_log WHERE workspace_id = ?1 AND {_IS_READABLE}"
            " AND sha256 IN (SELECT sha256 FROM contents)"
            " AND path NOT IN (SELECT path FROM change_log WHERE workspace_id = ?1 AND private)"
            " AND (path, sha256) NOT IN"
            " (SELECT path, sha256 FROM current_files WHERE workspace_id = ?1 AND sha256 NOTNULL)"
            " GROUP BY path, sha256 ORDER BY path, 4 DESC",
            self._store.workspace_id,
        )
        return [PastVersion(*row[:3]) for row in rows]

    def changed_in_git(self) -> dict[bytes, str]:
        """A word for each file that `git status` lists. Raises DevsError outside a repository, or without git."""
        return changed_paths(self._store.location.root)

    def changed_since_snapshot(self) -> dict[bytes, str]:
        """Each file that is `added`, `modified` or `deleted` since the workspace's last snapshot."""
        since = self._store.value(
            "SELECT max(coalesce(first_event_id, 0), (SELECT coalesce(max(end_event_id), 0) FROM snapshot_rows n"
            " JOIN step_rows s ON s.id = n.step_id WHERE n.workspace_id = ?1)) FROM workspace_rows WHERE id = ?1",
            self._store.workspace_id,
        )
        before: dict[bytes, tuple[bytes | None, int] | None] = {}
        after = before.copy()
        for path, old_sha256, old_mode, sha256, mode in self._store.rows(
            "SELECT path, old_sha256, old_mode, sha256, mode FROM change_log WHERE event_id > ? AND +workspace_id = ?"
            " AND change != 'revealed' AND reason IS NOT 'ignored' ORDER BY event_id",
            *(since, self._store.workspace_id),
        ):
            before.setdefault(path, None if old_mode is None or stat.S_ISDIR(old_mode) else (old_sha256, old_mode))
            after[path] = None if mode is None or stat.S_ISDIR(mode) else (sha256, mode)
        return {
            path: "added" if before[path] is None else "deleted" if after[path] is None else "modified"
            for path in sorted(before)
            if before[path] != after[path]
        }

    def steps_touched(self, after: int, limit: int) -> list[tuple[int, int]]:
        """The next events that are part of a step, each with that step."""
        return self._store.rows(
            "SELECT id, step_id FROM event_log WHERE id > ? AND step_id NOTNULL ORDER BY id LIMIT ?", after, limit
        )

    def steps(self, step_ids: Collection[int]) -> dict[int, StepFacts]:
        rows = self._store.rows(
            "SELECT s.id, s.at, s.kind, s.status, json_extract(e.facts, '$.role'), s.session_id, s.agent, s.summary,"
            " s.prompt_id, prompt.summary FROM step_rows s JOIN event_log e ON e.id = s.id"
            " LEFT JOIN step_rows prompt ON prompt.id = s.prompt_id WHERE s.id IN (SELECT value FROM json_each(?))",
            json.dumps(list(step_ids)),
        )
        return {row[0]: StepFacts._make(row) for row in rows}

    def step_text(self, step: StepFacts) -> StepText:
        end_event_id, result_event_id = self._store.row(
            "SELECT end_event_id, result_event_id FROM step_rows WHERE id = ?", step.id
        )
        paths = self._store.column(
            "SELECT DISTINCT path FROM change_log WHERE event_id BETWEEN ?1 AND ?2 AND step_id = ?1"
            " AND event_id NOT IN (SELECT first_event_id FROM workspace_rows WHERE first_event_id NOTNULL) LIMIT ?3",
            *(step.id, end_event_id, _MAX_PATHS_OF_A_STEP),
        )
        opening, result = (log.payload_of(self._store, event_id) for event_id in (step.id, result_event_id))
        last = result_event_id or 0
        return StepText(step, opening, result, paths, payload_text(self._store, step.id, last), last)

    def lead_ins(self, step_ids: Collection[int]) -> dict[int, int]:
        """For the calls among and around these steps, the prompt or message that came shortly before each.

        That goes by time, since a reply read from a transcript is numbered after the calls that followed it.
        """
        timelines = self._store.rows(
            "SELECT s.session_id, s.id, s.kind FROM step_rows s JOIN (SELECT session_id, min(seq) - ?2 AS low,"
            " max(seq) + ?2 AS high FROM step_rows WHERE id IN (SELECT value FROM json_each(?1)) GROUP BY 1) near"
            " ON s.session_id = near.session_id AND s.seq BETWEEN low AND high"
            " WHERE +s.kind IN ('prompt', 'message', 'tool') ORDER BY s.session_id, s.at, s.id",
            *(json.dumps(list(step_ids)), _MAX_STEPS_LATE),
        )
        found: dict[int, int] = {}
        said_in_session, said, calls_left = None, 0, 0
        for session_id, step_id, kind in timelines:
            if kind != "tool":
                said_in_session, said, calls_left = session_id, step_id, _CALLS_LED_INTO
            elif calls_left and session_id == said_in_session:
                found[step_id], calls_left = said, calls_left - 1
        return found

    def said_in(self, step_id: int) -> str:
        return str(log.payload_of(self._store, step_id).get("text") or "")

    def current_session(self) -> str | None:
        """The active session that did something last."""
        latest: str | None = self._store.value(
            "SELECT id FROM session_rows s WHERE status = 'active' AND workspace_id = ? AND origin != 'import'"
            " ORDER BY (SELECT id FROM step_rows WHERE session_id = s.id ORDER BY seq DESC LIMIT 1) DESC LIMIT 1",
            self._store.workspace_id,
        )
        return latest

    def workspace_ids(self) -> list[int]:
        return self._store.column("SELECT id FROM workspace_rows WHERE removed_at IS NULL")


def readable_sha256(store: Store, workspace_id: int, path: bytes) -> bytes | None:
    """The version of a file that the index should hold, if any."""
    found: bytes | None = store.value(
        f"SELECT sha256 FROM current_files WHERE workspace_id = ? AND folder = ? AND path = ? AND {_IS_READABLE}"
        " AND size <= ?",
        *(workspace_id, paths.parent(path), path, MAX_INDEXED_BYTES),
    )
    return found
