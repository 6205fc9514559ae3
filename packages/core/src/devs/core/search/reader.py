"""Reading the text index."""

import json
import math
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from devs.core.search.entries import Among, Entry, Match, Scope, load_entries
from devs.core.store.store import Store

Phrase = Sequence[str]

_COLUMNS = "c.id, c.key, c.document_id, c.position, c.names, d.path, d.step_id"
_CHUNKS = "search_chunks c JOIN search_documents d ON d.id = c.document_id"
_MATCHES = f"SELECT {_COLUMNS} FROM {_CHUNKS}"
_MIN_RARITY = 1e-6  # what FTS5 gives a word that half the chunks have
_FAMILY = (
    "WITH RECURSIVE family (id) AS (SELECT :session UNION"
    " SELECT s.id FROM session_rows s JOIN family ON s.parent_id = family.id WHERE s.is_subagent) SELECT id FROM family"
)


class Totals(NamedTuple):
    languages: dict[str, int]  # files of one workspace, the commonest language first
    steps: int
    chunks: int


class IndexReader:
    def __init__(self, store: Store) -> None:
        self._store = store

    def by_words(
        self,
        among: Among,
        any_of: Sequence[Phrase],
        limit: int,
        *,
        all_of: Sequence[Phrase] = (),
        names_only: bool = False,
        as_prefixes: bool = False,
    ) -> dict[Match, float]:
        """The chunks that have one phrase of `any_of` and each of `all_of`, with their BM25 scores, best first."""
        if not any_of:
            return {}
        wanted = " OR ".join(_quoted(phrase) + ("*" if as_prefixes else "") for phrase in any_of)
        expression = " AND ".join((f"{'names: ' if names_only else ''}({wanted})", *map(_quoted, all_of)))
        table = f"search_{among.scope}"
        narrowing = self._narrowing(among)
        # The index's words alone rank many rows faster than a join does.
        within = f"AND EXISTS ({_MATCHES} WHERE c.id = {table}.rowid {narrowing})" if narrowing else ""
        best = (
            f"SELECT rowid AS id, bm25({table}, 2, 1, 1) AS score FROM {table}"
            f" WHERE {table} MATCH :expression {within} ORDER BY score, rowid DESC LIMIT :limit"
        )
        sql = f"SELECT {_COLUMNS}, -score FROM {_CHUNKS} JOIN ({best}) best ON best.id = c.id ORDER BY score, c.id DESC"
        rows = self._rows(sql, among, expression=expression, limit=limit)
        return {Match._make(row[:-1]): row[-1] for row in rows}

    def full_score(self, scope: Scope, words: Sequence[str]) -> float:
        """The BM25 score of a chunk of average length that has each of these words once."""
        table = f"search_{scope}"
        chunks = self._store.value(f"SELECT count(*) FROM {table}_docsize")
        counts = [self._store.value(f"SELECT count(*) FROM {table} WHERE {table} MATCH ?", _quoted([w])) for w in words]
        return sum(max(_MIN_RARITY, math.log((chunks - count + 0.5) / (count + 0.5))) for count in counts)

    def by_keys(self, among: Among, keys: Collection[int]) -> list[Match]:
        """The chunks that have these keys, the newest first."""
        sql = (
            f"{_MATCHES} WHERE c.key IN (SELECT value FROM json_each(:keys)) {self._narrowing(among)}"
            f" AND (d.path IS NOT NULL) = {among.scope == 'code'} ORDER BY c.id DESC"
        )
        return self._matches(sql, among, keys=json.dumps(list(keys)))

    def keyed_chunks_beside(self, matches: Sequence[Match]) -> list[Match]:
        """Every chunk that gets a vector, in the documents of these matches."""
        sql = f"{_MATCHES} WHERE d.id IN (SELECT value FROM json_each(?)) AND +c.key IS NOT NULL ORDER BY c.id"
        return [Match._make(row) for row in self._store.rows(sql, json.dumps([match.document_id for match in matches]))]

    def keys_of_session(self, session_id: str) -> set[int]:
        sql = f"{_MATCHES} WHERE d.step_id IN (SELECT id FROM step_rows WHERE session_id IN ({_FAMILY}))"
        return {match.key for match in self._matches(sql, Among("history", None, session_id)) if match.key is not None}

    def entries_of(self, matches: Sequence[Match]) -> list[Entry]:
        """Call it in the same `reading()` that found the matches."""
        documents = {
            document_id: load_entries(self._store, document_id)
            for document_id in {match.document_id for match in matches}
        }
        return [documents[match.document_id][match.position] for match in matches]

    def keyed_chunk_ids(self, scope: Scope, after: int) -> list[int]:
        """The later chunks that get a vector. Those of history come newest first, by the time of their steps."""
        sql = (
            f"SELECT c.id FROM {_CHUNKS} LEFT JOIN step_rows s ON s.id = d.step_id"
            " WHERE c.id > ? AND +c.key IS NOT NULL AND (d.path IS NOT NULL) = ?"
            " ORDER BY s.at DESC, s.id DESC, c.id"
        )
        return self._store.column(sql, after, scope == "code")

    def chunks(self, ids: Sequence[int]) -> list[Match]:
        """Those that still exist, in the order given."""
        sql = f"SELECT {_COLUMNS} FROM json_each(?) j CROSS JOIN {_CHUNKS} WHERE c.id = j.value ORDER BY j.key"
        return [Match._make(row) for row in self._store.rows(sql, json.dumps(ids))]

    def keyed_chunks(self, after: int, limit: int) -> list[Match]:
        """The next chunks that get a vector, by id."""
        sql = f"{_MATCHES} WHERE c.id > ? AND +c.key IS NOT NULL ORDER BY c.id LIMIT ?"
        return [Match._make(row) for row in self._store.rows(sql, after, limit)]

    def count_keyed_chunks(self, after: int) -> int:
        return int(self._store.value("SELECT count(*) FROM search_chunks WHERE id > ? AND +key IS NOT NULL", after))

    def all_keys(self) -> set[int]:
        return set(self._store.column("SELECT key FROM search_chunks WHERE key IS NOT NULL"))

    def generation(self) -> int:
        """Changes whenever the index is emptied."""
        return int(self._store.value("SELECT value FROM search_progress WHERE name = 'generation'") or 0)

    def totals(self) -> Totals:
        languages = self._store.rows(
            "SELECT language, count(*) FROM search_files f JOIN search_documents d ON d.id = f.document_id"
            " WHERE workspace_id = ? GROUP BY 1 ORDER BY 2 DESC, 1",
            self._store.workspace_id,
        )
        return Totals(
            dict(languages),
            self._store.value("SELECT count(*) FROM search_documents WHERE step_id IS NOT NULL"),
            self._store.value("SELECT count(*) FROM search_chunks"),
        )

    def _narrowing(self, among: Among) -> str:
        """Conditions on the document `d`."""
        by_workspace = among.workspace_id is not None and self._store.value("SELECT count(*) FROM workspace_rows") > 1
        if among.scope == "code":
            held = "SELECT 1 FROM search_files WHERE path = d.path AND workspace_id = :workspace AND document_id = d.id"
            return f"AND EXISTS ({held})" if by_workspace else ""
        conditions = " AND workspace_id = :workspace" if by_workspace else ""
        conditions += f" AND session_id IN ({_FAMILY})" if among.session_id else ""
        return f"AND EXISTS (SELECT 1 FROM step_rows WHERE id = d.step_id{conditions})" if conditions else ""

    def _matches(self, sql: str, among: Among, **arguments: Any) -> list[Match]:
        return [Match._make(row) for row in self._rows(sql, among, **arguments)]

    def _rows(self, sql: str, among: Among, **arguments: Any) -> list[Any]:
        arguments |= {"workspace": among.workspace_id, "session": among.session_id}
        return self._store.db.execute(sql, arguments).fetchall()


def _quoted(phrase: Phrase) -> str:
    return '"' + " ".join(phrase).replace('"', " ").replace("\0", " ") + '"'
