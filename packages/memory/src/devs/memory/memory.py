"""`Memory`, the entry point of `devs.memory`."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Literal, TypeVar

from devs.core import Among, BusyError, DevsError, IndexDamagedError, Progress, Recorder, Scope, TextIndex, escape
from devs.memory.following import follow_record
from devs.memory.query import as_typed, parse_query
from devs.memory.results import FoundLine, Hit, IndexStatus, Mode, SearchResult
from devs.memory.saved import SavedQueries
from devs.memory.searching import Meaning, candidates_for, search_among
from devs.memory.text.decoding import decode
from devs.memory.vectors import readiness
from devs.memory.vectors.index import Effort, VectorIndex
from devs.memory.vectors.state import indexing_lock, is_being_indexed, read_state

T = TypeVar("T")
FindKind = Literal["files", "text", "todo", "changed"]

_MAX_HITS = 1000
_MAX_PROCESSES = 4  # more would only wait for the one writer
_LOCK_WAIT_SECONDS = 0.5
_PAUSE_FOR_ERASURE_SECONDS = 1


class Memory:
    """Search for the workspace at or above `directory`.

    Each call opens the recorder afresh, while the model and the vector store stay loaded. One instance may therefore
    live long and serve many threads at once. `use_processes` spreads a large backlog of files over the cores; it
    needs a main module that is safe to import, as `multiprocessing` does.
    """

    def __init__(
        self,
        directory: str | os.PathLike[str] = ".",
        *,
        origin: str = "api",
        progress: Progress | None = None,
        use_processes: bool = False,
    ) -> None:
        self._directory = os.path.abspath(directory)
        self._origin = origin
        self._progress = progress
        self._processes = min(os.cpu_count() or 1, _MAX_PROCESSES) if use_processes else 1
        self._vectors = VectorIndex()
        self._wake_keeper: threading.Event | None = None

    def search(
        self,
        query: str,
        *,
        scope: Scope | None = None,
        session: str | None = None,
        workspace: str | None = None,
        mode: Mode | None = None,
        limit: int = 10,
        current_session: str | None = None,
    ) -> SearchResult:
        """The best hits in code, history or both. `session` narrows to its history; `current_session` only lifts it.

        Without `mode`, the search is hybrid if `devs index` has turned vectors on. When they cannot be used it answers
        by keyword, and says so in `notices`.
        """
        parsed, limit = parse_query(query), max(1, min(limit, _MAX_HITS))
        with self._open() as index:
            places = _places(index, scope, session, workspace)
            if not parsed.words:
                notice = f"{parsed.text} has no word to look for; devs find text takes any characters"
                return SearchResult(
                    query=parsed.text,
                    mode="keyword",
                    hits=[],
                    notices=[notice if parsed.text else "the query is empty"],
                )

            def answer() -> SearchResult:
                notices = _update_index(index, places, self._processes)
                meanings = None
                if mode != "keyword":
                    lookup = readiness.VectorLookup(index, self._vectors, notices, self._catch_up_later)
                    meanings = lookup.meanings(parsed.text, places, 2 * candidates_for(limit), is_demanded=bool(mode))
                used: Mode = "keyword" if meanings is None else mode or "hybrid"
                hits: list[Hit] = []
                for place, meaning in zip(places, meanings or [Meaning({})] * len(places), strict=True):
                    hits += search_among(
                        index, parsed, place, meaning, limit, words=used != "semantic", current_session=current_session
                    )
                hits.sort(key=lambda hit: -hit.score)
                return SearchResult(query=parsed.text, mode=used, hits=hits[:limit], notices=notices)

            return _with_index_repair(index, answer)

    def find(
        self, kind: FindKind, query: str = "", *, is_regex: bool = False, all_versions: bool = False
    ) -> Iterator[FoundLine]:
        """An exact look-up, which needs no index. The options are for `text`. Private files' lines are left out."""
        from devs.memory import finding

        query = as_typed(query)
        with self._open() as index:
            index.sources.look_at_disk()
            if kind == "text":
                yield from finding.find_text(index, query, is_regex=is_regex, all_versions=all_versions)
            elif kind == "todo":
                yield from finding.find_todos(index, query)
            else:
                yield from (finding.find_files if kind == "files" else finding.find_changed)(index, query)

    def read_text(self, path: str, step: int | None = None) -> str | None:
        """The text of a file that a look-up named, now or at a step. None if it is binary, private or gone."""
        with self._open() as index:
            content = index.sources.shown_content(path, step)
            return None if content is None else decode(content)

    def saved_queries(self, warn: Callable[[str], None]) -> SavedQueries:
        with self._open() as index:
            return SavedQueries(index.recorder_dir, index.masker.text, warn)

    @property
    def root(self) -> str:
        """The workspace's directory, to which every path in a result is relative."""
        with self._open() as index:
            return index.root

    def index(self, *, fresh: bool = False) -> IndexStatus:
        """Fetch the model if need be, turn vectors on and bring them up to date. A kill loses seconds of work."""
        with self._open() as index:
            index.require_vector_modules()
            while True:
                with readiness.foreground_turn(index):
                    if fresh:
                        index.clear()
                    index.sources.look_at_disk()
                    if _with_index_repair(index, partial(self._index_everything, index, fresh=fresh)):
                        return _status(index)
                # The text index was emptied meanwhile. If by an erasure, that needs the lock to drop the vectors.
                fresh = False
                time.sleep(_PAUSE_FOR_ERASURE_SECONDS)

    def _index_everything(self, index: TextIndex, *, fresh: bool) -> bool:
        _follow_everything(index, self._processes)
        return self._vectors.update(index, Effort(), fresh=fresh)

    def status(self) -> IndexStatus:
        with self._open() as index:
            return _status(index)

    def index_in_background(self) -> bool:
        """Start a process that indexes the text, and the vectors if they are on. False if `watch` is off."""
        with self._open() as index:
            return readiness.start_background_process(index)

    def index_text(self) -> None:
        """Bring the text index up to date with the record now, so that no search has to."""
        with self._open() as index:
            _with_index_repair(index, partial(_follow_everything, index))

    def catch_up(self, stop: threading.Event | None = None) -> None:
        """One round of upkeep at low priority. It does nothing if vectors are off, or someone else is at it."""
        with self._open() as index:
            if read_state(index).state != "off":
                _with_index_repair(index, partial(self._catch_up, index, stop))

    def _catch_up(self, index: TextIndex, stop: threading.Event | None) -> None:
        _follow_everything(index)
        if readiness.needs_upkeep(index, read_state(index)):
            with suppress(BusyError), indexing_lock(index, _LOCK_WAIT_SECONDS):
                self._vectors.update(index, readiness.background_effort(index, stop))

    def keep_current(self, stop: threading.Event, every_seconds: float = 30) -> None:
        """Keep the vectors current and the model warm until `stop` is set. For a thread of its own; never raises."""
        self._wake_keeper = wake = threading.Event()
        try:
            while not stop.is_set():
                self._upkeep_round(stop)
                for _ in range(max(1, round(every_seconds * 4))):
                    if stop.wait(0.25) or wake.is_set():
                        break
                wake.clear()
        finally:
            self._wake_keeper = None

    def _upkeep_round(self, stop: threading.Event) -> None:
        with suppress(Exception), self._open() as index:  # the recorder may be gone, damaged or not yet made
            try:
                self.catch_up(stop)
                if not index.missing_vector_modules():
                    self._vectors.warm(index, read_state(index))
            except Exception as error:
                index.report("indexing failed", error)

    def _catch_up_later(self, index: TextIndex) -> bool:
        if wake := self._wake_keeper:
            wake.set()
            return True
        return readiness.start_background_process(index)

    @contextmanager
    def _open(self) -> Iterator[TextIndex]:
        with Recorder.open(self._directory, origin=self._origin, progress=self._progress) as recorder:
            yield recorder.text_index


def _with_index_repair(index: TextIndex, work: Callable[[], T]) -> T:
    """`work` must begin by following the record, which fills an emptied index again."""
    try:
        return work()
    except IndexDamagedError:
        index.clear()
        return work()


def _places(index: TextIndex, scope: Scope | None, session: str | None, workspace: str | None) -> list[Among]:
    """Code is that of this workspace, and history that of all, unless `workspace` says otherwise."""
    if session is not None and scope == "code":
        raise DevsError("a session has history, not code", "leave out --session, or use --in history")
    session_id = None if session is None else index.sources.find_session(session)
    code = Among("code", index.sources.find_workspace(workspace))
    history = Among("history", code.workspace_id if workspace else None, session_id)
    return [history] if session_id or scope == "history" else [code] if scope == "code" else [code, history]


def _update_index(index: TextIndex, places: list[Among], processes: int) -> list[str]:
    """Bring these places up to date with the disk and the record, and return what the user should be told."""
    workspace_ids: list[int] = []
    if places[0].scope == "code":
        index.sources.look_at_disk()
        only = places[0].workspace_id
        workspace_ids = [only] if only else index.sources.workspace_ids()
    unreadable = follow_record(
        index, workspace_ids=workspace_ids, history=places[-1].scope == "history", processes=processes
    )
    return [f"{escape(path)} was left out, as its content is damaged; see devs verify" for path in unreadable]


def _follow_everything(index: TextIndex, processes: int = 1) -> None:
    follow_record(index, workspace_ids=[index.workspace_id], history=True, processes=processes)


def _status(index: TextIndex) -> IndexStatus:
    state, totals = read_state(index), index.reader.totals()
    return IndexStatus(
        state="interrupted" if state.state == "indexing" and not is_being_indexed(index) else state.state,
        started_at=state.started_at,
        finished_at=state.finished_at,
        files=sum(totals.languages.values()),
        steps=totals.steps,
        chunks=totals.chunks,
        languages=totals.languages,
        vectors=state.vectors,
        pending=readiness.pending_chunks(index, state),
        tokens=state.tokens,
        model=state.model or index.settings.embedding_model,
        last_error=state.last_error,
    )
