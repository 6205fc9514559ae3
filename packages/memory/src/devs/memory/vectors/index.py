"""The vectors of one recorder: keeping them in step with the text index, and asking them."""

import os
import sys
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from devs.core import Among, BusyError, DamagedError, DevsError, Entry, IndexDamagedError, Match, TextIndex, escape, now
from devs.memory.documents import text_to_embed
from devs.memory.ranking.history import Likeness
from devs.memory.vectors.fetching import fetch_model
from devs.memory.vectors.model import Embedder, Embedding
from devs.memory.vectors.state import STORE_NAME, VectorState, indexing_lock, read_state, write_state
from devs.memory.vectors.store import Row, VectorStore

_CHUNKS_PER_LOOK = 1000
_CHUNKS_PER_WRITE = 128  # the most that a kill can waste
_PRUNE_AFTER_ADDING = 200
_MAX_THREADS = 8


class Effort(NamedTuple):
    """How hard to work at an update."""

    threads: int = min(os.cpu_count() or 1, _MAX_THREADS)
    low_priority: bool = False
    most_chunks: int | None = None  # give up, without embedding, on finding more than this to do
    should_stop: Callable[[], bool] = lambda: False

    @property
    def is_asked_for(self) -> bool:
        """Whether this is `devs index`, which alone may use the network."""
        return self.most_chunks is None and not self.low_priority


class VectorIndex:
    """Keeps the model and the store open between calls. Many threads may use it at once."""

    def __init__(self) -> None:
        self._loading = threading.Lock()
        self._embedder: tuple[tuple[str, str], Embedder] | None = None
        self._store: tuple[tuple[str, str], VectorStore] | None = None

    def embed_query(self, state: VectorState, text: str) -> Embedding:
        embedder = self._load(state.model_folder, state.fingerprint)
        if embedder.fingerprint != state.fingerprint:
            raise DamagedError("the model's files have changed", "devs index")
        return embedder.embed(text)

    def nearest(
        self, index: TextIndex, state: VectorState, query: Embedding, among: Among, limit: int
    ) -> dict[int, float]:
        """Keys with their similarity, the most similar first."""
        keys = index.reader.keys_of_session(among.session_id) if among.session_id else None
        found = self._open(index, state).nearest(query.vector, limit, is_code=among.scope == "code", among=keys)
        embedder = self._load(state.model_folder, state.fingerprint)
        return {key: embedder.similarity(cosine) for key, cosine in found.items()}

    def compare(
        self, index: TextIndex, state: VectorState, query: Embedding, keys: Collection[int]
    ) -> dict[int, Likeness]:
        """A closer look at chunks of history. Those that have no vector yet are left out."""
        embedder = self._load(state.model_folder, state.fingerprint)
        return {
            key: Likeness(embedder.similarity(float(vector @ query.vector)), query.matched_in(signs))
            for key, vector, signs in self._open(index, state).rows(keys)
            if signs
        }

    def warm(self, index: TextIndex, state: VectorState) -> None:
        if state.is_built and (self._embedder is None or self._store is None):
            self._open(index, state).check(self.embed_query(state, "").vector)

    def mark_for_rebuild(self, index: TextIndex, seen: VectorState, cause: str) -> None:
        with suppress(BusyError, OSError), indexing_lock(index, 0):
            state = read_state(index)
            if state.store_id == seen.store_id:
                state.store_id, state.is_built, state.state, state.last_error = "", False, "interrupted", cause
                state.vectors = state.tokens = state.embedded_through = state.embedded_ahead = 0
                write_state(index, state)

    def update(self, index: TextIndex, effort: Effort, *, fresh: bool = False) -> bool:
        """Embed what has no vector yet, and say whether that is all done. Call it while holding `indexing_lock`."""
        state = read_state(index)
        if effort.most_chunks is None:
            state.state, state.started_at, state.finished_at = "indexing", now(), None
            write_state(index, state)
        try:
            embedder = self._prepare_model(index, state, effort)
            if effort.most_chunks is not None and not state.store_id:
                return False
            try:
                is_done = self._fill(index, state, embedder, effort, afresh=fresh or not state.store_id)
            except DamagedError as error:
                if effort.most_chunks is not None or index.is_replaced() or isinstance(error, IndexDamagedError):
                    raise
                is_done = self._fill(index, state, embedder, effort, afresh=True)
        except IndexDamagedError:  # no fault of the vectors
            raise
        except (DevsError, OSError) as error:
            if effort.most_chunks is None and not index.is_replaced():
                state.state, state.last_error, state.finished_at = "error", str(error), now()
                write_state(index, state)
            raise
        if is_done:
            state.state, state.is_built, state.last_error, state.finished_at = "indexed", True, None, now()
            write_state(index, state)
        return is_done

    def _prepare_model(self, index: TextIndex, state: VectorState, effort: Effort) -> Embedder:
        name = index.settings.embedding_model
        folder = state.model_folder
        has_model = state.has_model(name)
        if effort.is_asked_for or (effort.most_chunks is None and not (has_model and state.store_id)):
            index.show_progress(f"Fetching {name}")
            try:
                folder = str(fetch_model(name, Path(index.recorder_dir).parent, may_download=effort.is_asked_for))
            except DevsError:
                if not has_model:  # else the converted copy serves, though its source is gone
                    raise
        embedder = self._load(folder, state.fingerprint)
        if embedder.fingerprint != state.fingerprint:
            state.store_id = ""
        state.last_error = None
        state.model, state.model_folder, state.fingerprint = name, folder, embedder.fingerprint
        return embedder

    def _fill(self, index: TextIndex, state: VectorState, embedder: Embedder, effort: Effort, *, afresh: bool) -> bool:
        from concurrent.futures import ThreadPoolExecutor

        if afresh:
            state.store_id, state.is_built = "", False
            state.embedded_through = state.embedded_ahead = state.vectors = state.added_since_pruning = state.tokens = 0
            write_state(index, state)
            VectorStore(_folder(index)).create(embedder.dimensions)
            state.store_id = os.urandom(8).hex()
        vectors = self._open(index, state)
        if effort.is_asked_for:
            vectors.check(embedder.embed("").vector)
        if effort.is_asked_for or state.generation != index.reader.generation():
            state.added_since_pruning += _PRUNE_AFTER_ADDING + state.vectors  # so that pruning is due
            state.generation, state.embedded_through, state.embedded_ahead = index.reader.generation(), 0, 0

        with ThreadPoolExecutor(effort.threads, initializer=_lower_priority if effort.low_priority else None) as pool:
            is_done = self._embed_pending(index, state, effort, partial(pool.map, partial(_row_of, embedder)))
        if is_done and state.added_since_pruning >= _PRUNE_AFTER_ADDING + state.vectors // 100:
            stored = vectors.keys()
            unused = stored - index.reader.all_keys()
            if state.generation != index.reader.generation():
                return False
            vectors.remove(list(unused))
            state.vectors, state.added_since_pruning = len(stored) - len(unused), 0
        return is_done

    def _embed_pending(
        self,
        index: TextIndex,
        state: VectorState,
        effort: Effort,
        embed: Callable[[list[Match], list[Entry]], Iterator[tuple[Row, int]]],
    ) -> bool:
        vectors, reader = self._open(index, state), index.reader
        if effort.most_chunks is not None and reader.count_keyed_chunks(state.embedded_through) > _CHUNKS_PER_LOOK:
            return False
        while True:
            with index.reading():
                history, code = (reader.keyed_chunk_ids(scope, state.embedded_through) for scope in ("history", "code"))
            if not (history or code):
                return True
            done, total = 0, len(history) + len(code)
            for ids in _in_turns(history, code):
                with index.reading():
                    by_key = {chunk.key or 0: chunk for chunk in reader.chunks(ids)}
                    stored = vectors.keys(among=by_key) if by_key else set()
                    missing = [chunk for key, chunk in by_key.items() if key not in stored]
                    entries = reader.entries_of(missing)
                if effort.most_chunks is not None and len(missing) > effort.most_chunks:
                    return False
                done += len(ids) - len(missing)
                for start in range(0, len(missing), _CHUNKS_PER_WRITE):
                    index.show_progress("Embedding", done, total)
                    batch = missing[start : start + _CHUNKS_PER_WRITE]
                    embedded = list(embed(batch, entries[start : start + _CHUNKS_PER_WRITE]))
                    # The recorder may have been deleted meanwhile, or the text erased.
                    if index.is_replaced() or state.generation != reader.generation():
                        return False
                    vectors.add([row for row, _ in embedded])
                    state.embedded_ahead = done = done + len(batch)
                    state.vectors += len(batch)
                    state.added_since_pruning += len(batch)
                    state.tokens += sum(tokens for _, tokens in embedded)
                    write_state(index, state)
                    if effort.should_stop():
                        return False
            state.embedded_through, state.embedded_ahead = max(history + code), 0

    def _load(self, folder: str, fingerprint: str) -> Embedder:
        with self._loading:
            if self._embedder is None or self._embedder[0] != (folder, fingerprint):
                embedder = Embedder(Path(folder))
                self._embedder = (folder, embedder.fingerprint), embedder
            return self._embedder[1]

    def _open(self, index: TextIndex, state: VectorState) -> VectorStore:
        identity = (index.recorder_dir, state.store_id)
        with self._loading:
            if self._store is None or self._store[0] != identity:
                self._store = identity, VectorStore(_folder(index))
            return self._store[1]


def _in_turns(history: list[int], code: list[int]) -> Iterator[list[int]]:
    """A look's worth of each in turn, so that neither waits hours for the other. Few enough make one look."""
    if len(history) + len(code) <= _CHUNKS_PER_LOOK:
        yield history + code
        return
    for start in range(0, max(len(history), len(code)), _CHUNKS_PER_LOOK):
        yield from filter(None, (ids[start : start + _CHUNKS_PER_LOOK] for ids in (history, code)))


def _row_of(embedder: Embedder, chunk: Match, entry: Entry) -> tuple[Row, int]:
    """With the number of tokens read."""
    own = embedder.embed(text_to_embed(escape(chunk.path) if chunk.path else None, entry.within, entry.text))
    if not entry.gist:
        return Row(chunk.key or 0, own.vector, None if chunk.path else own.signs), len(own.tokens)
    gist = embedder.embed(entry.gist)
    return Row(chunk.key or 0, gist.vector, own.signs), len(own.tokens) + len(gist.tokens)


def _folder(index: TextIndex) -> Path:
    return Path(index.recorder_dir, STORE_NAME)


def _lower_priority() -> None:
    """For the embedding thread alone: one that is starved while it holds SQLite's lock would hold up hooks."""
    with suppress(OSError, AttributeError):
        if sys.platform == "darwin":
            os.setpriority(3, 0, 0x1000)  # PRIO_DARWIN_THREAD and PRIO_DARWIN_BG, which Python names only from 3.12
        else:
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), 19)
