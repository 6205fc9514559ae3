"""Recording one delivery and choosing the reply. The hook and the resident recorder both come here."""

from collections.abc import Callable
from typing import Any

from devs.core import agents, diagnostics
from devs.core.agents.events import AgentEvent
from devs.core.agents.protocol import Adapter
from devs.core.agents.replies import neutral_reply
from devs.core.base import clock
from devs.core.base.locate import Location
from devs.core.capture import intake
from devs.core.capture.opening import open_store
from devs.core.capture.spool import PendingEvent
from devs.core.client.delivery import Delivery
from devs.core.hook.recording import LOCK_SECONDS, Recording, deadline
from devs.core.recovery import displaced
from devs.core.store import chain
from devs.core.store.store import Store

SAVE_SECONDS = 22.0  # from the hook's start, for saving what a call is about to destroy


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
        opened.append(open_store(location, origin="hook", wait_until=deadline(delivery, LOCK_SECONDS)))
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
    *,
    has_environment: bool = True,
) -> str:
    """Return the reply, once the events are committed or spooled.

    Without the agent's environment it may raise NeedsEnvironmentError, before anything is recorded.
    """
    reply = neutral_reply(delivery.agent, payload or {})
    adapter = agents.adapter(delivery.agent, payload or {})
    events = _read(location, delivery, adapter, payload)
    if events == []:
        return reply
    recording = Recording(location, delivery, opener, on_failure)
    if not (events and adapter and payload):
        recording.take(None)
        return reply
    pending = [_pending_event(delivery, number, event) for number, event in enumerate(events)]
    start = next((one for one in pending if one.event.kind == "call_start" and one.event.effect != "read"), None)
    if start:
        from devs.core.hook import gate  # only now, since reading commands takes a fifth of a hook's imports

        checks = gate.Gate(location, start, has_environment=has_environment)
    recording.take(pending)

    stop = None
    if start:
        denial = checks.denial()
        if not denial:
            can_ask = adapter.ask(payload, "?") is not None
            question = checks.decide(can_ask, deadline(delivery, SAVE_SECONDS))
            stop = question and adapter.ask(payload, question)
            denial = gate.denial_for(question, recording.step_of(start)) if question and not stop else None
        if denial:  # the agent will report no end
            stop = adapter.deny(payload, denial)
            events.append(start.event._replace(kind="call_end", status="denied", output=denial))
            recording.take([_pending_event(delivery, len(pending), events[-1])])
    recording.settle(events)

    can_inject = not stop and adapter.inject(payload, "?") is not None
    context = "\n\n".join(filter(None, recording.notices(events, can_inject)))
    return stop or (context and adapter.inject(payload, context)) or reply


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


def _pending_event(delivery: Delivery, number: int, event: AgentEvent) -> PendingEvent:
    # An agent's own timestamp is the same in each copy of an event that two configurations both send.
    key = chain.key_of(event.at, event.text, intake.pairing(event)).hex() if event.at else delivery.key
    return PendingEvent(event._replace(at=event.at or clock.stamp(delivery.time)), f"{key}/{number}", delivery.process)
