"""Choosing the moments that become commits, and what each commit says."""

import textwrap
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from devs.core.store import log
from devs.core.store.store import Store

UNITS = ("step", "turn", "snapshot")
_SUBJECT_LENGTH = 72
_MAX_PROMPT = 4000
_MAX_LISTED = 20


class ExportedStep(NamedTuple):
    id: int
    end_event_id: int
    at: str
    kind: str
    agent: str | None
    session_id: str | None
    prompt_id: int | None
    summary: str


def groups_after(store: Store, workspace_id: int, event_id: int, by: str) -> list[list[ExportedStep]]:
    """The steps of each commit to come, in the order in which they ended. It reads only what follows `event_id`."""
    first = log.first_event_id(store, workspace_id)
    rows = store.rows(
        f"SELECT {', '.join(f's.{name}' for name in ExportedStep._fields)}"
        " FROM event_log e CROSS JOIN step_rows s ON s.id = e.step_id AND s.end_event_id = e.id"
        " WHERE e.id > ? AND e.id >= ? AND +e.workspace_id = ? AND NOT s.imported AND s.status IS NOT 'running'"
        " AND (s.changed OR s.kind = 'snapshot' OR EXISTS (SELECT 1 FROM change_log WHERE event_id = e.id))"
        " ORDER BY e.id",
        *(event_id, first, workspace_id),
    )
    steps = [ExportedStep._make(row) for row in rows]
    if by == "step":
        return [[step] for step in steps]
    if by == "turn":
        turns = groupby(steps, lambda step: step.prompt_id or (step.kind if step.kind == "outside" else -step.id))
        return [list(turn) for _, turn in turns]
    ends = [number + 1 for number, step in enumerate(steps) if step.kind == "snapshot"]
    return [steps[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def message(store: Store, steps: list[ExportedStep], by: str) -> str:
    mask = store.masker.text  # again, since an env file may have gained a value since
    steps = [step._replace(summary=mask(step.summary)) for step in steps]
    last = steps[-1]
    prompt = str(log.payload_of(store, last.prompt_id).get("text", "")) if by != "snapshot" else ""
    prompt = _plain(mask(prompt)[:_MAX_PROMPT]).strip()
    if log.facts_of(store, last.id).get("first"):
        title = "Files as they were when recording began"
    else:
        title = prompt.partition("\n")[0] or _plain(last.summary)
    subject = " ".join(title.split()) or f"Step {last.id}"
    if len(subject) > _SUBJECT_LENGTH:
        subject = subject[: _SUBJECT_LENGTH - 1] + "…"
    listed = [f"- {_plain(step.summary)}" for step in steps if step.kind != "snapshot" and step.summary != subject]
    if len(listed) > _MAX_LISTED:
        listed[_MAX_LISTED:] = [f"- and {len(listed) - _MAX_LISTED} more steps"]
    trailers = [
        *(f"Devs-Agent: {' '.join(_plain(agent).split())}" for agent in _each(step.agent for step in steps)),
        *(f"Devs-Session: {session}" for session in _each(step.session_id for step in steps)),
        f"Devs-Step: {last.id}",
    ]
    # Quoted, so that no line of a prompt reads as a trailer or as the start of a patch.
    quoted = textwrap.indent(prompt, "> ", lambda _: True) if prompt != subject else ""
    return "\n\n".join(filter(None, (subject, quoted, "\n".join(listed), "\n".join(trailers)))) + "\n"


def _each(values: Iterable[str | None]) -> list[str]:
    return [value for value in dict.fromkeys(values) if value]


def _plain(text: str) -> str:
    """Text without control characters, since git prints a commit message unescaped."""
    return "".join(c if c.isprintable() or c in "\n\t" else " " for c in text.replace("\r\n", "\n"))
