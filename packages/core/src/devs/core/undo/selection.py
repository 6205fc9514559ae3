"""Choosing the steps that an undo or redo takes back."""

from collections.abc import Iterable, Iterator

from devs.core.base import clock
from devs.core.base.errors import DevsError
from devs.core.history import lookup, turns
from devs.core.history.lookup import PathFilter, StepRef
from devs.core.history.undone import Undone
from devs.core.store import log, queries
from devs.core.store.queries import STEP_ROWS, StepRow
from devs.core.store.rows import END
from devs.core.store.store import Store
from devs.core.undo import side_effects, stops
from devs.core.undo.unrecorded import describe_losses


def named_steps(store: Store, undone: Undone, refs: Iterable[StepRef]) -> list[StepRow]:
    steps = sorted({lookup.find_step(store, ref) for ref in refs})
    for step in steps:
        lookup.require_here(store, f"step {step.id}", step.workspace_id, f"undo {step.id}")
        lookup.point_of(store, step, before=True)
    if all(undone.step(step)[0] or not step.changed for step in steps):
        step = steps[-1]
        if step.changed:
            raise DevsError(f"step {step.id} is already undone", "devs redo")
        raise DevsError(
            ". ".join([f"step {step.id} changed no recorded files", *describe_losses(store, steps)]),
            f"devs undo --since {step.id}",
        )
    return steps


def agent_steps(store: Store, *, after: int = 0, session: str | None = None) -> list[StepRow]:
    """The tool calls that ended after an event, and the gaps among them."""
    family = queries.with_subagents(store, session) if session else []
    if family:
        among = queries.among(family)
        first, last = store.row(f"SELECT min(id), max(end_event_id) FROM step_rows WHERE {among}", *family)
        # A gap is recorded at the first good scan, which can come after the session's last step.
        closing = store.value("SELECT min(id) FROM step_rows WHERE kind = 'gap' AND id > ?", last)
        had_gap = store.value(f"SELECT 1 FROM step_rows WHERE gap AND end_event_id = ? AND {among}", last, *family)
        until = closing if had_gap and closing else last
        test, arguments = f"(kind = 'tool' AND {among} OR kind = 'gap' AND id BETWEEN ? AND ?)", [*family, first, until]
    else:
        test, arguments = "kind IN ('tool', 'gap')", []
    test = f"workspace_id = ? AND NOT imported AND end_event_id > ? AND {test} ORDER BY id"
    return queries.steps_where(store, test, store.workspace_id, after, *arguments)


def steps_of_prompt(store: Store, ref: StepRef) -> list[StepRow]:
    prompt = turns.find_prompt(store, ref, "undo")
    lookup.require_here(store, f"step {prompt.id}", prompt.workspace_id, f"undo --prompt {prompt.id}")
    lookup.point_of(store, prompt)
    return steps_of_turn(store, prompt)


def steps_of_turn(store: Store, prompt: StepRow) -> list[StepRow]:
    """The calls that answer a prompt, and the gaps before the session's next one."""
    steps = agent_steps(store, after=prompt.id, session=prompt.session_id)
    following = next((step.id for step in steps if step.kind == "tool" and (step.prompt_id or 0) > prompt.id), END)
    return [step for step in steps if (step.id < following if step.kind == "gap" else step.prompt_id == prompt.id)]


def last_agent_step(
    store: Store, undone: Undone, paths: PathFilter, session: str | None, force: bool, *, git: bool = False
) -> StepRow:
    """What a bare undo takes back. A merge counts: it is the work of an agent elsewhere."""
    family = queries.with_subagents(store, session) if session else None
    standing = (step for step in _newest_first(store, ("tool", "merge", "gap")) if _stands(undone, step, paths, git))
    found, skipped = None, {}
    for step in standing:
        if step.kind == "gap" and not force:
            raise DevsError(
                f"recording was held up, so the changes of step {step.id} cannot be put down to any one call."
                f" To take them all back: devs undo {step.id}. To pass over them: devs undo --force",
                f"devs show {step.id}",
            )
        if step.kind != "gap" and (family is None or step.session_id in family):
            if reason := stops.why_not_taken(store, undone, step, paths):
                skipped[step.id] = reason
            else:
                found = step
                break
    if found is None and not skipped and not git:
        _refuse_if_only_git(store, undone, paths, family)
    if found is None or not force:
        stops.check(store, found, skipped, paths, family)
    assert found
    if family is None and not force and found.kind == "tool":
        _refuse_if_shared(store, undone, found)
    return found


def _refuse_if_only_git(store: Store, undone: Undone, paths: PathFilter, family: list[str] | None) -> None:
    for step in _newest_first(store, ("tool",)):
        if (family is None or step.session_id in family) and side_effects.stands(undone, step, paths, git=True):
            cause = f"no agent step is left to undo without --git: step {step.id} ({step.summary}) changed git's state"
            raise DevsError(cause, f"devs undo {step.id} --git")


def last_reversal(store: Store, undone: Undone) -> StepRow:
    select = f"{STEP_ROWS} WHERE kind IN ('undo', 'restore') AND workspace_id = ? ORDER BY id DESC"
    for row in store.rows(select, store.workspace_id):
        if not undone.step(step := StepRow._make(row))[0]:
            return step
    raise DevsError("there is no undo or restore to reverse", "devs log")


def _stands(undone: Undone, step: StepRow, paths: PathFilter, git: bool) -> bool:
    if paths.is_whole and not undone.standing_effects(step):
        return not undone.step(step)[0]
    if side_effects.stands(undone, step, paths, git=git):
        return True
    return any(paths.takes(observed.change.path) for observed in undone.standing(step))


def _newest_first(store: Store, kinds: tuple[str, ...]) -> Iterator[StepRow]:
    """Steps that changed files. Calls overlap, so among neighbours the order is that of their last change."""
    below = log.last_event_id(store) + 1
    select = f"{STEP_ROWS} INDEXED BY changing_steps WHERE workspace_id = ? AND changed AND id < ?"
    select += " ORDER BY id DESC LIMIT 200"
    last_change = (
        "SELECT event_id FROM change_log WHERE event_id BETWEEN ?1 AND ?2 AND step_id = ?1 ORDER BY event_id DESC"
    )
    while page := [StepRow._make(row) for row in store.rows(select, store.workspace_id, below)]:
        below = page[-1].id
        steps = [step for step in page if step.kind in kinds]
        yield from sorted(steps, key=lambda s: store.value(last_change, s.id, s.end_event_id) or s.id, reverse=True)


def _refuse_if_shared(store: Store, undone: Undone, step: StepRow) -> None:
    """With two agents at work, the last step is as likely to be the other one's."""
    recently = clock.ago(store.settings.session_silence_minutes * 60)
    working = []
    for session in queries.active_sessions(store):
        family = queries.with_subagents(store, session)
        rows = store.rows(
            f"{STEP_ROWS} WHERE {queries.among(family)} AND changed AND kind = 'tool' AND at >= ?",
            *family,
            recently,
        )
        if any(_stands(undone, StepRow._make(row), PathFilter(store), False) for row in reversed(rows)):
            working.append((step.session_id not in family, session))
    if len(working) > 1 and not min(working)[0]:
        listed = " and ".join(session[:8] for _, session in sorted(working))
        raise DevsError(
            f"sessions {listed} are both changing files",
            f"devs undo --session {min(working)[1][:8]} --last",
        )
