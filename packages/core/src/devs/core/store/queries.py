"""The look-ups of steps and sessions that several parts need."""

from typing import Any, NamedTuple

from devs.core.store.store import Store

# The steps of session ?1 that say how far it has got. What a transcript adds to a live session is numbered after
# steps that it came before.
FIRST_HAND = "session_id = ?1 AND (NOT imported OR (SELECT origin FROM session_rows WHERE id = ?1) = 'import')"


class StepRow(NamedTuple):
    id: int
    end_event_id: int
    workspace_id: int
    session_id: str | None
    kind: str
    summary: str
    status: str | None
    imported: bool
    changed: bool
    gap: bool
    at: str
    seq: int | None
    prompt_id: int | None
    agent: str | None


class SessionRow(NamedTuple):
    id: str
    agent: str
    external_id: str | None
    parent_id: str | None
    is_subagent: bool
    workspace_id: int
    origin: str
    host: str | None
    name: str | None
    description: str | None
    mode: str | None
    status: str
    started_at: str
    ended_at: str | None
    pid: int | None
    process_started: int | None
    plan_id: int | None


STEP_ROWS = f"SELECT {', '.join(StepRow._fields)} FROM step_rows"
_SESSION_ROWS = f"SELECT {', '.join(SessionRow._fields)} FROM session_rows"


def step(store: Store, step_id: int | None) -> StepRow | None:
    return first_step_where(store, "id = ?", step_id)


def steps_where(store: Store, test: str, *arguments: Any) -> list[StepRow]:
    """`test` is SQL over `step_rows`, and may end with ORDER BY and LIMIT."""
    return [StepRow._make(row) for row in store.rows(f"{STEP_ROWS} WHERE {test}", *arguments)]


def first_step_where(store: Store, test: str, *arguments: Any) -> StepRow | None:
    row = store.row(f"{STEP_ROWS} WHERE {test}", *arguments)
    return StepRow._make(row) if row else None


def kind_of(store: Store, step_id: int | None) -> str | None:
    found = step(store, step_id)
    return found.kind if found else None


def session_of(store: Store, step_id: int | None) -> str | None:
    found = step(store, step_id)
    return found.session_id if found else None


def prompt_of(store: Store, step_id: int | None) -> StepRow | None:
    """The prompt that a step answers."""
    return first_step_where(store, "id = (SELECT prompt_id FROM step_rows WHERE id = ?)", step_id)


def session(store: Store, session_id: str | None) -> SessionRow | None:
    row = store.row(f"{_SESSION_ROWS} WHERE id = ?", session_id)
    return SessionRow._make(row) if row else None


def top_session(store: Store, session_id: str | None) -> SessionRow | None:
    """The session itself, or for a subagent, the one at the top of its family."""
    found = session(store, session_id)
    return top_session(store, found.parent_id) if found and found.is_subagent else found


def session_status(store: Store, session_id: str | None) -> str | None:
    found = session(store, session_id)
    return found.status if found else None


def session_agent(store: Store, session_id: str | None) -> str | None:
    found = session(store, session_id)
    return found.agent if found else None


def is_subagent(store: Store, session_id: str | None) -> bool:
    found = session(store, session_id)
    return bool(found and found.is_subagent)


def active_sessions(store: Store) -> list[str]:
    """This workspace's sessions that have not ended, without their subagents."""
    select = "SELECT id FROM session_rows WHERE workspace_id = ? AND status = 'active' AND NOT is_subagent"
    return store.column(select, store.workspace_id)


def with_subagents(store: Store, session_id: str) -> list[str]:
    return [session_id, *store.column("SELECT id FROM session_rows WHERE parent_id = ? AND is_subagent", session_id)]


def among(family: list[str]) -> str:
    """The SQL test for steps of these sessions, which are its arguments."""
    return f"session_id IN ({','.join('?' * len(family))})"


def first_step(store: Store, session_id: str | None) -> int | None:
    found: int | None = store.value("SELECT id FROM step_rows WHERE session_id = ? AND seq = 1", session_id)
    return found


def first_request(store: Store, session_id: str) -> str | None:
    """The summary of a session's first prompt. It looks only at the first steps, so a long session costs no more."""
    found = first_step_where(store, "session_id = ? AND seq <= 50 AND +kind = 'prompt' ORDER BY seq", session_id)
    return found.summary if found else None


def session_title(store: Store, session_id: str) -> str | None:
    """Its name, or else its first request; failing that, its first step."""
    found = session(store, session_id)
    title = (found and found.name) or first_request(store, session_id)
    return title or store.value("SELECT summary FROM step_rows WHERE session_id = ? AND seq = 1", session_id)


def last_step(store: Store, session_id: str) -> tuple[str, int]:
    """Its time and number; empty and 0 if there is none."""
    found = first_step_where(store, f"{FIRST_HAND} ORDER BY seq DESC LIMIT 1", session_id)
    return (found.at, found.id) if found else ("", 0)


def last_heard(store: Store, session_id: str) -> str:
    """When a session, or one of its subagents, last did anything."""
    latest = (
        "SELECT at FROM event_log WHERE id = (SELECT max(event_id, coalesce((SELECT end_event_id FROM step_rows"
        f" WHERE {FIRST_HAND} ORDER BY seq DESC LIMIT 1), 0)) FROM session_rows WHERE id = ?1)"
    )
    return str(max(store.value(latest, member) for member in with_subagents(store, session_id)))
