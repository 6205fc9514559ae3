"""Recording one delivery and choosing the reply. The hook and the resident recorder both come here."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import apsw

from devs.core import agents, diagnostics
from devs.core.agents.events import AgentEvent
from devs.core.agents.protocol import Adapter
from devs.core.agents.replies import neutral_reply
from devs.core.base import clock
from devs.core.base.errors import BusyError
from devs.core.base.locate import Location
from devs.core.base.settings import load_settings
from devs.core.capture import intake, spool
from devs.core.capture.observe import observing
from devs.core.capture.opening import open_store
from devs.core.capture.spool import PendingEvent
from devs.core.client.delivery import Delivery
from devs.core.guard import recorder_guard
from devs.core.hook import alerts, followups
from devs.core.recovery import displaced
from devs.core.store import chain
from devs.core.store.store import Store

LOCK_SECONDS = 1.5  # from the hook's start; past this, the event is spooled
SCAN_SECONDS = 20.0  # likewise; agents are told to allow a hook 30


def handle_alone(
    location: Location,
    delivery: Delivery,
    payload: dict[str, Any] | None,
    afterwards: Callable[[Store], object] | None = None,
) -> str:
    """With a store of its own, for a hook that found no resident. `afterwards` is given the store, if it opened."""
    opened, notices = [], []

    def store() -> Store:
        if displaced.put_back(location, "hook"):
            notices.append(displaced.NOTICE)
        opened.append(open_store(location, origin="hook", wait_until=_deadline(delivery, LOCK_SECONDS)))
        return opened[0]

    try:
        reply = handle(location, delivery, payload, store)
        if opened and afterwards:
            afterwards(opened[0])
        if notices:
            from devs.core.recovery.auto_restore import with_notice

            return with_notice(delivery.agent, payload or {}, reply, notices[0])
        return reply
    finally:
        for one in opened:
            one.close()


def handle(
    location: Location,
    delivery: Delivery,
    payload: dict[str, Any] | None,
    opener: Callable[[], Store],
    on_failure: Callable[[Exception], None] | None = None,
) -> str:
    """Return the reply, once the events are committed or spooled."""
    reply = neutral_reply(delivery.agent, payload or {})
    adapter = agents.adapter(delivery.agent, payload or {})
    events = _read(location, delivery, adapter, payload)
    if events == []:
        return reply
    denial = None
    if events and adapter and payload and (denial := _guard(location, events)):
        reply = adapter.deny(payload, denial)
    pending = [_pending_event(delivery, number, event) for number, event in enumerate(events or ())]

    can_inject = bool(adapter and payload and not denial and adapter.inject(payload, "?") is not None)
    store = None
    try:
        store = opener()
        with _within_deadlines(store, delivery):
            spool.drain(store)
            if events is None:  # whatever it was about, the files may have changed
                with observing(store):
                    return reply
            while pending:
                intake.take(store, pending[0].event, delivery=pending[0].delivery, process=pending[0].process)
                del pending[0]
    except Exception as error:
        try:
            for pending_event in pending:
                spool.put(location, pending_event, store)
        except Exception as spool_error:
            diagnostics.report(location.recorder_dir, "hook_failed", error=spool_error, agent=delivery.agent, lost=True)
        # Waiting in vain for a lock shows as a gap. The hook is late by then, and the logger is slow to import.
        if not (pending and is_busy(error)) or time.time() - delivery.time > SCAN_SECONDS / 2:
            diagnostics.report(location.recorder_dir, "hook_failed", error=error, agent=delivery.agent)
        if on_failure:
            on_failure(error)
        if can_inject and events and adapter and payload:
            notice = alerts.after_failure(location, events[-1], error, is_busy=is_busy(error))
            return (notice and adapter.inject(payload, notice)) or reply
        return reply

    assert adapter and payload
    with _within_deadlines(store, delivery):
        texts = alerts.after_success(store, events, can_inject), followups.run(store, events, can_inject)
        if context := "\n\n".join(filter(None, texts)):
            return adapter.inject(payload, context) or reply
    return reply


def is_busy(error: BaseException) -> bool:
    return isinstance(error, BusyError | apsw.BusyError | apsw.LockedError)


def _read(
    location: Location, delivery: Delivery, adapter: Adapter | None, payload: dict[str, Any] | None
) -> list[AgentEvent] | None:
    """The events of a delivery, or None if it cannot be understood."""
    try:
        if adapter is None:
            raise ValueError(f"unknown agent; the known ones are {', '.join(agents.NAMES)}")
        if payload is None:
            raise ValueError(f"the input ({len(delivery.raw):,} bytes) is not a JSON object")
        return adapter.events(payload)
    except Exception as error:
        diagnostics.report(location.recorder_dir, "hook_failed", error=error, agent=delivery.agent)
        return None


def _guard(location: Location, events: list[AgentEvent]) -> str | None:
    """Why the call must not run. Its end is added to `events`, since the agent will report none."""
    call = next((event for event in events if event.kind == "call_start"), None)
    reason = recorder_guard.check(call, location.root) if call else None
    if call is None or reason is None or not load_settings(location.recorder_dir).guard:
        return None
    events.append(call._replace(kind="call_end", status="denied", output=reason))
    return reason


def _pending_event(delivery: Delivery, number: int, event: AgentEvent) -> PendingEvent:
    # An agent's own timestamp is the same in each copy of an event that two configurations both send.
    key = chain.key_of(event.at, event.text, intake.pairing(event)).hex() if event.at else delivery.key
    return PendingEvent(event._replace(at=event.at or clock.stamp(delivery.time)), f"{key}/{number}", delivery.process)


def _within_deadlines(store: Store, delivery: Delivery) -> AbstractContextManager[None]:
    return store.using(wait_until=_deadline(delivery, LOCK_SECONDS), scan_until=_deadline(delivery, SCAN_SECONDS))


def _deadline(delivery: Delivery, seconds: float) -> float:
    return time.monotonic() + seconds - max(0.0, time.time() - delivery.time)
