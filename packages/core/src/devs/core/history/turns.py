"""The agent steps that a turn, a prompt, a session or `--since` stands for."""

from devs.core.base.errors import DevsError, NotFoundError
from devs.core.history import lookup
from devs.core.history.lookup import StepRef
from devs.core.store import queries
from devs.core.store.queries import StepRow
from devs.core.store.store import Store


def find_prompt(store: Store, ref: StepRef, command: str) -> StepRow:
    step = lookup.find_step(store, ref)
    if step.kind != "prompt":
        hint = f"devs {command} --prompt {step.prompt_id}" if step.prompt_id else "devs log --kind prompt"
        raise DevsError(f"step {step.id} is not a prompt", hint)
    return step


def last_prompt(store: Store, session: str | None) -> StepRow:
    if session:
        test = "session_id = ?2 AND +kind = 'prompt' AND +workspace_id = ?1 AND NOT imported ORDER BY seq DESC"
    else:
        test = "kind = 'prompt' AND workspace_id = ?1 AND NOT imported AND ?2 IS NULL ORDER BY id DESC"
    if found := queries.first_step_where(store, f"{test} LIMIT 1", store.workspace_id, session):
        return found
    raise NotFoundError("no prompt has been recorded here", "devs log")


def last_changing_call(store: Store) -> StepRow | None:
    """That changed files or destroyed something. One that only made a commit does not count."""
    row = store.row(
        f"{queries.STEP_ROWS} s INDEXED BY changing_steps WHERE workspace_id = ? AND changed AND kind = 'tool'"
        " AND (EXISTS (SELECT 1 FROM change_log WHERE event_id BETWEEN s.id AND s.end_event_id AND step_id = s.id)"
        " OR EXISTS (SELECT 1 FROM side_effect_rows WHERE step_id = s.id AND destructive)) ORDER BY id DESC LIMIT 1",
        store.workspace_id,
    )
    return StepRow._make(row) if row else None


def of_prompt(store: Store, prompt: StepRow) -> list[StepRow]:
    """The prompt and every step that answers it, those of subagents included."""
    family = queries.with_subagents(store, prompt.session_id or "")
    steps = queries.steps_where(
        store, "session_id = ? AND seq >= ? AND prompt_id = ?", family[0], prompt.seq, prompt.id
    )
    if subagents := family[1:]:
        steps += queries.steps_where(store, f"{queries.among(subagents)} AND prompt_id = ?", *subagents, prompt.id)
    return sorted(steps)


def of_session(store: Store, session: str) -> list[StepRow]:
    family = queries.with_subagents(store, session)
    return sorted(queries.steps_where(store, queries.among(family), *family))


def select(
    store: Store,
    command: str,
    *,
    turn: bool = False,
    prompt: StepRef | None = None,
    session: str | None = None,
    since: StepRef | None = None,
) -> list[StepRow]:
    """Steps of every kind, oldest first. `session` also narrows `turn` and `since`. `command` is for hints."""
    if sum((turn, prompt is not None, since is not None)) > 1 or (prompt is not None and session is not None):
        raise DevsError("give only one way of choosing the steps", f"devs {command} --help")
    session_id = None if session is None else lookup.find_session(store, session)
    if prompt is not None:
        return of_prompt(store, find_prompt(store, prompt, command))
    if turn:
        return of_prompt(store, last_prompt(store, session_id))
    after = 0 if since is None else lookup.find_moment(store, since)
    if session_id:
        return [step for step in of_session(store, session_id) if step.end_event_id > after]
    test = "id > ? AND +workspace_id = ? AND session_id IS NOT NULL AND NOT imported ORDER BY id"
    return queries.steps_where(store, test, after, store.workspace_id)


def changing_calls(store: Store, steps: list[StepRow]) -> list[StepRow]:
    """Those that changed files. Of a session that moved between workspaces: those here, or else in its last one."""
    calls = [step for step in steps if step.kind == "tool" and step.changed]
    here = [step for step in calls if step.workspace_id == store.workspace_id]
    return here or [step for step in calls if step.workspace_id == calls[-1].workspace_id]
