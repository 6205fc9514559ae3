"""What a server asks of the recorder around each call, as `Recorder.served`."""

import math
import time
from collections.abc import Callable, Iterable
from contextlib import suppress

from devs.core import diagnostics
from devs.core.agents import own_tools
from devs.core.base import paths
from devs.core.base.errors import BusyError, DevsError, NotFoundError
from devs.core.base.locate import find_recorder
from devs.core.capture import intake, sessions
from devs.core.capture.calls import open_calls
from devs.core.capture.observe import observe
from devs.core.history import lookup
from devs.core.history.undone import Undone
from devs.core.insight.models import Why
from devs.core.mcp_calls import clients
from devs.core.mcp_calls.models import Caller, Identity, ServedCall, ServedRequest
from devs.core.plans import plan_log, tasks
from devs.core.privacy.secrets import Masker
from devs.core.store import log, queries
from devs.core.store.connection import explain
from devs.core.store.events import conversation
from devs.core.store.events import sessions as session_events
from devs.core.store.store import MAIN_WORKSPACE, Store
from devs.core.work import state_log

_READER_PATIENCE_SECONDS = 0.5
_MAX_EDITS = 200
_MAX_SECRET_LENGTH = 200  # lines


class Served:
    def __init__(self, store: Store) -> None:
        self._store = store

    @property
    def is_replaced(self) -> bool:
        """Whether the recorder must be opened again."""
        return self._store.is_replaced()

    def identify(self, caller: Caller, request: ServedRequest) -> ServedCall:
        return clients.identify(self._store, caller, request)

    def directory(self, call: ServedCall, workspace: str | None) -> str:
        """Where the call works: in the workspace named, else where its hook saw it, else here."""
        store = self._store
        wanted = lookup.find_workspace(store, workspace) if workspace else call.hooked_in
        if wanted in (None, store.workspace_id):
            return store.location.root
        if wanted == MAIN_WORKSPACE:
            return store.location.project
        path = paths.unescape_absolute(store.value("SELECT path FROM workspace_rows WHERE id = ?", wanted))
        # In a copy of the project, the recorded path is that of the original's workspace.
        found = find_recorder(path)
        if found is None or (found.root, found.project) != (path, store.location.project):
            raise NotFoundError(f"{path} is no longer a workspace of this recorder", "leave out workspace")
        return path

    def record_edits(self, caller: Caller, call: ServedCall, *, unless_within: float) -> None:
        """Where no hook reports a client's edits, its calls are the only times at which they can be recorded."""
        store = self._store
        if call.hooked_in or time.monotonic() - caller.scanned_at <= unless_within or math.isinf(unless_within):
            return
        # A scan would make the changes of a running call uncertain, and the call ends with one anyway.
        if not open_calls(store) or sessions.dead(store):
            with suppress(DevsError, OSError):
                self._if_free(call, lambda: observe(store))
        caller.scanned_at = time.monotonic()

    def begin(self, caller: Caller, call: ServedCall, *, writes: bool) -> None:
        """A call that only reads is recorded in one go when it ends, so that it need not wait for the write lock."""
        store = self._store
        store.act_as(call.session_id)
        if writes:
            store.forget_masker()  # the env files may have changed since this store last wrote
            if call.step is None:
                self._record(caller, call)
        elif queries.session_status(self._store, call.session_id) is None:
            self._if_free(call, lambda: self._ensure(caller, call.session))

    def end(self, caller: Caller, call: ServedCall, error: str | None = None) -> None:
        """Leaves `call.step` None if the recorder is locked. The next call, or `leave`, then records it."""
        self._store.act_as(None)
        if call.hooked_in is None:
            call.ending = ("ok", None) if error is None else ("error", error)
            if not self._if_free(call, lambda: self._record(caller, call)):
                with caller.lock:
                    caller.unrecorded.append(call)

    def leave(self, caller: Caller, *, in_good_order: bool) -> None:
        """The connection has closed. A session with saved state or an unfinished plan is left for a reconnect."""
        store = self._store
        if caller.unrecorded:
            self._record(caller)
        session = caller.own_session
        if session and in_good_order and queries.session_status(self._store, session) == "active":
            plan = plan_log.of_session(store, session)
            if not (state_log.slots(store, session) or (plan and plan.status not in plan_log.FINISHED)):
                with store.transaction():
                    sessions.end(store, session, "completed")

    def start_session(self, caller: Caller, call: ServedCall) -> None:
        """Give the connection a new session, and end the one that it had."""
        self.refuse_if_hooked(call)
        store, fresh = self._store, Identity(sessions.new_id(), clients.agent_of(call.request))
        with store.transaction():
            if caller.own_session:
                sessions.end(store, caller.own_session, "completed")
            self._ensure(caller, fresh)
        call.session = fresh
        caller.own_session = fresh.id
        store.act_as(fresh.id)

    def refuse_if_hooked(self, call: ServedCall) -> None:
        session = queries.session(self._store, call.session_id)
        if (session and session.external_id) or call.hooked_in:
            raise DevsError("this session starts and ends with its agent", "use action=update to name it")

    def refuse_draft_as_a_person(self, plan: int) -> None:
        """Refuse to start a draft through a person's session, which would let an agent approve its own plan."""
        store = self._store
        agent = queries.session_agent(store, store.acting_session)
        if agent in ("cli", "api") and plan_log.find(store, plan).status == "draft":
            raise tasks.unapproved(plan)

    def masker(self) -> Masker:
        """For replies. Files are stored exactly, so one may hold what a private env file holds, or once held."""
        self._store.forget_masker()
        return self._store.masker

    def mask_lines(self, found: Why, read: Callable[[tuple[int, int]], Why] | None) -> None:
        """Mask an answer of `why` in place. If it is only a part of the file, `read` gives any other range."""
        around = found.lines
        if read:
            # A secret of several lines is known only by its first and last, which may lie outside those asked for.
            around = read((max(1, around[0].number - _MAX_SECRET_LENGTH), around[-1].number + _MAX_SECRET_LENGTH)).lines
        texts = self.masker().lines([line.text for line in around])
        for line in found.lines:
            line.text = texts[line.number - around[0].number]

    def starting_step(self, session: str) -> int | None:
        """The step whose files are those that the session began with. A subagent's very first step may be an edit."""
        store, here = self._store, "SELECT id, changed FROM step_rows WHERE +workspace_id = ? AND NOT imported"
        row = store.row(f"{here} AND session_id = ? ORDER BY seq", store.workspace_id, session)
        if row and row[1]:
            row = store.row(f"{here} AND id < ?2 AND end_event_id < ?2 ORDER BY id DESC", store.workspace_id, row[0])
        return int(row[0]) if row else None

    def unreported_edits(self, call: ServedCall, since: lookup.StepRef | None, paths: Iterable[str]) -> list[int]:
        """What a session without hooks may mean to undo: the outside steps after `since`, or else the last one."""
        store, session = self._store, call.session_id
        if (
            call.hooked_in
            or store.value("SELECT origin FROM session_rows WHERE id = ?", session) != "mcp"
            or store.value("SELECT 1 FROM step_rows WHERE session_id = ? AND +kind = 'tool' AND changed", session)
        ):
            return []
        wanted, undone = lookup.PathFilter(store, paths), Undone(store)
        rows = queries.steps_where(
            store,
            "kind = 'outside' AND +workspace_id = ? AND id > ? ORDER BY id DESC LIMIT ?",
            store.workspace_id,
            0 if since is None else lookup.find_moment(store, since),
            _MAX_EDITS if since is None else -1,
        )
        found = []
        for step in rows:
            if any(wanted.takes(observed.change.path) for observed in undone.standing(step)):
                found.append(step.id)
                if since is None:
                    break
        return found[::-1]

    def last_snapshot(self, session: str) -> int | None:
        found: int | None = self._store.value(
            "SELECT max(id) FROM step_rows WHERE kind = 'snapshot' AND session_id = ? AND workspace_id = ?",
            session,
            self._store.workspace_id,
        )
        return found

    def steps_of_others(self, session: str, steps: list[int]) -> list[int]:
        """Those that are tool calls of neither this session nor its subagents."""
        family = queries.with_subagents(self._store, session)
        rows = (queries.step(self._store, step) for step in steps)
        return [row.id for row in rows if row and row.kind == "tool" and row.session_id not in (None, *family)]

    def report(self, error: BaseException, tool: str) -> None:
        diagnostics.report(self._store.location.recorder_dir, "mcp_failed", error=error, tool=tool)

    def _if_free(self, call: ServedCall, write: Callable[[], None]) -> bool:
        try:
            with self._store.impatient(_READER_PATIENCE_SECONDS):
                write()
        except Exception as error:
            known = error if isinstance(error, BusyError) else explain(error)
            if known is None:
                raise
            if not isinstance(known, BusyError):
                self.report(error, call.request.tool)
            return False
        return True

    def _record(self, caller: Caller, *calls: ServedCall) -> None:
        with self._store.transaction():
            late = list(caller.unrecorded)
            places = [self._append(caller, call) for call in (*late, *calls)]
            with caller.lock:
                del caller.unrecorded[: len(late)]
        for call, place in zip((*late, *calls), places, strict=True):
            call.step, call.seq = place

    def _append(self, caller: Caller, call: ServedCall) -> tuple[int, int]:
        """Add what the record lacks of a call. The keys are those of hooks, so a late hook or import adds nothing."""
        store, request, session = self._store, call.request, call.session
        call_id, step = clients.call_id_of(request), call.step
        session_id = session.id if step is None else queries.session_of(store, step) or session.id
        start_key, end_key = (
            intake.call_key(session_id, kind, call_id) if call_id else None for kind in ("call_start", "call_end")
        )
        if step is None and start_key and (found := log.find_key(store, start_key)):
            step = found[1]
        if step is None:
            self._ensure(caller, session)
            start = conversation.mcp_call_start(own_tools.spellings(request.tool)[0], call_id, request.arguments)
            step = log.append(store, start, step=log.NEW_STEP, session=session.id, key=start_key, at=call.at)
        if call.ending and not (end_key and log.find_key(store, end_key)):
            status, error = call.ending
            log.append(store, conversation.call_end(status, error or None), step=step, session=session_id, key=end_key)
        return step, store.value("SELECT seq FROM step_rows WHERE id = ?", step)

    def _ensure(self, caller: Caller, session: Identity) -> None:
        """Create or reopen the caller's session. One that was only named is left, so that it shows how it ended."""
        status, *holder = self._store.row(
            "SELECT status, pid, process_started FROM session_rows WHERE id = ?", session.id
        ) or (None,)
        process = caller.process if session.external_id else caller.server_process
        is_taken_over = not session.external_id and process is not None and tuple(holder) != process
        if session.agent and (status != "active" or is_taken_over):
            details: session_events.SessionDetails = {"agent": session.agent, "external_id": session.external_id}
            with self._store.transaction():
                sessions.begin(self._store, session.id, details, process=process)
