"""Reports changes to unrecorded files, which undo cannot reverse."""

import os
import re
import shlex
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

from devs.core.base import paths
from devs.core.history import states
from devs.core.history.states import Observed
from devs.core.store import log
from devs.core.store.queries import STEP_ROWS, StepRow
from devs.core.store.store import Store
from devs.core.undo.write_plan import WritePlan

_CLOCK_TICK = 0.02  # seconds by which the time on a file can lag behind the clock
_MAX_NAMED = 5


def describe_losses(store: Store, steps: Iterable[StepRow]) -> list[str]:
    """A sentence for each step that deleted ignored files, which a scan notices without recording them."""
    found = []
    for step in steps:
        if lost := log.result_of(store, step.id).get("lost"):
            found.append(f"Step {step.id} deleted or moved ignored paths, which were never recorded: {', '.join(lost)}")
    return found[-_MAX_NAMED:]


def describe_passed_over(store: Store, after: int) -> list[str]:
    """Describe the later calls that only deleted ignored files, which a bare undo skips."""
    select = f"{STEP_ROWS} WHERE id > ? AND +workspace_id = ? AND kind = 'tool' AND NOT changed AND NOT imported"
    rows = store.rows(f"{select} ORDER BY id DESC LIMIT 200", after, store.workspace_id)
    return describe_losses(store, map(StepRow._make, reversed(rows)))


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
                        f"run devs restore {step.id} --before {shlex.quote(paths.escape(path))}",
                    )
        if step.kind == "tool" and not any(change.path.endswith((b".gitignore", b".devsignore")) for change in changes):
            seen = {c.path for c in changes if c.change == "revealed" and c.old is None and c.reason is None}
            if tops := sorted(paths.escape(path) for path in seen if paths.parent(path) not in seen):
                listed = ", ".join(tops[:_MAX_NAMED]) + (" and more" if len(tops) > _MAX_NAMED else "")
                plan.notes.append(f"Step {step.id} brought ignored paths into view. They stay where they are: {listed}")


def keep_moved_in(plan: WritePlan, taken_back: Iterable[Observed]) -> None:
    """Do not delete what `mv` brought from an ignored folder or from outside: it may be the only copy."""
    store = plan.store
    doomed: dict[int, list[Observed]] = defaultdict(list)
    for observed in taken_back:
        write, new = plan.writes.get(observed.change.path), observed.change.new
        if write and write.new is None and observed.change.change == "added" and new and new.is_file and new.size:
            doomed[observed.step_id].append(observed)
    for step_id, added in doomed.items():
        if not re.search(r"(?<![\w.-])mv\s", log.payload_of(store, step_id).get("command") or ""):
            continue
        step = StepRow._make(store.row(f"{STEP_ROWS} WHERE id = ?", step_id))
        from_recorded = {o.change.old.sha256 for o in states.changes_of_step(store, step) if o.change.old}
        began = datetime.fromisoformat(step.at).timestamp()
        for _, _, change in added:
            with suppress(OSError):
                is_older = os.lstat(store.root + b"/" + change.path).st_mtime < began - _CLOCK_TICK
                if is_older and change.new and change.new.sha256 not in from_recorded:
                    plan.writes.pop(change.path, None)
                    plan.omitted[change.path] = (
                        f"step {step_id} moved it here from a place that is not recorded, so it may be the only copy; "
                        f"to delete it: devs undo {step_id} --force -- {shlex.quote(paths.escape(change.path))}"
                    )
