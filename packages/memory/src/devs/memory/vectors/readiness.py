"""Whether the vectors are ready for a search, and updating them when they are not."""

import os
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

from devs.core import Among, BusyError, DevsError, IndexDamagedError, TextIndex, ago, locked, start_detached
from devs.memory.ranking.history import Likeness
from devs.memory.searching import Meaning
from devs.memory.vectors.index import Effort, VectorIndex
from devs.memory.vectors.model import Embedding
from devs.memory.vectors.state import VectorState, indexing_lock, is_being_indexed, is_held, read_state

_CHUNKS_A_SEARCH_WAITS_FOR = 16
_RETRY_AFTER_ERROR_SECONDS = 600
_TURN_WAIT_SECONDS = 300


class VectorLookup:
    """Asks the vectors on behalf of one search. Whatever goes wrong with them becomes one of `notices`."""

    def __init__(
        self, index: TextIndex, vectors: VectorIndex, notices: list[str], catch_up_later: Callable[[TextIndex], bool]
    ) -> None:
        self._index = index
        self._vectors = vectors
        self._notices = notices
        self._catch_up_later = catch_up_later

    def meanings(self, text: str, places: Sequence[Among], limit: int, *, is_demanded: bool) -> list[Meaning] | None:
        index, vectors = self._index, self._vectors
        state = read_state(index)
        if state.state == "off":
            if is_demanded or state.last_error:
                self._notices.append(f"answered by keyword: {state.last_error or 'vectors are off'}; run devs index")
            return None
        if obstacle := _obstacle(index, state):
            self._note_incomplete(f"answered by keyword: {obstacle}")
            return None
        try:
            if pending_chunks(index, state):
                with suppress(BusyError), indexing_lock(index, 0):
                    vectors.update(index, Effort(most_chunks=_CHUNKS_A_SEARCH_WAITS_FOR))
                state = read_state(index)
            query = vectors.embed_query(state, text)
            through = state.embedded_through if state.generation == index.reader.generation() else 0
            compare = partial(self._compare, state, query)
            found = [Meaning(vectors.nearest(index, state, query, place, limit), through, compare) for place in places]
        except IndexDamagedError:  # no fault of the vectors
            raise
        except (DevsError, OSError) as error:
            self._give_up(state, error)
            return None
        if behind := pending_chunks(index, state):
            self._note_incomplete(f"up to {behind:,} chunks were searched by keyword only")
        return found

    def _compare(self, state: VectorState, query: Embedding, keys: Collection[int]) -> dict[int, Likeness]:
        try:
            return self._vectors.compare(self._index, state, query, keys)
        except (DevsError, OSError) as error:
            self._give_up(state, error)
            return {}

    def _give_up(self, state: VectorState, error: Exception) -> None:
        self._vectors.mark_for_rebuild(self._index, state, str(error))
        self._note_incomplete(f"answered by keyword: {error}")

    def _note_incomplete(self, notice: str) -> None:
        index = self._index
        is_seen_to = is_being_indexed(index) or (needs_upkeep(index, read_state(index)) and self._catch_up_later(index))
        self._notices.append(f"{notice}; {'indexing goes on in the background' if is_seen_to else 'run devs index'}")


def _obstacle(index: TextIndex, state: VectorState) -> str | None:
    if missing := index.missing_vector_modules():  # another installation made the vectors
        return f"this installation lacks {', '.join(missing)}"
    is_begun = bool(state.store_id and state.vectors and not state.last_error)
    if (state.is_built or is_begun) and state.model == index.settings.embedding_model:
        return None if state.has_model(state.model) else "the model's files were deleted"
    if state.last_error:
        return state.last_error
    if state.is_built:
        return "the model was changed"
    return "the vectors are not complete yet" if is_being_indexed(index) else "indexing was interrupted"


def pending_chunks(index: TextIndex, state: VectorState) -> int:
    if state.generation != index.reader.generation():
        return index.reader.count_keyed_chunks(0)
    later = index.reader.count_keyed_chunks(state.embedded_through)
    return later and max(1, later - state.embedded_ahead)


def needs_upkeep(index: TextIndex, state: VectorState) -> bool:
    if index.missing_vector_modules():
        return False
    if state.state == "error":
        return (state.finished_at or "") < ago(_RETRY_AFTER_ERROR_SECONDS)
    is_current = state.state == "indexed" and state.has_model(index.settings.embedding_model)
    return state.state != "off" and not (is_current and not pending_chunks(index, state))


def background_effort(index: TextIndex, stop: threading.Event | None) -> Effort:
    """It gives way to `devs index`, which has all the cores and shows progress."""
    return Effort(1, low_priority=True, should_stop=lambda: bool(stop and stop.is_set()) or is_held(_turn_path(index)))


@contextmanager
def foreground_turn(index: TextIndex) -> Iterator[None]:
    """Take the indexing lock, from a background run if one has it."""
    with ExitStack() as held:
        try:
            held.enter_context(locked(_turn_path(index), 0.5))
            if is_being_indexed(index):
                index.show_progress("Taking over from the background")
            held.enter_context(indexing_lock(index, _TURN_WAIT_SECONDS))
        except BusyError:
            raise BusyError("another process is indexing this project", "devs index --status") from None
        yield


def start_background_process(index: TextIndex) -> bool:
    """It ends when it has caught up. The setting that forbids a resident recorder forbids this too."""
    if not index.settings.watch:
        return False
    try:
        start_detached("-m", "devs.memory.background", index.root)
    except OSError:
        return False
    return True


def _turn_path(index: TextIndex) -> str:
    return os.path.join(index.recorder_dir, "index.lock")
