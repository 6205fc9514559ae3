"""Reports changes to unrecorded files, which undo cannot reverse."""

from collections.abc import Iterable

from devs.core.base import paths
from devs.core.history import states
from devs.core.history.lookup import path_argument
from devs.core.store import log
from devs.core.store.queries import STEP_ROWS, StepRow
from devs.core.store.store import Store
from devs.core.undo.write_plan import WritePlan

_MAX_NAMED = 5


def describe_losses(store: Store, steps: Iterable[StepRow]) -> list[str]:
    """A sentence for each step that deleted ignored files, which a scan notices without recording them."""
    found = []
    for step in steps:
        if lost := log.result_of(store, step.id).get("lost"):
            found.append(f"Step {step.id} deleted or moved ignored paths, which were never recorded: {', '.join(lost)}")
    return found[-_MAX_NAMED:]


def calls_without_changes(store: Store, after: int) -> list[StepRow]:
    """The latest calls after a step that changed nothing that is recorded, oldest first."""
    select = f"{STEP_ROWS} WHERE id > ? AND +workspace_id = ? AND kind = 'tool' AND NOT changed AND NOT imported"
    rows = store.rows(f"{select} ORDER BY id DESC LIMIT 200", after, store.workspace_id)
    return [StepRow._make(row) for row in reversed(rows)]


def name_changes_of_view(plan: WritePlan, steps: Iterable[StepRow]) -> None:
    """Note the files that these steps made ignored or brought into view, which undo leaves as they are."""
    for step in steps:
        changes = [o.change for o in states.changes_of_step(plan.store, step) if plan.paths.takes(o.change.path)]
        for change in changes:
            path, old = change.path, change.old
            if change.reason == "ignored" and old and old.sha256 and path not in plan.writes:
                current = plan.current(path)
                if current is None or (current.sha256 is None and not plan.disk_holds(path, current, old)):
                    plan.omitted.setdefault(
                        path,
                        f"it has changed since step {step.id} made it ignored; once it is in view again, "
                        f"run devs restore {step.id} --before {path_argument(plan.store, path)}",
                    )
        if step.kind == "tool" and not any(change.path.endswith((b".gitignore", b".devsignore")) for change in changes):
            seen = {c.path for c in changes if c.change == "revealed" and c.old is None and c.reason is None}
            if tops := sorted(paths.escape(path) for path in seen if paths.parent(path) not in seen):
                listed = ", ".join(tops[:_MAX_NAMED]) + (" and more" if len(tops) > _MAX_NAMED else "")
                plan.notes.append(f"Step {step.id} brought ignored paths into view. They stay where they are: {listed}")
