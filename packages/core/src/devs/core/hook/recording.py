"""Committing the events of one delivery, or else spooling them."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import apsw

from devs.core import diagnostics
from devs.core.agents import background
from devs.core.agents.events import AgentEvent
from devs.core.base.errors import BusyError
from devs.core.base.locate import Location
from devs.core.capture import intake, sessions, spool
from devs.core.capture.spool import PendingEvent
from devs.core.client.delivery import Delivery
from devs.core.hook import alerts, followups
from devs.core.protect import pending
from devs.core.store import chain
from devs.core.store.store import Store

LOCK_SECONDS = 1.5  # from the hook's start; past this, the event is spooled
SCAN_SECONDS = 20.0  # likewise; agents are told to allow a hook 30


class Recording:
    """After its first failure it leaves the recorder alone."""

    def __init__(
        self,
        location: Location,
        delivery: Delivery,
        opener: Callable[[], Store],
        on_failure: Callable[[Exception], None] | None,
    ) -> None:
        self._location, self._delivery, self._opener, self._on_failure = location, delivery, opener, on_failure
        self._warning: str | None = None
        self._store: Store | None = None
        self._error: Exception | None = None
        self._steps: dict[str, int | None] = {}

    def step_of(self, event: PendingEvent) -> int | None:
        return self._steps.get(event.delivery)

    def take(self, events: list[PendingEvent] | None) -> None:
        """None stands for a delivery that cannot be understood."""
        try:
            if self._error is None:
                self._commit(events)
        except Exception as error:
            self._error = error
            # Waiting in vain for a lock shows as a gap. The hook is late by then, and the logger is slow to import.
            if not (events and is_busy(error)) or time.time() - self._delivery.time > SCAN_SECONDS / 2:
                self._report(error)
            if self._on_failure:
                self._on_failure(error)
        try:
            for event in events or ():
                if event.delivery not in self._steps:
                    spool.put(self._location, event, self._store)
        except Exception as error:
            self._report(error, lost=True)

    def _commit(self, events: list[PendingEvent] | None) -> None:
        for event, _, _ in events or ():
            if event.kind == "call_end" and background.is_started(event):
                from devs.core.protect import outside

                outside.postpone(self._location, pairing(event))
        store = self._store = self._store or self._opener()
        with _within_deadlines(store, self._delivery):
            spool.drain(store)
            if events is None:  # whatever it was about, the files may have changed
                from devs.core.capture.observe import observe

                observe(store)
            for event, key, process in events or ():
                self._steps[key] = intake.take(store, event, delivery=key, process=process)

    def settle(self, events: list[AgentEvent]) -> None:
        """Record what was stopped, and what became of the files that were saved ahead of a call."""
        try:
            if not any(pending.of_workspace(self._location)):
                return
            from devs.core.protect import outside

            if self._store and not self._error:
                with _within_deadlines(self._store, self._delivery):
                    is_pause = events[-1].kind in ("prompt", "turn_end", "session_end")
                    if recorded := outside.settle(self._store, is_pause=is_pause):
                        from devs.core.protect import stops

                        self._warning = stops.warning(recorded)
            elif events[-1].kind == "call_end":
                outside.close(self._location, pairing(events[-1]))
        except Exception as error:
            if not is_busy(error):  # the next hook does it
                self._report(error)

    def notices(self, events: list[AgentEvent], can_inject: bool) -> list[str | None]:
        if error := self._error:
            return (
                [alerts.after_failure(self._location, events[-1], error, is_busy=is_busy(error))] if can_inject else []
            )
        assert self._store
        with _within_deadlines(self._store, self._delivery):
            return [
                self._warning,
                alerts.after_success(self._store, events, can_inject),
                followups.run(self._store, events, can_inject),
            ]

    def _report(self, error: Exception, **details: Any) -> None:
        diagnostics.report(
            self._location.recorder_dir, "hook_failed", error=error, agent=self._delivery.agent, **details
        )


def pairing(event: AgentEvent) -> str:
    """What a call's start and end have in common."""
    return chain.key_of(session_of(event), event.id or intake.pairing(event)).hex()


def session_of(event: AgentEvent) -> str:
    return sessions.session_id(event.agent, event.session, event.subagent)


def is_busy(error: BaseException) -> bool:
    return isinstance(error, BusyError | apsw.BusyError | apsw.LockedError)


def _within_deadlines(store: Store, delivery: Delivery) -> AbstractContextManager[None]:
    return store.using(wait_until=deadline(delivery, LOCK_SECONDS), scan_until=deadline(delivery, SCAN_SECONDS))


def deadline(delivery: Delivery, seconds: float) -> float:
    return time.monotonic() + seconds - max(0.0, time.time() - delivery.time)
