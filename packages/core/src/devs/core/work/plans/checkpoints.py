"""The moments at which tasks began and ended, and the steps in between."""

from devs.core.plans.plan_log import UNFINISHED_SQL
from devs.core.store.derive.plans import PlanRow, TaskRow
from devs.core.store.queries import STEP_ROWS, StepRow
from devs.core.store.rows import END, NOT_READ_LATE
from devs.core.store.store import Store


def protected_events(store: Store) -> list[tuple[int, int]]:
    """(workspace, event) for each state of the files that an unfinished plan can still go back to."""
    rows = store.rows(
        "SELECT p.workspace_id, t.started_event_id, t.finished_event_id, s.end_event_id"
        f" FROM (SELECT id, workspace_id FROM plan_rows WHERE {UNFINISHED_SQL}) p"
        " JOIN task_rows t ON t.plan_id = p.id LEFT JOIN step_rows s ON s.id = t.step_id"
    )
    return sorted({(workspace, event) for workspace, *events in rows for event in events if event})


def steps_of_task(store: Store, plan: PlanRow, task: TaskRow) -> list[StepRow]:
    """The tool calls and gaps that changed files while the task was under way, but for those of other work."""
    if task.started is None:
        return []
    end = task.finished or END
    workers = _workers(store, task)
    inner = [
        (other.started, other.finished or END, _workers(store, other))
        for other in plan.tasks
        if other.started and task.started < other.started < end and (other.finished or END) <= end
    ]
    found = {}
    for step_id, event in store.rows(
        "SELECT DISTINCT step_id, event_id FROM change_log WHERE event_id > ? AND event_id <= ? AND +workspace_id = ?"
        f" AND {NOT_READ_LATE}",
        task.started,
        end,
        plan.workspace_id,
    ):
        step = StepRow._make(store.row(f"{STEP_ROWS} WHERE id = ?", step_id))
        is_others = any(first < event <= last and _is_by(step, theirs) for first, last, theirs in inner)
        if step.kind in ("tool", "gap") and _is_by(step, workers) and not is_others:
            found[step.id] = step
    return sorted(found.values())


def _is_by(step: StepRow, workers: set[str]) -> bool:
    return not workers or step.kind == "gap" or step.session_id in workers


def _workers(store: Store, task: TaskRow) -> set[str]:
    """The sessions that took up the task, with their subagents and successors. Empty if any agent's step counts."""
    found: set[str] = set()
    for session in task.sessions:
        found.update(
            store.column(
                "WITH RECURSIVE family(id) AS (VALUES (?) UNION"
                " SELECT s.id FROM session_rows s JOIN family ON s.parent_id = family.id) SELECT id FROM family",
                session,
            )
        )
    # A session that only reports progress, as a person's does, leaves the work itself to others.
    calls = "SELECT 1 FROM step_rows WHERE session_id = ? AND +kind = 'tool' LIMIT 1"
    return found if any(store.value(calls, session) for session in task.sessions) else set()
