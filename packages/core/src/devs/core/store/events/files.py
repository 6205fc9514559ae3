"""What a scan finds. The file changes themselves go to `log.append` beside the event."""

from collections.abc import Sequence

from devs.core.store.events import NewEvent, present
from devs.core.store.rows import Json


def changed(rivals: Sequence[int] = (), *, may_be_manual: bool = False) -> NewEvent:
    """More changes for a step that has begun. `rivals` are the calls that are just as likely to have made them.

    `may_be_manual` means that a person may have.
    """
    return NewEvent("files", facts=present(rivals=rivals or None, manual=may_be_manual or None) or None)


def read_late(event_id: int, its_facts: Json) -> NewEvent:
    """The contents of files that this event left pending. Any doubt over their owner stays."""
    doubts: Json = {name: its_facts[name] for name in ("rivals", "manual") if name in its_facts}
    return NewEvent("files", facts={**doubts, "completes": event_id})


def outside(author: str | None) -> NewEvent:
    return NewEvent("outside", {"author": author})


def gap() -> NewEvent:
    """The first good scan after one was missed."""
    return NewEvent("gap")


def trace_gap(run: int) -> NewEvent:
    return NewEvent("gap", {"summary": f"the command of step {run} went on untraced"})


def first_snapshot(author: str | None) -> NewEvent:
    payload = {"message": "first snapshot", "summary": "first snapshot", "author": author}
    return NewEvent("snapshot", payload, {"first": True})


def snapshot(name: str | None, message: str | None, author: str | None) -> NewEvent:
    summary = ": ".join(filter(None, (name, message))) or "snapshot"
    return NewEvent("snapshot", {"name": name, "message": message, "summary": summary, "author": author})


def git_head(
    branch: str | None, commit: str | None, reflog_size: int, *, move: str | None, by_step: int | None
) -> NewEvent:
    """`move` says how HEAD got there. It is None when HEAD is first seen."""
    facts: Json = {"commit": commit, "reflog_size": reflog_size}
    if move:
        facts |= {"move": move, "by": by_step}
    return NewEvent("git", {"branch": branch}, facts)
