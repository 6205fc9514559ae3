"""Making plans and working through them."""

import os
from collections.abc import Callable, Iterable

from devs.core.base.errors import DevsError
from devs.core.capture.observe import observing
from devs.core.history import lookup
from devs.core.plans import parsing, plan_log, tasks
from devs.core.store import log, queries
from devs.core.store.derive.plans import PlanRow, TaskRow
from devs.core.store.rows import END, Json
from devs.core.store.store import Store
from devs.core.work.models import Plan, Task, TodoFile
from devs.core.work.plans import todo
from devs.core.work.sessions import settle

# For each status of a task: its verb, the statuses that it can follow, and those from which the default is picked.
_MOVES = {
    "running": ("start", ("pending", "failed", "skipped"), ("pending", "failed")),
    "done": ("finish", ("pending", "running", "failed"), ("running", "pending", "failed")),
    "failed": ("fail", ("pending", "running"), ("running", "pending")),
    "skipped": ("skip", ("pending", "running", "failed"), ("running", "failed", "pending")),
}


def describe(plan: PlanRow, warnings: Iterable[str] = ()) -> Plan:
    upcoming = None if plan.status in plan_log.FINISHED else tasks.upcoming(plan)
    return Plan(
        **{name: getattr(plan, name) for name in Plan.model_fields if name in PlanRow._fields and name != "tasks"},
        tasks=[Task(**{name: getattr(task, name) for name in Task.model_fields}) for task in plan.tasks],
        next_task=upcoming.number if upcoming else None,
        warnings=list(warnings),
    )


class Plans:
    """`plan` is a plan's number, by default the current plan. `task` counts from 1, by default the current or next."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def new(
        self,
        title: str | None = None,
        tasks: Iterable[str | Json] = (),
        *,
        overview: str | None = None,
        source: str | os.PathLike[str] | bytes | None = None,
    ) -> Plan:
        """A draft. A task is its title, or an object as in a JSON plan. `source` is a file's path, or its bytes."""
        plan = parsing.assemble(title, overview, list(tasks), source)
        return self._record(lambda: (plan, f"new plan: {plan.title}"))

    def show(self, plan: int | None = None) -> Plan:
        settle(self._store)
        return describe(plan_log.find(self._store, plan))

    def list(self, *, limit: int = 20, workspace: str | None = None) -> list[Plan]:
        """The newest first."""
        store = self._store
        settle(store)
        newest = "SELECT id FROM plan_rows WHERE coalesce(?, workspace_id) = workspace_id ORDER BY id DESC LIMIT ?"
        found = store.column(newest, lookup.find_workspace(store, workspace), min(limit, END))
        return [describe(plan_log.find(store, one)) for one in found]

    def add(
        self,
        title: str,
        *,
        description: str = "",
        files: Iterable[str] = (),
        depends_on: Iterable[int] = (),
        plan: int | None = None,
    ) -> Plan:
        """Add a task at the end."""

        def change() -> tuple[PlanRow, str]:
            found = self._editable(plan)
            number = len(found.tasks) + 1
            task = TaskRow(number, title.strip(), description, tuple(files), depends_on=tuple(sorted({*depends_on})))
            return found._replace(tasks=(*found.tasks, task)), f"add task {number}: {title}"

        return self._record(change)

    def edit(
        self,
        task: int | None = None,
        *,
        title: str | None = None,
        description: str | None = None,
        files: Iterable[str] | None = None,
        depends_on: Iterable[int] | None = None,
        position: int | None = None,
        remove: bool = False,
        plan: int | None = None,
    ) -> Plan:
        """Change, move or remove a task. Without one, change the plan's title or its overview, as `description`."""
        fields: Json = {
            "title": None if title is None else title.strip(),
            "description": description,
            "files": None if files is None else tuple(files),
            "depends_on": None if depends_on is None else tuple(sorted({*depends_on})),
        }
        fields = {name: value for name, value in fields.items() if value is not None}
        if not (fields or remove or position is not None):
            raise DevsError("nothing to change was given", 'devs plan edit 1 --title "NEW TITLE"')
        if task is None and (remove or position is not None or fields.keys() - {"title", "description"}):
            raise DevsError("that change needs a task's number", "devs plan show")

        def change() -> tuple[PlanRow, str]:
            found = self._editable(plan)
            if task is None:
                texts = {"overview" if name == "description" else name: text for name, text in fields.items()}
                return found._replace(**texts), f"edit plan {found.id}"
            edited = tasks.numbered(found, task)._replace(**fields)
            tasks.check(tasks.replaced(found, edited).tasks)
            others = [one for one in found.tasks if one.number != task]
            if not remove:
                others.insert(tasks.numbered(found, task if position is None else position).number - 1, edited)
            summary = f"{'remove' if remove else 'edit'} task {task}: {edited.title}"
            return found._replace(tasks=tasks.renumbered(others)), summary

        return self._record(change)

    def approve(self, plan: int | None = None) -> Plan:
        """For people only: do not offer it to an agent."""
        return self._set_status(plan, "approve", "approved", ("draft", "paused"))

    def pause(self, plan: int | None = None) -> Plan:
        return self._set_status(plan, "pause", "paused", ("approved", "running", "interrupted"))

    def discard(self, plan: int | None = None) -> Plan:
        return self._set_status(plan, "discard", "discarded", ("draft", "approved", "running", "paused", "interrupted"))

    def start(self, task: int | None = None, *, plan: int | None = None) -> Plan:
        return self._advance(plan, task, "running")

    def done(self, task: int | None = None, *, plan: int | None = None) -> Plan:
        """Finish a task. The step that records it is the task's checkpoint."""
        return self._advance(plan, task, "done")

    def fail(self, task: int | None = None, *, plan: int | None = None) -> Plan:
        return self._advance(plan, task, "failed")

    def skip(self, task: int | None = None, *, plan: int | None = None) -> Plan:
        return self._advance(plan, task, "skipped")

    def todo(self, *, dry_run: bool = False) -> TodoFile:
        """Write the current plan to TODO.md, which is then kept current until someone edits or deletes it."""
        text, written = todo.write(self._store, plan_log.find(self._store, None), dry_run=dry_run)
        return TodoFile(path=todo.NAME, text=text, dry_run=dry_run, written=written)

    def _advance(self, plan: int | None, number: int | None, status: str) -> Plan:
        store = self._store
        verb, allowed, defaults = _MOVES[status]

        def change() -> tuple[PlanRow, str]:
            found = self._editable(plan)
            require_approval(store, found)
            if number is None and status == "running" and found.status != "running":
                task = tasks.upcoming(found, ("running", *defaults))
            else:
                task = tasks.upcoming(found, defaults) if number is None else tasks.numbered(found, number)
            if task is None:
                raise DevsError(f"plan {found.id} has no task that is ready to {verb}", "devs plan show")
            is_resumed = task.status == status == "running" and found.status != "running"
            if task.status not in allowed and not is_resumed:
                hint = f"devs undo --task {task.number}" if task.status == "done" else "devs plan show"
                raise DevsError(f"cannot {verb} task {task.number}: its status is already {task.status}", hint)
            if status in ("running", "done") and (waiting := tasks.waiting_for(found, task)):
                raise DevsError(
                    f"cannot {verb} task {task.number}: it depends on task {', '.join(map(str, waiting))}",
                    f"devs plan done {waiting[0]}, or devs plan skip {waiting[0]}",
                )
            event = log.last_event_id(store) + 1
            task = tasks.moved_to(found, task, status, event=event, step=event, session=store.acting_session)
            is_begun = status != "skipped" or found.status == "interrupted"
            found = found._replace(status="running" if is_begun else found.status)
            return tasks.replaced(found, task), f"{verb} task {task.number}: {task.title}"

        return self._record(change)

    def _set_status(self, plan: int | None, verb: str, status: str, allowed: tuple[str, ...]) -> Plan:
        def change() -> tuple[PlanRow, str]:
            found = self._editable(plan)
            if found.status not in allowed:
                raise DevsError(f"cannot {verb} plan {found.id}: its status is {found.status}", "devs plan show")
            return found._replace(status=status), f"{verb} plan {found.id}: {found.title}"

        return self._record(change)

    def _editable(self, plan: int | None) -> PlanRow:
        store = self._store
        found = plan_log.find(store, plan)
        lookup.require_here(store, f"plan {found.id}", found.workspace_id, "plan show")
        if found.status == "discarded":
            raise DevsError(f"plan {found.id} was discarded", 'devs plan new "TITLE"')
        return found

    def _record(self, change: Callable[[], tuple[PlanRow, str]]) -> Plan:
        """Record a change to the plan as a step, with the files as they are now."""
        store = self._store
        with store.lock():
            with observing(store) as observation:
                observation.attribute()
                plan, summary = change()
                if not plan.title.strip():
                    raise DevsError("a plan needs a title", 'devs plan new "TITLE"')
                tasks.check(plan.tasks)
                plan = plan_log.save(store, tasks.with_status_of_tasks(plan), summary, session=store.acting_session)
            return describe(plan, todo.refresh(store))


def require_approval(store: Store, plan: PlanRow) -> None:
    """A person may simply begin a draft. An agent may begin only its own, and not while it is held in plan mode."""
    row = queries.session(store, store.acting_session)
    if plan.status != "draft" or row is None or row.agent in ("cli", "api"):
        return
    author = store.value("SELECT session_id FROM event_log WHERE id = ?", plan.first_event_id)
    if author != store.acting_session or row.mode == "plan":
        raise tasks.unapproved(plan.id)
