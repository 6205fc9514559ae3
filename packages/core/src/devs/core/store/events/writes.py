"""The writes that devs itself makes to a user's files."""

from collections.abc import Mapping, Sequence
from typing import Literal, TypedDict

from devs.core.store.events import NewEvent
from devs.core.store.rows import Json

WriteKind = Literal["undo", "redo", "restore", "merge"]


class WriteFacts(TypedDict, total=False):
    target_step: int  # of a restore
    target_event: int
    with_work: bool  # plans and saved values go back too
    reopen: list[int]  # a plan, and the number of its task that is reopened
    source_workspace: int  # of a merge
    source_event: int
    git_base: str


def start(kind: WriteKind, summary: str, author: str | None, facts: WriteFacts) -> NewEvent:
    return NewEvent(kind, {"summary": summary, "author": author}, {**facts, "status": "running"})


def plan(writes: Sequence[Sequence[object]], notes: Json) -> NewEvent:
    """Each write is a path, its old version and its new one, as `store.intents` encodes them."""
    return NewEvent("write.plan", {"writes": writes, **notes}, verbatim=True)


def end(
    status: Literal["ok", "interrupted"],
    whole: Sequence[int],
    parts: Mapping[str, Sequence[str]],
    lines: Mapping[str, Sequence[str]] | None = None,
) -> NewEvent:
    """`whole` lists the steps that were reversed, and `parts` the paths of those reversed only in part.

    `lines` has, by step, the paths in which single lines were taken back.
    """
    payload = {name: paths for name, paths in (("reversed_paths", parts), ("reversed_lines", lines)) if paths}
    return NewEvent("write.end", payload or None, {"status": status, "reversed": whole}, verbatim=True)
