"""Taking one transcript into the record, from where its last read stopped."""

import hashlib
import json
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from devs.core.agents.events import AgentEvent
from devs.core.agents.transcripts.stream import Bookmark, Transcript
from devs.core.capture import intake, privacy, sessions
from devs.core.imports.hooked import AGENTS_WITH_BARE_HOOKS, HookedSession
from devs.core.store import chain, log
from devs.core.store.store import Store

# A batch is one transaction, and so the longest that a hook waits for an import.
BATCH_EVENTS = 1000
BATCH_BYTES = 2 << 20


class TranscriptImport:
    """One read of one file. Stopping it at any point is safe: the next read adds what is missing."""

    def __init__(self, store: Store, path: str, on_progress: Callable[[int], None] = lambda offset: None) -> None:
        self._store = store
        self._on_progress = on_progress
        self._file_key = chain.key_of(os.path.realpath(path))
        saved = store.value("SELECT bookmark FROM transcript_bookmarks WHERE file = ?", self._file_key)
        self.transcript = Transcript(path, _parsed_bookmark(saved))
        self.transcript.reader.is_copy = self._is_copy
        self.new_steps = 0
        self.changed_sessions: set[str] = set()
        self._new_records: dict[int, int] = {}
        self._hooked: dict[tuple[str, str | None], HookedSession | None] = {}
        self._last_times: dict[str, str] = {}
        self._is_complete = True

    def run(self) -> None:
        with self.transcript, _as_import(self._store):
            batch: list[AgentEvent] = []
            batch_start = self.transcript.offset
            for event in self._settled_events():
                batch.append(event)
                if len(batch) >= BATCH_EVENTS or self.transcript.offset - batch_start >= BATCH_BYTES:
                    self._commit(batch)
                    batch, batch_start = [], self.transcript.offset
            self._commit(batch)
            self._finish()

    def _settled_events(self) -> Iterator[AgentEvent]:
        """All but the turn that hooks are still recording. Stored first from here, a call would miss its scan."""
        last_turn: list[AgentEvent] = []
        for event in self.transcript.events():
            if event.kind == "prompt":
                yield from last_turn
                last_turn = []
            if last_turn or self._hooks_of(event):
                last_turn.append(event)
            else:
                yield event
        if last_turn and (hooked := self._hooks_of(last_turn[0])) and hooked.is_mid_turn():
            self._is_complete = False
        else:
            yield from last_turn

    def _hooks_of(self, event: AgentEvent) -> HookedSession | None:
        name = (event.session, event.subagent)
        if name not in self._hooked:
            session = HookedSession.session_of(event)
            is_hooked = HookedSession.exists(self._store, session)
            self._hooked[name] = HookedSession(self._store, session) if is_hooked else None
        return self._hooked[name]

    def _is_copy(self, record_id: str, session: str) -> bool:
        record = int.from_bytes(hashlib.sha256(record_id.encode(errors="replace")).digest()[:8], signed=True)
        ours = zlib.crc32(session.encode(errors="replace"))
        owner = self._store.value("SELECT session FROM transcript_records WHERE record = ?", record)
        if owner is None:
            owner = self._new_records.setdefault(record, ours)
        return bool(owner != ours)

    def _commit(self, batch: list[AgentEvent]) -> None:
        store = self._store
        # A hook that is waiting to write holds this lock, so passing through it lets the hook go first.
        with store.lock():
            pass
        with store.transaction():
            before = log.last_event_id(store)
            for event in batch:
                self._take(event)
            store.db.executemany("INSERT OR IGNORE INTO transcript_records VALUES (?,?)", self._new_records.items())
            self.new_steps += store.value("SELECT count(*) FROM step_rows WHERE id > ?", before)
            for session, at in store.rows("SELECT session_id, at FROM event_log WHERE id > ?", before):
                self._last_times[session] = max(at, self._last_times.get(session, ""))
        self._new_records.clear()
        self._on_progress(self.transcript.offset)

    def _take(self, event: AgentEvent) -> None:
        hooked = self._hooks_of(event)
        if event.kind == "call_end":
            self._end_call(_with_exit_code(event), hooked)
        elif not (hooked and self._is_hooked(event, hooked)):
            intake.take(self._store, event)

    def _is_hooked(self, event: AgentEvent, hooked: HookedSession) -> bool:
        if event.kind in ("usage", "session_title"):
            return False
        if event.kind == "call_start" and event.agent not in AGENTS_WITH_BARE_HOOKS:
            return _is_script(event)
        if log.find_key(self._store, chain.key_of(event.kind, _session_of(event), event.id)):
            return False  # imported before, and so no claim on a later step that happens to read the same
        return hooked.step_for(event) is not None or hooked.has_within_a_turns_text(event)

    def _end_call(self, event: AgentEvent, hooked: HookedSession | None) -> None:
        store = self._store
        if hooked and _is_script(event):
            return
        step = hooked.step_for(event) if hooked and event.agent in AGENTS_WITH_BARE_HOOKS else None
        if step is None:
            ended = log.find_key(store, intake.call_key(_session_of(event), "call_end", event.id or ""))
            if not (ended or hooked):
                intake.take(store, event)
                return
            started = ended or log.find_key(store, intake.call_key(_session_of(event), "call_start", event.id or ""))
            step = started[1] if started else None
        if step is None:
            intake.take(store, event)
        else:
            self._add_outcome(event, step)

    def _add_outcome(self, event: AgentEvent, step: int) -> None:
        """Give a stored call the outcome that it lacks, or the failure that its hook could not see."""
        store = self._store
        session, status, result, imported = store.row(
            "SELECT session_id, status, result_event_id, imported FROM step_rows WHERE id = ?", step
        )
        if status == "running":
            if imported:
                intake.take(store, event)
            else:  # closing it is for the hook, which scans
                self._is_complete = False
            return
        key = chain.key_of("outcome", session, event.id)
        # Only the failure of an erased call may be added, never its words.
        is_erased = store.value("SELECT 1 FROM erased_payloads WHERE event_id IN (?,?)", step, result)
        stored = log.payload_of(store, result)
        if status == "interrupted" and event.status != "interrupted" and "output" not in stored:
            payload = {"output": privacy.without_private_bodies(store.root, event, store).output}
        elif status == "ok" and event.status == "error" and (code := (event.details or {}).get("exit_code")):
            payload = {**stored, "output": _after_exit_code(code, stored.get("output"))}
        else:
            return
        if not log.find_key(store, key):
            facts = {"status": event.status}
            payload = {} if is_erased else payload
            log.append(store, "tool.end", payload, step=step, session=session, facts=facts, key=key, at=event.at)

    def _finish(self) -> None:
        """Close what no hook will close, and note how far the file was read."""
        store = self._store
        # A bad line may be mended, and until then is named each time.
        bookmark = self.transcript.bookmark() if self._is_complete and not self.transcript.bad_lines else None
        self.changed_sessions = set(self._last_times)
        with store.transaction():
            unfinished = set()
            for start in self.transcript.reader.open_calls.values():
                session = _session_of(start)
                found = log.find_key(store, intake.call_key(session, "call_start", start.id or ""))
                is_open = "SELECT 1 FROM step_rows WHERE id = ? AND status = 'running' AND imported"
                if found and store.value(is_open, found[1]):
                    unfinished.add(session)
                    facts = {"status": "interrupted"}
                    log.append(store, "tool.end", step=found[1], session=session, facts=facts, at=start.at)
            self._end_sessions(unfinished)
            if bookmark:
                row = (self._file_key, json.dumps(bookmark))
                store.db.execute("INSERT OR REPLACE INTO transcript_bookmarks VALUES (?,?)", row)

    def _end_sessions(self, unfinished: set[str]) -> None:
        store = self._store
        # A subagent's events make its parent too; and a read that was stopped left its sessions open.
        seen = {sessions.session_id(self.transcript.reader.agent, *name) for name in self._hooked}
        for session in sorted(seen | self.changed_sessions):
            row = store.row("SELECT status, ended_at FROM session_rows WHERE id = ? AND host IS NULL", session)
            if row is None or (row[0] != "active" and self._last_times.get(session, "") <= row[1]):
                continue
            at = self._last_times.get(session) or sessions.last_heard(store, session)
            facts = {"status": "interrupted" if session in unfinished else "completed"}
            log.append(store, "session.end", session=session, facts=facts, at=at)


@contextmanager
def _as_import(store: Store) -> Iterator[None]:
    usual, store.origin = store.origin, "import"
    try:
        yield
    finally:
        store.origin = usual


def _parsed_bookmark(saved: str | None) -> Bookmark | None:
    try:
        return Bookmark(*json.loads(saved)) if saved else None
    except (TypeError, ValueError):
        return None


def _session_of(event: AgentEvent) -> str:
    return sessions.session_id(event.agent, event.session, event.subagent)


def _is_script(event: AgentEvent) -> bool:
    """Hooks report the calls that one of Codex's scripts makes, and not the script."""
    return bool(event.details and event.details.get("script"))


def _with_exit_code(event: AgentEvent) -> AgentEvent:
    code = (event.details or {}).get("exit_code")
    return event._replace(output=_after_exit_code(code, event.output)) if code else event


def _after_exit_code(code: int, output: object) -> object:
    return f"Exit code {code}\n{output or ''}" if isinstance(output, str | None) else output
