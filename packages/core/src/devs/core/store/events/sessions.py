"""The beginnings and ends of sessions, and changes to what is known of them."""

from typing import Literal, Required, TypedDict

from devs.core.store.events import NewEvent, present
from devs.core.store.rows import Json

Process = tuple[int, int]  # its id, and when it started
EndStatus = Literal["completed", "interrupted"]


class SessionDetails(TypedDict, total=False):
    """An agent's hook may add fields of its own."""

    agent: Required[str]
    external_id: str | None
    name: str | None
    description: str | None


def start(details: SessionDetails, *, parent: str | None, host: str | None, process: Process | None) -> NewEvent:
    """`parent` makes it a subagent's. An imported session has no `host`, and so no process."""
    facts: Json = {"subagent": True, "parent_id": parent} if parent else {}
    if host is None:
        return NewEvent("session.start", {**details}, facts)
    return NewEvent("session.start", {**details, "host": host}, facts | process_facts(process))


def end(status: EndStatus, reason: str | None = None) -> NewEvent:
    return NewEvent("session.end", present(reason=reason), {"status": status})


def update(
    *, name: str | None = None, description: str | None = None, mode: str | None = None, parent: str | None = None
) -> NewEvent:
    """Sets the fields that are given. The mode `auto` clears the mode."""
    facts: Json = {} if mode is None else {"mode": None if mode == "auto" else mode}
    return NewEvent("session.update", present(name=name, description=description), facts | present(parent_id=parent))


def new_process(process: Process) -> NewEvent:
    return NewEvent("session.update", facts=process_facts(process))


def became_subagent(parent: str) -> NewEvent:
    return NewEvent("session.update", facts={"subagent": True, "parent_id": parent})


def continues(plan: int | None, parent: str | None, *, on_purpose: bool) -> NewEvent:
    """The session carries on a plan, another session's work, or both."""
    facts = present(plan_id=plan) | ({"parent_id": parent, "continues": on_purpose} if parent else {})
    return NewEvent("session.update", facts=facts)


def discarded(by_step: int) -> NewEvent:
    return NewEvent("session.update", facts={"discarded_event_id": by_step})


def process_facts(process: Process | None) -> Json:
    pid, started = process or (None, None)
    return {"pid": pid, "process_started": started}
