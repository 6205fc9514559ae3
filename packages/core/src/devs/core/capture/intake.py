"""Turning an agent's events into steps."""

import json
from collections.abc import Collection
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, cast

from devs.core.agents import own_tools
from devs.core.agents.events import AgentEvent
from devs.core.agents.plan_tools import PLAN_TOOLS
from devs.core.base import clock
from devs.core.capture import background, calls, privacy, sessions, unreported
from devs.core.capture.calls import OpenCall
from devs.core.store import chain, log, queries
from devs.core.store.events import NewEvent, conversation, present
from devs.core.store.events import sessions as session_events
from devs.core.store.rows import Change
from devs.core.store.store import Store

if TYPE_CHECKING:  # a read-only call needs no scan, and a hook that works alone pays for each import
    from devs.core.capture.observe import CallEdge, Observation

_MAX_LOST = 10
_REPEAT_SECONDS = 5  # the same text with no id, again this soon and with nothing between, is one event sent twice


def take(
    store: Store,
    event: AgentEvent,
    *,
    delivery: str | None = None,
    process: sessions.Process | None = None,
    spooled: bool = False,
) -> int | None:
    """Record one event, with the scan that it calls for, and return its step if it has one. A repeat is harmless.

    `delivery` tells apart events that have no id of their own, and is the same when one is tried again. A `spooled`
    event is too late for its scan, which makes a gap. Imports never scan.
    """
    return _Intake(store, event, delivery, process, spooled).run()


def call_key(session: str, kind: str, call_id: str) -> bytes:
    """The key of a call's `call_start` or `call_end`."""
    return chain.key_of(kind, session, call_id)


class _Intake:
    def __init__(
        self, store: Store, event: AgentEvent, delivery: str | None, process: sessions.Process | None, spooled: bool
    ) -> None:
        self.store = store
        self.event = event
        self.process = process
        self.spooled = spooled
        self.imported = store.origin == "import"
        self.details = event.details or {}
        self.top = sessions.session_id(event.agent, event.session)
        self.session = sessions.session_id(event.agent, event.session, event.subagent) if event.subagent else self.top
        self.key = event_key(event, self.session, delivery)
        self.observation: Observation | None = None
        self.gap = False
        self.ended = [] if self.imported else background.ended_by(store, event, self.top)  # background commands

    def run(self) -> int | None:
        store, event = self.store, self.event
        if repeat := self._repeat():
            return repeat[1]
        if unreported.is_redundant(store, event, self.session, pairing(event) if event.late else None):
            return None
        places = privacy.place(store.root, event)
        with self._recording(places.inside if event.effect == "edit" else ()) as self.observation:
            if repeat := self._repeat():  # again, now that no one else can write
                self._attribute()
                return repeat[1]
            self.event = privacy.without_private_bodies(store.root, event, store)
            self._ensure_session()
            background.note_end(store, self.ended, self.top)
            if event.kind == "call_start":
                self._attribute()
                return self._start_call(places, self.key, pairing(event))
            if event.kind == "call_end":
                return self._end_call(places, pairing(event))
            if event.kind in ("prompt", "turn_end", "session_end", "session_start"):
                self._turn_boundary()
            elif self.ended:
                self._attribute()
            return self._other()

    def _repeat(self) -> tuple[int, int | None] | None:
        return log.find_key(self.store, self.key) if self.key else None

    def _wants_scan(self) -> bool:
        event = self.event
        if self.ended:
            return True
        if event.kind == "call_end" and event.late and event.id:
            return event.effect != "read" and any(c.step_id == self._started() for c in calls.open_calls(self.store))
        if event.kind in ("call_start", "call_end"):
            return event.effect != "read"
        return event.kind in ("prompt", "turn_end", "session_start", "session_end")

    def _recording(self, named: Collection[bytes]) -> AbstractContextManager["Observation | None"]:
        wants_scan = not self.imported and self.details.get("scan", True) and self._wants_scan()
        if wants_scan and not self.spooled:
            from devs.core.capture.observe import observing

            # A watcher can miss a write through mmap or a hard link. The end of a turn can afford to look everywhere.
            return observing(self.store, named=named, full=self.event.kind == "turn_end", call=self._edge())
        self.gap = bool(wants_scan)
        return self.store.transaction()

    def _edge(self) -> "CallEdge":
        from devs.core.capture.observe import CallEdge

        event = self.event
        if event.kind != "call_end":
            return CallEdge(
                is_opening=event.kind == "call_start" and event.effect == "any", command=event.command or ""
            )
        step, has_run = self._started(pairing(event)), event.status != "denied"
        return CallEdge(closing=step, has_run=has_run, is_unopened=step is None and has_run and event.effect == "any")

    def _attribute(self, closing: int | None = None, doubted: Collection[int] = ()) -> list[Change]:
        if self.observation is None:
            return []
        return self.observation.attribute(session=self.top, closing=closing, doubted=doubted)

    def _ensure_session(self) -> None:
        """Sessions are made on first sight, and reopen when their agent is heard from again."""
        store, event = self.store, self.event
        for session in dict.fromkeys((self.top, self.session)):
            row = store.row("SELECT status, pid, process_started FROM session_rows WHERE id = ?", session)
            starting = event.kind == "session_start" and session == self.session
            revived = row and row[0] != "active" and not self.imported and event.kind not in ("session_end", "usage")
            if row is None or (revived and (session == self.session or row[0] == "interrupted")):
                is_top = session == self.top
                payload = {"agent": event.agent, "external_id": event.session if is_top else event.subagent}
                payload |= present(**self.details, model=event.model) if starting else {}
                parent, key = None if is_top else self.top, self.key if starting else None
                details = cast(session_events.SessionDetails, payload)
                sessions.begin(store, session, details, parent=parent, process=self.process, at=event.at, key=key)
            elif self.process and session == self.top and self.process != row[1:] and row[0] == "active":
                log.append(store, session_events.new_process(self.process), session=session)

    def _append(self, new: NewEvent, *, step: int | None = None) -> int:
        new = self._under_prompt(new) if step else new
        return log.append(
            self.store, new.with_gap(self.gap), step=step, session=self.session, key=self.key, at=self.event.at
        )

    def _under_prompt(self, new: NewEvent) -> NewEvent:
        """A subagent in the background may take its first step only after its parent's next prompt."""
        prompt = background.starting_prompt(self.store, self.session) if self.session != self.top else None
        return conversation.answering(new, prompt) if prompt and not self.imported else new

    def _start_call(self, places: privacy.Places, key: bytes | None, pair: str | None) -> int:
        new = self._under_prompt(start_event(self.event, places, pair)).with_gap(self.gap)
        return log.append(self.store, new, step=log.NEW_STEP, session=self.session, key=key, at=self.event.at)

    def _started(self, pair: str | None = None) -> int | None:
        """The step of the call that this event ends."""
        if self.event.id:
            found = log.find_key(self.store, call_key(self.session, "call_start", self.event.id))
            return found[1] if found else None
        return unreported.paired_call(self.store, self.event, self.session, pair)

    def _end_call(self, places: privacy.Places, pair: str | None) -> int:
        store, event, observation = self.store, self.event, self.observation
        step = self._started(pair)
        ran = event.status != "denied"
        was_open = observation is not None and any(call.step_id == step for call in observation.calls)
        if step is None:
            step = self._start_call(places, call_key(self.session, "call_start", event.id) if event.id else None, None)
        if observation and not ran:
            observation.calls = [call for call in observation.calls if call.step_id != step]
        elif observation and not was_open:
            observation.calls.append(
                OpenCall(step, self.session, event.effect, places.inside, event.command or "", None)
            )
        # Without an opening scan, or a proper result, nothing says when the changes were made.
        # An edit that failed most likely wrote nothing: it is often refused because someone else changed the file.
        is_sure = was_open and not event.late and not (event.effect == "edit" and event.status == "error")
        changes = self._attribute(step, () if is_sure else (step,))

        is_edit = event.effect == "edit" and event.status == "ok" and not self.imported
        end = conversation.call_end(
            event.status,
            own_tools.kept_output(event.tool, event.status, event.output),
            gap=self.gap,
            lost=observation.lost[:_MAX_LOST] if observation and ran and event.effect == "any" else (),
            elsewhere=places.elsewhere if is_edit else (),
        )
        log.append(store, end, step=step, session=self.session, changes=changes, key=self.key, at=event.at)
        if not self.imported:
            background.note_start(store, event, step, self.top)
        # A transcript's lists are history. As plans, they would push aside the work that is going on now.
        if event.tool in PLAN_TOOLS and event.status == "ok" and not self.imported:
            from devs.core.plans import mirror

            mirror.follow(store, event, self.top, step)
        return step

    def _turn_boundary(self) -> None:
        """No call of a session outlives its turn. A subagent may, since it can run in the background."""
        store, event = self.store, self.event
        ending = queries.with_subagents(store, self.session) if event.kind == "session_end" else [self.session]
        if self.imported or (event.kind == "session_start" and self.details.get("source") != "resume"):
            ending = []
        lost = [call for call in calls.open_calls(store) if call.session_id in ending] if ending else []
        if self.observation and event.kind == "prompt":  # no turn ended, so the person has had the files for a while
            self.observation.calls = [
                c._replace(has_outlived_turn=True) if c in lost else c for c in self.observation.calls
            ]
        self._attribute(doubted=[call.step_id for call in lost])
        for call in lost:
            calls.interrupt(store, call, event.at, gap=self.gap and call.effect != "read")

    def _other(self) -> int | None:
        event, details = self.event, self.details
        match event.kind:
            case "prompt":
                return self._text("user")
            case "message":
                return self._text(event.role)
            case "compaction":
                self.event = event._replace(text=event.text or "The conversation was compacted.")
                return self._text("system", "compaction")
            case "turn_end" if event.text and not details.get("error"):
                return self._text("assistant", "turn_end")
            case "turn_end":
                self._append(conversation.turn_end(details.get("error"), event.text))
            case "session_end":
                step = self._text("assistant") if event.text else None
                sessions.end(self.store, self.session, "completed", details.get("reason"), event.at)
                return step
            case "session_title":
                self._append(session_events.update(name=event.text))
            case "usage":
                self._append(usage_event(event, self.session))
        return None

    def _repeated_text(self, kind: str) -> int | None:
        """The session's last step, if this text has no key to go by and only says that again."""
        store, event = self.store, self.event
        is_session_end = event.kind == "session_end"
        if store.origin != "hook" or (event_key(event, self.session) and not is_session_end):
            return None
        last = store.row("SELECT id, kind, at FROM step_rows WHERE session_id = ? ORDER BY seq DESC", self.session)
        if last is None or last[1] != kind or not (is_session_end or last[2] >= clock.ago(_REPEAT_SECONDS)):
            return None
        return last[0] if log.payload_of(store, last[0]).get("text") == store.masker.text(event.text or "") else None

    def _text(self, role: conversation.Role, marks: conversation.Mark | None = None) -> int:
        if repeated := self._repeated_text("prompt" if role == "user" else "message"):
            return repeated
        author = self.store.author if role == "user" and not self.imported else None
        return self._append(text_event(self.event, role, author, marks), step=log.NEW_STEP)


def event_key(event: AgentEvent, session: str, delivery: str | None = None) -> bytes | None:
    details = event.details or {}
    if event.kind in ("call_start", "call_end") and event.id:
        return call_key(session, event.kind, event.id)
    if event.kind == "usage" and event.id:
        return chain.key_of("usage", event.agent, event.id, str(details.get("output_tokens")))
    if event.id:
        return chain.key_of(event.kind, session, event.id)
    if event.kind in ("prompt", "turn_end") and event.turn:
        return chain.key_of(event.kind, session, event.turn, event.text)
    if event.kind == "session_start" and (event.subagent or details.get("source") == "startup"):
        return chain.key_of(event.kind, session)
    return chain.key_of(event.kind, session, delivery) if delivery else None


def start_event(event: AgentEvent, places: privacy.Places, pair: str | None = None) -> NewEvent:
    details = event.details or {}
    return conversation.call_start(
        event.tool or "unknown",
        details.get("effect", event.effect),
        call_id=event.id,
        pairing=pair,
        paths=places.inside + places.elsewhere,
        command=event.command,
        cwd=event.cwd,
        permission_mode=event.permission_mode,
        model=event.model,
        git_branch=details.get("git_branch"),
        author=details.get("author"),
        input=event.input,
    )


def usage_event(event: AgentEvent, session: str) -> NewEvent:
    details = event.details or {}
    tokens = [int(details.get(name) or 0) for name in ("input_tokens", "cached_tokens", "output_tokens")]
    response = chain.key_of(event.agent, event.id or f"{session} {event.at} {tokens}").hex()
    writes = None  # unknown in an event that the first release left in the spool
    if "cache_write_tokens" in details:
        writes = [int(details.get(name) or 0) for name in ("cache_write_tokens", "cache_write_1h_tokens")]
    return conversation.usage(event.model, response, tokens, writes, is_total=bool(details.get("is_total")))


def text_event(
    event: AgentEvent, role: conversation.Role, author: str | None = None, marks: conversation.Mark | None = None
) -> NewEvent:
    return conversation.text(
        role,
        event.text or "",
        turn=event.turn,
        permission_mode=event.permission_mode,
        model=event.model,
        git_branch=(event.details or {}).get("git_branch"),
        author=author,
        marks=marks,
    )


def pairing(event: AgentEvent) -> str | None:
    """What joins the start and end of a call that has no id. The spool keeps it, since it keeps no private input."""
    if event.id:
        return None
    if event.details and "pairing" in event.details:
        return str(event.details["pairing"])
    return chain.key_of(event.tool, json.dumps(event.input, sort_keys=True, default=str)).hex()[:8]
