"""Taking one transcript into the record, from where its last read stopped."""

import json
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from devs.core.agents import own_tools, spec_of
from devs.core.agents.events import AgentEvent
from devs.core.capture import intake, privacy, sessions
from devs.core.imports import scripts, subagents
from devs.core.imports.hooked import HookedSession
from devs.core.imports.prepared_events import PreparedEvent
from devs.core.imports.reading import Batch, Ending, file_key, read_batches
from devs.core.store import chain, log, queries
from devs.core.store.events import conversation
from devs.core.store.events import sessions as session_events
from devs.core.store.store import Store

CACHE_KILOBYTES = 48_000  # keys are random, so a batch touches pages all over their index
USUAL_CHECKPOINT_PAGES = 1000  # SQLite's own, at which nearly every batch would wait for the disk
CHECKPOINT_PAGES = 4000


class TranscriptImport:
    """One read of one file. Stopping it at any point is safe: the next read adds what is missing."""

    def __init__(self, store: Store, path: str, on_progress: Callable[[int], None] = lambda offset: None) -> None:
        self._store = store
        self._path = path
        self._on_progress = on_progress
        self.new_steps = 0
        self.last_times: dict[str, str] = {}  # for each session that gained anything, when the latest of it happened
        self._hooked: dict[str, HookedSession | None] = {}
        self._is_complete = True
        self._fresh_starts: dict[bytes | None, int] = {}  # the steps of the calls that this transaction began, by key

    def run(self) -> Ending:
        with _as_import(self._store), closing(read_batches(self._store, self._path)) as batches:
            for batch in batches:
                # The last batch leaves no long WAL for a hook to write back.
                self._store.db.wal_autocheckpoint(USUAL_CHECKPOINT_PAGES if batch.ending else CHECKPOINT_PAGES)
                self._commit(batch)
                self._on_progress(batch.offset)
        assert batch.ending
        return batch.ending

    def _commit(self, batch: Batch) -> None:
        store = self._store
        # A hook that is waiting to write holds this lock, so passing through it lets the hook go first.
        with store.lock():
            pass
        with store.transaction():
            before, self._fresh_starts = log.last_event_id(store), {}
            for item in batch.items:
                if isinstance(item, PreparedEvent):
                    self._append(item)
                else:
                    self._take(item)
            store.db.executemany("INSERT OR IGNORE INTO transcript_records VALUES (?,?)", batch.new_records.items())
            self.new_steps += store.value("SELECT count(*) FROM step_rows WHERE id > ?", before)
            latest = "SELECT session_id, max(at) FROM event_log WHERE id > ? GROUP BY session_id"
            for session, at in store.rows(latest, before):
                self.last_times[session] = max(at, self.last_times.get(session, ""))
            if batch.ending:
                self._finish(batch.ending)

    def _append(self, draft: PreparedEvent) -> None:
        store = self._store
        new, session, key, at, body, start_key = draft
        if key and log.find_key(store, key):
            return
        step = None if new.kind == "usage" else self._fresh_starts.get(start_key, log.NEW_STEP)
        if start_key and step == log.NEW_STEP and (start := log.find_key(store, start_key)):
            step = start[1]
            body = None if self._is_erased(start[0]) else body
        added = log.append(store, new, step=step, session=session, key=key, at=at, body=body)
        if key and new.kind == "tool.start":
            self._fresh_starts[key] = added

    def _is_erased(self, event_id: int) -> bool:
        """Whether a call's start was erased. Its result, read later, must not bring the text back."""
        return bool(self._store.value("SELECT 1 FROM erased_payloads WHERE event_id = ?", event_id))

    def _hooks_of(self, event: AgentEvent) -> HookedSession | None:
        session = HookedSession.session_of(event)
        if session not in self._hooked:
            is_hooked = HookedSession.exists(self._store, session)
            self._hooked[session] = HookedSession(self._store, session) if is_hooked else None
        return self._hooked[session]

    def _take(self, event: AgentEvent) -> None:
        hooked = self._hooks_of(event)
        if not hooked:
            self._backdate_session(event)
        if event.kind == "call_end":
            self._end_call(_with_exit_code(event), hooked)
            if subagent := subagents.started_by(event):
                subagents.claim(self._store, event, subagent)
        elif not (hooked and self._is_hooked(event, hooked)):
            intake.take(self._store, event)

    def _backdate_session(self, event: AgentEvent) -> None:
        """Correct the start of a session that was created by importing its subagent first."""
        session = _session_of(event)
        if self._store.value("SELECT 1 FROM session_rows WHERE id = ? AND started_at > ?", session, event.at):
            ended_at = self._store.value("SELECT ended_at FROM session_rows WHERE id = ?", session)
            self.last_times[session] = max(ended_at or "", self.last_times.get(session, ""))
            sessions.begin(self._store, session, {"agent": event.agent}, at=event.at)

    def _is_hooked(self, event: AgentEvent, hooked: HookedSession) -> bool:
        if event.kind in ("usage", "session_title"):
            return False
        if event.kind == "call_start" and not spec_of(event.agent).calls_lack_ids:
            return scripts.is_script(event)
        if log.find_key(self._store, intake.event_key(event, _session_of(event)) or b""):
            return False  # imported before, and so no claim on a later step that happens to read the same
        return hooked.step_for(event) is not None or hooked.has_within_a_turns_text(event)

    def _end_call(self, event: AgentEvent, hooked: HookedSession | None) -> None:
        store = self._store
        if hooked and scripts.is_script(event):
            if event.status == "denied" and (denied := scripts.denied_step(store, hooked.session, event)):
                self._add_outcome(event, denied)
            return
        step = hooked.step_for(event) if hooked and spec_of(event.agent).calls_lack_ids else None
        if step is None:
            ended = log.find_key(store, intake.call_key(_session_of(event), "call_end", event.id or ""))
            started = ended or log.find_key(store, intake.call_key(_session_of(event), "call_start", event.id or ""))
            if not (ended or hooked):
                intake.take(store, event._replace(output=None) if started and self._is_erased(started[0]) else event)
                return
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
            output = privacy.without_private_bodies(store.root, event, store).output
            end = conversation.imported_call_end(event.status, own_tools.kept_output(event.tool, event.status, output))
        elif status == "ok" and event.status == "error" and (code := (event.details or {}).get("exit_code")):
            end = conversation.imported_call_end(event.status, _after_exit_code(code, stored.get("output")), stored)
        else:
            return
        if not log.find_key(store, key):
            end = conversation.call_end(event.status) if is_erased else end
            log.append(store, end, step=step, session=session, key=key, at=event.at)

    def _finish(self, ending: Ending) -> None:
        """Close what no hook will close, and note how far the file was read."""
        store, unfinished = self._store, set()
        for start in ending.open_calls:
            session = _session_of(start)
            found = log.find_key(store, intake.call_key(session, "call_start", start.id or ""))
            is_open = "SELECT 1 FROM step_rows WHERE id = ? AND status = 'running' AND imported"
            if found and store.value(is_open, found[1]):
                unfinished.add(session)
                # With no key, so that the result is still taken if the file grows.
                log.append(store, conversation.call_end("interrupted"), step=found[1], session=session, at=start.at)
        # A subagent's events make its parent too; and a read that was stopped left its sessions open.
        self._end_sessions({*ending.sessions, *self.last_times}, unfinished)
        if ending.bookmark and self._is_complete:
            row = (file_key(self._path), json.dumps(ending.bookmark))
            store.db.execute("INSERT OR REPLACE INTO transcript_bookmarks VALUES (?,?)", row)

    def _end_sessions(self, seen: set[str], unfinished: set[str]) -> None:
        store = self._store
        for session in sorted(seen):
            row = store.row("SELECT status, ended_at FROM session_rows WHERE id = ? AND host IS NULL", session)
            if row is None or (row[0] != "active" and self.last_times.get(session, "") <= row[1]):
                continue
            at = self.last_times.get(session) or queries.last_heard(store, session)
            end = session_events.end("interrupted" if session in unfinished else "completed")
            log.append(store, end, session=session, at=at)


@contextmanager
def _as_import(store: Store) -> Iterator[None]:
    usual_cache = store.db.pragma("cache_size")
    store.db.pragma("cache_size", -CACHE_KILOBYTES)
    try:
        with store.using(origin="import"):
            yield
    finally:
        store.db.pragma("cache_size", usual_cache)
        store.db.wal_autocheckpoint(USUAL_CHECKPOINT_PAGES)


def _session_of(event: AgentEvent) -> str:
    return sessions.session_id(event.agent, event.session, event.subagent)


def _with_exit_code(event: AgentEvent) -> AgentEvent:
    code = (event.details or {}).get("exit_code")
    return event._replace(output=_after_exit_code(code, event.output)) if code else event


def _after_exit_code(code: int, output: object) -> object:
    return f"Exit code {code}\n{output or ''}" if isinstance(output, str | None) else output
