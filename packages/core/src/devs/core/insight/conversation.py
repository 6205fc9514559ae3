"""A session as it reads: who said what, and the subagents that it started."""

from typing import Literal

from devs.core.agents import spec_of
from devs.core.agents.authorship import typed_part
from devs.core.base.errors import DevsError
from devs.core.base.models import Result
from devs.core.history import lookup
from devs.core.history.models import Step, StepDetail
from devs.core.plans import parsing
from devs.core.store import log, queries
from devs.core.store.store import Store


class Passage(Result):
    author: Literal["person", "client", "agent"]  # the client's text is injected where a person's would be
    text: str


class Entry(Result):
    step: Step
    passages: list[Passage]  # none for a call
    is_edit_or_plan: bool  # a call that edits files or writes a todo list


class Subagent(Result):
    id: str
    title: str | None
    started_at: str
    steps: int


class Conversation(Result):
    id: str
    agent: str
    title: str | None
    status: str
    parent_id: str | None  # of a subagent
    steps: int
    subagents: list[Subagent]


class Place(Result):
    """Where a step is within a session."""

    step: int | None  # itself, or the session's last step before the subagent that took it
    subagent: str | None


class TodoItem(Result):
    title: str
    status: str


def describe(store: Store, session_id: str) -> Conversation:
    session = queries.session(store, session_id)
    assert session
    started = store.rows(
        "SELECT id, coalesce(name, description, (SELECT summary FROM step_rows WHERE session_id = x.id AND seq = 1)),"
        " started_at FROM session_rows x WHERE parent_id = ? AND is_subagent ORDER BY started_at",
        session_id,
    )
    return Conversation(
        id=session_id,
        agent=session.agent,
        title=queries.session_title(store, session_id),
        status=session.status,
        parent_id=session.parent_id if session.is_subagent else None,
        steps=_count_steps(store, session_id),
        subagents=[
            Subagent(id=one, title=title, started_at=at, steps=_count_steps(store, one)) for one, title, at in started
        ],
    )


def entry(store: Store, step: Step) -> Entry:
    facts = log.facts_of(store, step.id)
    if step.kind == "tool":
        is_notable = facts.get("effect") == "edit" or _is_plan_tool(step.agent, step.summary.partition(" ")[0])
        return Entry(step=step, passages=[], is_edit_or_plan=is_notable)
    passages = []
    if step.kind in ("prompt", "message"):
        text = log.payload_of(store, step.id).get("text") or step.summary
        if step.kind == "message":
            passages = [Passage(author="client" if facts.get("role") == "system" else "agent", text=text)]
        else:
            typed = typed_part(text, is_marked_typed=True)
            before, _, after = text.rpartition(typed) if typed else (text, "", "")
            parts = (Passage(author="client", text=before), Passage(author="person", text=typed))
            passages = [part for part in (*parts, Passage(author="client", text=after)) if part.text.strip()]
    return Entry(step=step, passages=passages, is_edit_or_plan=False)


def lineage(store: Store, session_id: str | None) -> list[str]:
    """A session, and then those whose subagent it is."""
    found: list[str] = []
    while (session := queries.session(store, session_id)) and session.id not in found:
        found.append(session.id)
        session_id = session.parent_id if session.is_subagent else None
    return found


def locate(store: Store, session_id: str, step_id: int) -> Place:
    sessions = lineage(store, lookup.find_step(store, step_id).session_id)
    if session_id not in sessions:
        raise DevsError(f"step {step_id} is not of that session", f"devs show {step_id}")
    if sessions[0] == session_id:
        return Place(step=step_id, subagent=None)
    subagent = sessions[sessions.index(session_id) - 1]
    test = "session_id = ? AND at <= (SELECT started_at FROM session_rows WHERE id = ?) ORDER BY at DESC LIMIT 1"
    before = queries.first_step_where(store, test, session_id, subagent)
    return Place(step=before.id if before else None, subagent=subagent)


def todo_list(step: StepDetail) -> list[TodoItem]:
    """The list that a call to an agent's own plan tool sets, if it sets one."""
    if not _is_plan_tool(step.agent, step.tool):
        return []
    given = spec_of(step.agent or "").todo_list(step.input, ())
    if not isinstance(given, dict):
        return []
    entries = [given] if step.tool == "TaskCreate" else given.get("todos") or given.get("plan")
    try:
        rows = parsing.task_rows(entries) if isinstance(entries, list) else ()
    except DevsError:
        return []
    return [TodoItem(title=row.title, status=row.status) for row in rows]


def _is_plan_tool(agent: str | None, tool: str | None) -> bool:
    return tool in spec_of(agent or "").plan_tools


def _count_steps(store: Store, session_id: str) -> int:
    return int(store.value("SELECT max(seq) FROM step_rows WHERE session_id = ?", session_id) or 0)
