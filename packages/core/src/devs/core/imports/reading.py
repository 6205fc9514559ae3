"""The half of an import that only reads: a transcript, from its bookmark on, as batches to commit.

`main` pickles those batches to stdout, so that a long import can use two cores.
"""

import gc
import hashlib
import json
import os
import pickle
import subprocess
import sys
import zlib
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from devs.core.agents.events import AgentEvent
from devs.core.base.locate import require_recorder
from devs.core.capture import sessions
from devs.core.capture.opening import open_store
from devs.core.imports import discovery, scripts, subagents
from devs.core.imports.hooked import HookedSession
from devs.core.imports.prepared_events import EventPreparer, PreparedEvent
from devs.core.imports.stream import BadLine, Bookmark, Transcript
from devs.core.store import chain, log
from devs.core.store.rows import Json
from devs.core.store.store import Store

# A batch is one transaction, and so the longest that a hook waits for an import.
BATCH_EVENTS = 1000
BATCH_BYTES = 2 << 20
BYTES_WORTH_A_PROCESS = 8 << 20
BATCHES_AHEAD = 3
BYTES_WORTH_AN_OWNER = 1000
MAX_OWNERS_FETCHED = 200_000


class Ending(NamedTuple):
    """What is known once the last line has been read."""

    agent: str
    bookmark: Bookmark | None
    bad_lines: list[BadLine]
    unknown_types: dict[str, int]
    open_calls: list[AgentEvent]
    sessions: list[str]


class Batch(NamedTuple):
    items: list[PreparedEvent | AgentEvent]
    new_records: dict[int, int]  # rows for transcript_records
    offset: int
    ending: Ending | None = None


def file_key(path: str) -> bytes:
    return chain.key_of(os.path.realpath(path))


def unread_bytes(store: Store, path: str) -> int:
    bookmark, size = _saved_bookmark(store, path), os.path.getsize(path)
    return size - bookmark.offset if bookmark and bookmark.offset <= size else size


def rewind_if_lines_were_bad(store: Store, path: str) -> None:
    """Read from the start if the last read met bad lines, so that they are retried or reported again."""
    if (bookmark := _saved_bookmark(store, path)) and bookmark.after_bad_lines:
        with store.transaction():
            store.db.execute("DELETE FROM transcript_bookmarks WHERE file = ?", (file_key(path),))


def read_batches(store: Store, path: str) -> Generator[Batch, None, None]:
    if unread_bytes(store, path) < BYTES_WORTH_A_PROCESS:
        return Reading(store, path).batches()
    return _from_another_process(store, path)


class Reading:
    def __init__(
        self,
        store: Store,
        path: str,
        loads: Callable[[bytes], Any] | None = None,
        dumps: Callable[[Json], str] = log.encode_payload,
    ) -> None:
        self._store = store
        self._dumps = dumps
        self._transcript = Transcript(path, _saved_bookmark(store, path), loads)
        self._transcript.is_wanted = partial(discovery.belongs, root=Path(store.location.root).resolve())
        reader = self._transcript.reader
        reader.is_copy, reader.parent_of = self._is_copy, partial(subagents.parent_of, store, reader.agent)
        reader.is_known = lambda record_id: self._owner(_digest(record_id)) is not None
        self._new_records: dict[int, int] = {}
        # Fetching a record's owner with all the others costs far less than asking for it alone.
        most = min(unread_bytes(store, path) // BYTES_WORTH_AN_OWNER, MAX_OWNERS_FETCHED)
        self._owners: dict[int, int] = dict(
            store.stream("SELECT record, session FROM transcript_records LIMIT ?", most)
        )
        self._has_all_owners = len(self._owners) < most
        self._sessions: dict[tuple[str, str | None], tuple[str, bool]] = {}  # its id; do hooks record it
        self._is_complete = True

    def batches(self) -> Generator[Batch, None, None]:
        preparer, begun = EventPreparer(self._store, self._dumps), set()
        with self._transcript as transcript:
            items: list[PreparedEvent | AgentEvent] = []
            start = transcript.offset
            for event in self._settled_events():
                session, is_hooked = self._session_of(event)
                # A session's first event goes the long way, which makes the session.
                items.append(event if is_hooked or session not in begun else preparer.draft(event, session) or event)
                if event.kind != "usage":  # that may be a repeat from another session, and then it makes none
                    begun.add(session)
                if len(items) >= BATCH_EVENTS or transcript.offset - start >= BATCH_BYTES:
                    yield Batch(items, self._new_records, transcript.offset)
                    items, self._new_records, start = [], {}, transcript.offset
            reader = transcript.reader
            bookmark = transcript.bookmark() if self._is_complete else None
            open_calls = list(reader.open_calls.values())
            seen = [session for session, _ in self._sessions.values()]
            ending = Ending(reader.agent, bookmark, transcript.bad_lines, reader.unknown_types, open_calls, seen)
            yield Batch(items, self._new_records, transcript.offset, ending)

    def _settled_events(self) -> Iterator[AgentEvent]:
        """All but the turn that hooks are still recording. Stored first from here, a call would miss its scan."""
        last_turn: list[AgentEvent] = []
        for read in self._transcript.events():
            event = scripts.with_private_paths(self._store, read) if scripts.is_script(read) else read
            if event.kind == "prompt":
                yield from last_turn
                last_turn = []
            if last_turn or self._session_of(event)[1]:
                last_turn.append(event)
            else:
                yield event
        if last_turn and HookedSession(self._store, HookedSession.session_of(last_turn[0])).is_mid_turn():
            self._is_complete = False
        else:
            yield from last_turn

    def _session_of(self, event: AgentEvent) -> tuple[str, bool]:
        name = (event.session, event.subagent)
        if name not in self._sessions:
            is_hooked = HookedSession.exists(self._store, HookedSession.session_of(event))
            self._sessions[name] = (sessions.session_id(event.agent, *name), is_hooked)
        return self._sessions[name]

    def _is_copy(self, record_id: str, session: str) -> bool:
        record, ours = _digest(record_id), zlib.crc32(session.encode(errors="replace"))
        owner = self._owner(record)
        if owner is None:
            owner = self._owners[record] = self._new_records[record] = ours
        return owner != ours

    def _owner(self, record: int) -> int | None:
        owner = self._owners.get(record)
        if owner is None and not self._has_all_owners:
            owner = self._store.value("SELECT session FROM transcript_records WHERE record = ?", record)
        return owner


def _digest(record_id: str) -> int:
    return int.from_bytes(hashlib.sha256(record_id.encode(errors="replace")).digest()[:8], signed=True)


def _saved_bookmark(store: Store, path: str) -> Bookmark | None:
    saved = store.value("SELECT bookmark FROM transcript_bookmarks WHERE file = ?", file_key(path))
    try:
        return Bookmark(*json.loads(saved)) if saved else None
    except (TypeError, ValueError):
        return None


def _from_another_process(store: Store, path: str) -> Generator[Batch, None, None]:
    command = [sys.executable, "-P", "-c", f"from {__name__} import main; main()", store.location.root, path]
    # In a session of its own, so that Ctrl-C reaches this process alone.
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, start_new_session=True) as child:
        try:
            assert child.stdout
            while True:
                batch: Batch = pickle.load(child.stdout)
                yield batch
                if batch.ending:
                    return
        except (EOFError, pickle.UnpicklingError):
            pass
        finally:
            child.kill()
    # Whatever stopped it will either pass or be raised here, where it can be explained.
    yield from Reading(store, path).batches()


def main() -> None:
    # Twice as fast as `json`, but too slow to import for the short reads that a hook may make.
    from pydantic_core import from_json, to_json

    root, path = sys.argv[1:]
    gc.set_threshold(100_000)  # a batch is many objects and no cycles
    # A pipe holds only a small part of a batch. With a thread to wait on it, neither process waits for the other's
    # slow moments.
    with closing(open_store(require_recorder(root), origin="import")) as store, ThreadPoolExecutor(1) as sender:
        unsent: deque[Future[None]] = deque()
        reading = Reading(store, path, partial(from_json, cache_strings="keys"), lambda value: to_json(value).decode())
        for batch in reading.batches():
            unsent.append(sender.submit(_send, pickle.dumps(batch, pickle.HIGHEST_PROTOCOL)))
            if len(unsent) > BATCHES_AHEAD:
                unsent.popleft().result()


def _send(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()
