"""Taking plans and the workspace's state back along with the files.

A write says in its facts what it will do to them, and does it in the transaction that ends it. So one that was killed
half-way is finished by `devs recover`, and `redo` can find what it changed.
"""

from collections.abc import Iterator

from devs.core.base.errors import DevsError
from devs.core.history.undone import Undone
from devs.core.plans import plan_log, tasks
from devs.core.store import contents, log
from devs.core.store.derive.plans import PlanRow
from devs.core.store.rows import Json
from devs.core.store.store import Store
from devs.core.undo.reversal import plan_reversal
from devs.core.undo.write_plan import WritePlan as Writes
from devs.core.work import state_log
from devs.core.work.plans import checkpoints, todo


def undo_task(writes: Writes, number: int, *, force: bool, markers: bool) -> Writes:
    """Plan the reversal of a task's steps, and its reopening."""
    store = writes.store
    plan, undone = plan_log.find(store, None), Undone(store)
    task = tasks.numbered(plan, number)
    if task.status == "pending":
        raise DevsError(f"task {number} is pending, so it has nothing to take back", "devs plan show")
    if steps := [step for step in checkpoints.steps_of_task(store, plan, task) if not undone.step(step)[0]]:
        plan_reversal(writes, undone, steps, force=force, markers=markers, cautious=True)
    writes.summary = f"undo task {number}" + (f" ({writes.summary.removeprefix('undo ')})" if steps else "")
    if writes.paths.is_whole:
        writes.facts["reopen"] = [plan.id, number]
        writes.always_record = True
        writes.notes.append(
            f"Task {number} is pending again." + ("" if steps else " No agent step of it had changed a file.")
        )
        if later := [str(one.number) for one in plan.tasks if number in one.depends_on and one.status == "done"]:
            writes.notes.append(f"Task {', '.join(later)} depends on it, and is still marked as done.")
    return writes


def add_to_restore(writes: Writes, workspace_id: int) -> None:
    """Have a restore of every file put the plans and state back too."""
    store, point = writes.store, writes.facts["target_event"]
    if workspace_id != store.workspace_id:
        return
    plans, values = list(_plans_at(store, point)), list(_state_at(store, point))
    if plans or values:
        writes.facts["with_work"] = True
        writes.always_record = True
        parts = " and ".join(name for name, found in (("the plan", plans), ("the workspace's state", values)) if found)
        writes.notes.append(f"This also puts back {parts}.")
    # A TODO.md of ours follows the plan afterwards. As part of the restore, it would later stand in the way of a redo.
    write = writes.writes.get(todo.PATH)
    if write and all(side and side.is_file and side.sha256 for side in write[1:]):
        versions = (contents.read(store, side.sha256) for side in write[1:] if side and side.sha256)
        if all(todo.is_ours(store, data) for data in versions):
            del writes.writes[todo.PATH]
            writes.always_record = True


def finish_write(store: Store, step: int, reversed_steps: list[int]) -> None:
    facts = log.facts_of(store, step)
    if facts.get("with_work"):
        point = facts["target_event"]
        _apply(store, step, list(_plans_at(store, point)), list(_state_at(store, point)))
    elif "reopen" in facts:
        plan = plan_log.find(store, facts["reopen"][0])
        reopened = [tasks.reopened(task) if task.number == facts["reopen"][1] else task for task in plan.tasks]
        _apply(store, step, [tasks.with_status_of_tasks(plan._replace(tasks=tuple(reopened)))], [])
    elif "target_event" not in facts:
        for other in sorted(reversed_steps, reverse=True):
            _reverse_write(store, step, other)


def _apply(store: Store, step: int, plans: list[PlanRow], values: list[tuple[str, Json]]) -> None:
    for plan in plans:
        plan_log.save(store, plan, f"put back plan {plan.id}", session=None, step=step)
    for slot, payload in values:
        state_log.write(store, "workspace", slot, payload, session=None, step=step)


def _plans_at(store: Store, point: int) -> Iterator[PlanRow]:
    """Those that were different then. One that did not exist yet is discarded, since the record forgets nothing."""
    changed = "SELECT id FROM plan_rows WHERE workspace_id = ? AND event_id > ? ORDER BY id"
    for plan_id in store.column(changed, store.workspace_id, point):
        now = plan_log.find(store, plan_id)
        then = plan_log.at_event(store, plan_id, point) or now._replace(status="discarded")
        if not plan_log.same(now, then):
            yield then


def _state_at(store: Store, point: int) -> Iterator[tuple[str, Json]]:
    owner = str(store.workspace_id)
    for slot in state_log.slots(store, owner):
        now, then = state_log.entry(store, owner, slot), state_log.entry(store, owner, slot, point)
        if repr(now) != repr(then):  # as JSON, 1 is not true
            yield slot, then or {"key": (now or {})["key"]}


def _reverse_write(store: Store, step: int, write: int) -> None:
    """Undo what an earlier write did to plans and state, keeping whatever has been changed again since."""
    end = store.value("SELECT end_event_id FROM step_rows WHERE id = ? AND kind IN ('undo', 'redo', 'restore')", write)
    plans, values, owner = [], [], str(store.workspace_id)
    for event in store.column(
        "SELECT id FROM event_log WHERE id BETWEEN ?1 AND ?2 AND step_id = ?1"
        " AND kind IN ('plan.update', 'state.set', 'state.unset')",
        write,
        end,
    ):
        facts = log.facts_of(store, event)
        if "plan" in facts:
            before, after = (plan_log.at_event(store, facts["plan"], one) for one in (event - 1, event))
            assert before and after
            plans.append(_merged(before, after, plan_log.find(store, facts["plan"])))
        elif state_log.entry(store, owner, facts["slot"]) == state_log.entry(store, owner, facts["slot"], event):
            earlier = state_log.entry(store, owner, facts["slot"], event - 1)
            values.append((facts["slot"], earlier or {"key": log.payload_of(store, event).get("key")}))
    _apply(store, step, plans, values)


def _merged(before: PlanRow, after: PlanRow, now: PlanRow) -> PlanRow:
    fields = {
        name: getattr(before, name)
        for name in ("title", "overview", "status", "tasks")
        if getattr(now, name) == getattr(after, name)
    }
    if "tasks" not in fields:
        earlier = {new: old for old, new in zip(before.tasks, after.tasks, strict=False) if old.title == new.title}
        merged = [earlier.get(task, task)._replace(depends_on=task.depends_on) for task in now.tasks]
        lost = before.tasks[len(after.tasks) :]
        fields["tasks"] = (*merged, *(t._replace(number=len(merged) + n, depends_on=()) for n, t in enumerate(lost, 1)))
    return tasks.with_status_of_tasks(now._replace(**fields))
