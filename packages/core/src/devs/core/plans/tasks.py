"""The rules for a plan's tasks: their order, their dependencies and their progress."""

from collections.abc import Iterable, Sequence

from devs.core.base.errors import DevsError, NotFoundError
from devs.core.store.derive.plans import PlanRow, TaskRow

MAX_TASKS = 1000
SETTLED = ("done", "skipped")


def numbered(plan: PlanRow, number: int) -> TaskRow:
    if not 0 < number <= len(plan.tasks):
        known = f"its tasks are 1 to {len(plan.tasks)}" if plan.tasks else "it has none"
        raise NotFoundError(f"plan {plan.id} has no task {number}: {known}", "devs plan show")
    return plan.tasks[number - 1]


def waiting_for(plan: PlanRow, task: TaskRow) -> list[int]:
    return [number for number in task.depends_on if plan.tasks[number - 1].status not in SETTLED]


def upcoming(plan: PlanRow, statuses: Sequence[str] = ("running", "failed", "pending")) -> TaskRow | None:
    """The first task that waits for no other, trying each status in turn."""
    ready = (t for status in statuses for t in plan.tasks if t.status == status and not waiting_for(plan, t))
    return next(ready, None)


def replaced(plan: PlanRow, task: TaskRow) -> PlanRow:
    return plan._replace(tasks=tuple(task if one.number == task.number else one for one in plan.tasks))


def renumbered(tasks: Sequence[TaskRow]) -> tuple[TaskRow, ...]:
    """Numbered in the order given. Dependencies follow their tasks, and go with those that are left out."""
    numbers = {task.number: position for position, task in enumerate(tasks, 1)}
    return tuple(
        task._replace(number=position, depends_on=tuple(numbers[n] for n in task.depends_on if n in numbers))
        for position, task in enumerate(tasks, 1)
    )


def moved_to(plan: PlanRow, task: TaskRow, status: str, *, event: int, step: int, session: str | None) -> TaskRow:
    """The task with a new status, given by `event` of `step`."""
    if status == task.status:
        return task
    if status == "pending":
        return reopened(task)
    started = task.started
    if started is None and status != "skipped":
        # One that is finished without having been started covers all since the task before it.
        earlier = max((one.finished or 0 for one in plan.tasks), default=0) or plan.first_event_id or event
        started = event if status == "running" else earlier
    return task._replace(
        status=status,
        started=started,
        finished=None if status == "running" else event,
        step=step if status == "done" else None,
        sessions=(*task.sessions, session) if session and session not in task.sessions else task.sessions,
    )


def reopened(task: TaskRow) -> TaskRow:
    return task._replace(status="pending", sessions=(), started=None, finished=None, step=None)


def with_status_of_tasks(plan: PlanRow) -> PlanRow:
    """A plan is completed exactly while all its tasks are done or skipped."""
    if plan.status == "discarded":
        return plan
    if plan.tasks and all(task.status in SETTLED for task in plan.tasks):
        return plan._replace(status="completed")
    return plan._replace(status="running") if plan.status == "completed" else plan


def check(tasks: Sequence[TaskRow]) -> None:
    if len(tasks) > MAX_TASKS:
        raise DevsError(f"a plan holds at most {MAX_TASKS:,} tasks, not {len(tasks):,}", "split it into several plans")
    for task in tasks:
        if not task.title.strip():
            raise DevsError(f"task {task.number} has no title", "give each task some text")
        for number in task.depends_on:
            if not 0 < number <= len(tasks):
                raise NotFoundError(
                    f"task {task.number} depends on task {number}, which does not exist",
                    f"name tasks from 1 to {len(tasks)}",
                )
    if cycle := find_cycle(tasks):
        raise DevsError(
            f"the dependencies form a cycle: task {' needs '.join(map(str, cycle))}", "drop one of these dependencies"
        )


def find_cycle(tasks: Iterable[TaskRow]) -> list[int]:
    from graphlib import CycleError, TopologicalSorter

    try:
        TopologicalSorter({task.number: task.depends_on for task in tasks}).prepare()
    except CycleError as error:
        return list(reversed(error.args[1]))
    return []


def unapproved(plan_id: int) -> DevsError:
    return DevsError(f"plan {plan_id} is a draft that nobody has approved", "ask a person to run: devs plan approve")
