"""Writing the text index. Any number of processes may do so at once, each in short transactions."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from devs.core.search.entries import Document, IndexDamagedError, Scope, load_entries
from devs.core.search.sources import readable_sha256
from devs.core.store import log, write_lock
from devs.core.store.store import Store

_PAGES_MERGED_AT_ONCE = 200


class IndexEmptiedError(Exception):
    """The index was emptied after this text was read, perhaps to erase that very text. Start over."""


class FileUpdate(NamedTuple):
    path: bytes
    sha256: bytes | None  # None to take the file out
    document: Document | None = None  # None if the index already has this version


def clear(store: Store) -> None:
    """Empty the index. The next search fills it again."""
    with store.transaction():
        for table in ("search_code", "search_history"):
            store.db.execute(f"INSERT INTO {table} ({table}) VALUES ('delete-all')")
        for table in ("search_progress", "search_files", "search_chunks", "search_documents"):
            store.db.execute(f"DELETE FROM {table}")


def forget_content(store: Store, content_id: int) -> None:
    """Take a file version out, in the transaction that drops it: its documents cannot be read without it."""
    sql = "SELECT d.id, path FROM contents c JOIN search_documents d USING (sha256) WHERE c.id = ? AND path NOTNULL"
    try:
        for document_id, path in store.rows(sql, content_id):
            store.db.execute("DELETE FROM search_files WHERE path = ? AND document_id = ?", (path, document_id))
            _delete(store, "code", document_id)
    except IndexDamagedError:
        clear(store)


def forget_steps(store: Store, step_ids: Sequence[int]) -> None:
    """Take steps out, in the transaction that is about to change their payloads. The next search takes them in anew."""
    try:
        for step_id in step_ids:
            if document_id := store.value("SELECT id FROM search_documents WHERE step_id = ?", step_id):
                _delete(store, "history", document_id)
    except IndexDamagedError:
        clear(store)
    rewind = "UPDATE search_progress SET value = min(value, ?) WHERE name = 'history'"
    store.db.execute(rewind, (min(step_ids) - 1,))


def compact_history(store: Store) -> None:
    """FTS5 frees the words of deleted chunks only when it merges its segments."""
    merge = "INSERT INTO search_history (search_history, rank) VALUES ('merge', ?)"
    pages = -_PAGES_MERGED_AT_ONCE  # a negative number starts a merge of all segments, and a positive one continues it
    while True:
        write_lock.give_way(store.location.recorder_dir)
        with store.transaction():
            before = store.db.total_changes()
            store.db.execute(merge, (pages,))
            if store.db.total_changes() - before < 2:
                return
        pages = _PAGES_MERGED_AT_ONCE


class IndexWriter:
    """Bound to one generation of the index. One that was made with another `layout` is emptied first."""

    def __init__(self, store: Store, layout: int) -> None:
        self._store = store
        if self._get("layout") != layout:
            with store.transaction():
                if self._get("layout") != layout:
                    clear(store)
                    self._advance("layout", layout)
                    self._advance("generation", int.from_bytes(os.urandom(6)))
        self.generation = self._get("generation")

    def stale_files(self, workspace_id: int) -> tuple[list[FileUpdate], int | None]:
        """The files whose indexed version is not the recorded one, and the event to pass to `finish_files`."""
        store = self._store
        with store.reading():
            paths = store.column(
                "SELECT DISTINCT path FROM change_log WHERE event_id > ? AND +workspace_id = ? ORDER BY +path",
                self._get(f"files {workspace_id}"),
                workspace_id,
            )
            stale = [
                FileUpdate(path, wanted)
                for path in paths
                if (wanted := readable_sha256(store, workspace_id, path)) != self._indexed(workspace_id, path)[0]
            ]
            return stale, log.last_event_id(store) if paths else None

    def has_version(self, path: bytes, sha256: bytes) -> bool:
        return self._document_of(path, sha256) is not None

    def put_files(self, workspace_id: int, updates: Sequence[FileUpdate]) -> None:
        store = self._store
        with self._writing():
            for path, sha256, document in updates:
                indexed, old_document_id = self._indexed(workspace_id, path)
                # A file that has changed again is left to whoever takes in that later change.
                if sha256 == indexed or sha256 != readable_sha256(store, workspace_id, path):
                    continue
                self._release(workspace_id, path, old_document_id)
                if sha256 is None:
                    continue
                document_id = self._document_of(path, sha256)
                if document_id is None and document is None:
                    raise IndexEmptiedError  # of this version, since `has_version`
                if document_id is None and document and document.entries:
                    document_id = self._insert("code", document, path, sha256, None)
                store.db.execute("INSERT INTO search_files VALUES (?,?,?,?)", (path, workspace_id, sha256, document_id))

    def finish_files(self, workspace_id: int, event_id: int) -> None:
        with self._writing():
            self._advance(f"files {workspace_id}", event_id)

    def drop_removed_workspaces(self) -> None:
        store = self._store
        for name, workspace_id in store.rows(
            "SELECT p.name, w.id FROM workspace_rows w JOIN search_progress p ON p.name = 'files ' || w.id"
            " WHERE w.removed_at IS NOT NULL"
        ):
            files = store.rows("SELECT path, document_id FROM search_files WHERE workspace_id = ?", workspace_id)
            for start in range(0, len(files), 50):
                with self._writing():
                    for path, _ in files[start : start + 50]:
                        self._release(workspace_id, path, self._indexed(workspace_id, path)[1])
            with self._writing():
                store.db.execute("DELETE FROM search_progress WHERE name = ?", (name,))

    @property
    def history_through(self) -> int:
        return self._get("history")

    def put_steps(self, documents: Mapping[int, Document], *, after: int, through: int) -> None:
        """Replace these steps, which the events in that span touched, unless someone else got there first."""
        with self._writing():
            if self.history_through != after:
                return
            for step_id, document in documents.items():
                select = "SELECT id, entries, result_event_id FROM search_documents WHERE step_id = ?"
                if old := self._store.row(select, step_id):
                    if old[1:] == (document.packed, document.result_event_id):
                        continue  # FTS5 would keep both copies of its words, and a note of the deletion
                    _delete(self._store, "history", old[0])
                if document.entries:
                    self._insert("history", document, None, None, step_id)
            self._advance("history", through)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        write_lock.give_way(self._store.location.recorder_dir)
        with self._store.transaction():
            if self._get("generation") != self.generation:
                raise IndexEmptiedError
            yield

    def _get(self, name: str) -> int:
        return int(self._store.value("SELECT value FROM search_progress WHERE name = ?", name) or 0)

    def _advance(self, name: str, value: int) -> None:
        self._store.db.execute(
            "INSERT INTO search_progress VALUES (?1, ?2) ON CONFLICT DO UPDATE SET value = max(value, ?2)",
            (name, value),
        )

    def _indexed(self, workspace_id: int, path: bytes) -> tuple[bytes | None, int | None]:
        sql = "SELECT sha256, document_id FROM search_files WHERE path = ? AND workspace_id = ?"
        return self._store.row(sql, path, workspace_id) or (None, None)

    def _document_of(self, path: bytes, sha256: bytes) -> int | None:
        found: int | None = self._store.value(
            "SELECT id FROM search_documents WHERE path = ? AND sha256 = ?", path, sha256
        )
        return found

    def _release(self, workspace_id: int, path: bytes, document_id: int | None) -> None:
        store = self._store
        store.db.execute("DELETE FROM search_files WHERE path = ? AND workspace_id = ?", (path, workspace_id))
        if document_id and not store.value(
            "SELECT 1 FROM search_files WHERE path = ? AND document_id = ?", path, document_id
        ):
            _delete(store, "code", document_id)

    def _insert(
        self, scope: Scope, document: Document, path: bytes | None, sha256: bytes | None, step_id: int | None
    ) -> int:
        db = self._store.db
        db.execute(
            "INSERT INTO search_documents VALUES (NULL,?,?,?,?,?,?)",
            (path, sha256, document.language, step_id, document.packed, document.result_event_id),
        )
        document_id = db.last_insert_rowid()
        db.executemany(
            "INSERT INTO search_chunks VALUES (NULL,?,?,?,?)",
            [(document_id, n, entry.key, "\n".join(entry.names)) for n, entry in enumerate(document.entries)],
        )
        first_id = db.last_insert_rowid() - len(document.entries) + 1
        db.executemany(
            f"INSERT INTO search_{scope} (rowid, names, place, body) VALUES (?,?,?,?)",
            [(first_id + n, *entry.columns) for n, entry in enumerate(document.entries)],
        )
        return document_id


def _delete(store: Store, scope: Scope, document_id: int) -> None:
    entries = load_entries(store, document_id)
    chunks = store.rows("SELECT id, position FROM search_chunks WHERE document_id = ? ORDER BY id", document_id)
    store.db.executemany(
        f"INSERT INTO search_{scope} (search_{scope}, rowid, names, place, body) VALUES ('delete',?,?,?,?)",
        [(chunk_id, *entries[position].columns) for chunk_id, position in chunks],
    )
    store.db.execute("DELETE FROM search_chunks WHERE document_id = ?", (document_id,))
    store.db.execute("DELETE FROM search_documents WHERE id = ?", (document_id,))
