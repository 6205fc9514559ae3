"""Plans, notes, saved values, and handing work from one session to the next."""

from devs.core.store.events import NewEvent
from devs.core.store.events.sessions import Process, process_facts
from devs.core.store.rows import Json


def plan_update(plan: int, status: str, task_count: int, texts: Json, progress: Json) -> NewEvent:
    """Only what changed, as `derive.plans` reads it. `texts` is already masked; `progress` holds no free text."""
    # Not `status`: in an event's facts, that is the status of its step.
    facts = {"plan": plan, "status_now": status, "count": task_count, **progress}
    return NewEvent("plan.update", texts, facts, verbatim=True)


def plan_interrupted(plan: int) -> NewEvent:
    return NewEvent("plan.update", facts={"plan": plan, "status_now": "interrupted"})


def todo_written(file_name: str) -> NewEvent:
    return NewEvent("plan.todo", {"summary": f"write {file_name}"})


def note(kind: str, text: str, author: str | None) -> NewEvent:
    payload = {"text": text, "author": author}
    if kind != "note":
        payload["summary"] = f"{kind}: {text[:1000]}"
    return NewEvent("note", payload, {"note": kind})


def state_set(scope: str, slot: str, key: str, value: object) -> NewEvent:
    return NewEvent("state.set", {"key": key, "value": value}, {"scope": scope, "slot": slot})


def state_unset(scope: str, slot: str, key: str | None) -> NewEvent:
    """`key` is None if it was erased."""
    return NewEvent("state.unset", {"key": key}, {"scope": scope, "slot": slot})


def notice(about: str, step: int) -> NewEvent:
    """Something that an agent was told, so that it is told once."""
    return NewEvent("notice", facts={"about": about, "step": step})


def launch(agent: str, session: str | None, plan: int | None, process: Process | None) -> NewEvent:
    summary = f"launch {agent}" + (f" to carry on from session {session[:8]}" if session else "")
    facts = {"launched": agent, "from_session": session, "from_plan": plan, **process_facts(process)}
    return NewEvent("resume.launch", {"summary": summary}, facts)


def discard(what: str) -> NewEvent:
    return NewEvent("resume.discard", {"summary": f"discard {what}"})
