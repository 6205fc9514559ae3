"""Trajectories in the Agent Trajectory Interchange Format: one for each session, with its subagents inside."""

import json
from collections.abc import Iterator
from datetime import datetime
from itertools import chain
from typing import TextIO

from devs.core.insight.costs import Tally, cost_note
from devs.core.insight.export.conversations import ERASED, Conversations, Delegation, Entry, Response, Session, as_text
from devs.core.store.events import present
from devs.core.store.rows import Json

_VERSION = "ATIF-v1.8"
_SOURCES = {"prompt": "user", "assistant": "agent", "tool": "agent"}


def write_trajectory(file: TextIO, record: Conversations, session: Session) -> None:
    """On one line, a step at a time: a session can be larger than memory."""
    head = {"schema_version": _VERSION, "session_id": session.id, "trajectory_id": session.id}
    file.write(json.dumps(head)[:-1] + ', "steps": [')
    tally, count, model = Tally(), 0, None
    for count, step in enumerate(_steps(record.entries(session), tally), 1):
        file.write(", " * (count > 1) + json.dumps({"step_id": count, **step}))
        model = model or step.get("model_name")
    file.write("]")
    if subagents := record.subagents(session):
        file.write(', "subagent_trajectories": [')
        for position, subagent in enumerate(subagents):
            file.write(", " * bool(position))
            write_trajectory(file, record, subagent)
        file.write("]")
    tail = present(
        agent=present(name=session.agent, version="unknown", model_name=model),
        final_metrics={"total_steps": count, **(_totals(tally) if tally.responses else {})},
        notes=cost_note(tally.unpriced_models, tally.unknown_cache_writes),
        extra=present(recorder_id=record.recorder_id, name=session.name, status=session.status),
    )
    file.write(", " + json.dumps(tail)[1:])


def _steps(entries: Iterator[Entry | Response | Delegation], tally: Tally) -> Iterator[Json]:
    """A response's tokens go on the nearer of the agent's steps beside it, or else make a step of their own."""
    last: Json | None = None
    waiting: Response | None = None
    for entry in chain(entries, [None]):
        step = _step(entry) if isinstance(entry, Entry | Delegation) else None
        if waiting:
            free = [one for one in (last, step) if one and one["source"] == "agent" and "metrics" not in one]
            if not free:
                yield from filter(None, [last])
                last = {"timestamp": waiting.at, "source": "agent", "message": ""}
                free = [last]
            _nearest(free, waiting.at).update(_metrics(waiting))
        waiting = entry if isinstance(entry, Response) else None
        if waiting:
            tally.add(waiting.usage, waiting.cost)
        else:
            yield from filter(None, [last])
            last = step


def _nearest(steps: list[Json], at: str) -> Json:
    moment = datetime.fromisoformat(at)
    return min(steps, key=lambda step: abs(datetime.fromisoformat(step["timestamp"]) - moment))


def _step(entry: Entry | Delegation) -> Json:
    if isinstance(entry, Delegation):
        result = {"subagent_trajectory_ref": _references([entry.session])}
        text = "A subagent started."
        return {"timestamp": entry.at, "source": "system", "message": text, "observation": {"results": [result]}}
    payload, source = entry.payload, _SOURCES.get(entry.kind, "system")
    step = present(
        timestamp=entry.at,
        source=source,
        model_name=payload.get("model") if source == "agent" else None,
        message="" if entry.kind == "tool" else as_text(payload.get("text", ERASED)),
        extra=present(step=entry.step, status=entry.status, git_branch=entry.branch),
    )
    if entry.kind == "tool":
        call_id, given = str(payload.get("call_id") or f"step-{entry.step}"), payload.get("input")
        arguments = given if isinstance(given, dict) else present(input=given, command=payload.get("command"))
        name = payload.get("tool", ERASED)
        step["tool_calls"] = [{"tool_call_id": call_id, "function_name": name, "arguments": arguments}]
        content = None if entry.output is None else as_text(entry.output)
        if outcome := present(content=content, subagent_trajectory_ref=_references(entry.subagents) or None):
            step["observation"] = {"results": [{"source_call_id": call_id, **outcome}]}
    return step


def _references(subagents: list[Session]) -> list[Json]:
    return [{"trajectory_id": one.id, "session_id": one.id} for one in subagents]


def _metrics(response: Response) -> Json:
    usage = response.usage
    metrics = present(
        prompt_tokens=usage.input_tokens,
        completion_tokens=usage.output_tokens,
        cached_tokens=usage.cached_tokens,
        cost_usd=response.cost,
        extra=present(cache_creation_input_tokens=usage.cache_write_tokens) or None,
    )
    return present(model_name=usage.model, metrics=metrics)


def _totals(tally: Tally) -> Json:
    return present(
        total_prompt_tokens=tally.input_tokens,
        total_completion_tokens=tally.output_tokens,
        total_cached_tokens=tally.cached_tokens,
        total_cost_usd=tally.cost_usd,
    )
