"""Planning a return to the files of an earlier step."""

from devs.core.agents.settings_files import HOOK_SETTINGS
from devs.core.base.errors import DevsError, NotFoundError
from devs.core.base.paths import ancestors, escape
from devs.core.history import lookup, states
from devs.core.history.timeline import compare
from devs.core.store.queries import StepRow
from devs.core.store.rows import END, Change, is_known
from devs.core.store.store import Store
from devs.core.undo import only_copies
from devs.core.undo.write_plan import WritePlan


def plan_restore(plan: WritePlan, step: StepRow, *, before: bool, force: bool) -> WritePlan:
    store, paths = plan.store, plan.paths
    point = lookup.point_of(store, step, before=before)
    plan.summary = f"restore {'' if paths.is_whole else f'{paths} '}to {'before ' if before else ''}step {step.id}"
    plan.facts = {"target_step": step.id, "target_event": point}
    if step.gap and not force:
        raise DevsError(
            f"cannot {plan.summary}: recording was held up, so the files at that moment were not captured",
            "pick a step that is not marked as a gap, or add --force for the last state recorded before it",
        )
    for path in () if paths.is_whole else paths.paths:
        if not any(states.last_change(store, one, path) for one in {store.workspace_id, step.workspace_id}):
            raise NotFoundError(f"{escape(path)} has never been recorded", f"devs files {step.id}")

    if step.workspace_id == store.workspace_id:
        _rewind(plan, point, force)
    else:
        for change in compare(store, (store.workspace_id, END), (step.workspace_id, point)):
            if paths.takes(change.path) and not change.private:
                plan.set(change.path, change.new)
    if recovery := _recovery_with_holes(store, point):
        plan.omitted[b"."] = f"events were lost or altered before step {recovery}, so files may be missing or wrong"
    # Connecting an agent is no part of the work, so leaving it connected is not a shortfall.
    for path in sorted(HOOK_SETTINGS & plan.omitted.keys() - plan.postponed):
        plan.notes.append(f"{escape(path)} was left as it is: {plan.omitted.pop(path)}.")
    return plan


def _recovery_with_holes(store: Store, point: int) -> int | None:
    """A later salvage that could not mend the chain: file changes may be missing from the record."""
    found: int | None = store.value(
        "SELECT s.id FROM step_rows s JOIN event_log e USING (id)"
        " WHERE s.kind = 'recover' AND s.id > ? AND facts ->> 'faults' IS NOT NULL",
        point,
    )
    return found


def _rewind(plan: WritePlan, point: int, force: bool) -> None:
    """The first change of each path after the point says what was there at the point."""
    store, paths = plan.store, plan.paths
    first: dict[bytes, Change] = {}
    later = states.changes_between(store, store.workspace_id, point)
    for _, step_id, change in later:
        first.setdefault(change.path, change)
        if not change.alters_disk:
            continue
        if paths.takes(change.path):
            plan.reverses[step_id].add(change.path)
        if not paths.takes(change.path) or step_id <= point:  # a call that was running then has earlier changes too
            plan.in_part.add(step_id)

    if paths.is_whole:  # an undo that had no file to change still marked steps as undone
        idle = "SELECT id FROM step_rows WHERE id > ? AND +workspace_id = ? AND kind = 'undo' AND NOT changed"
        plan.reverses.update((step_id, set()) for step_id in store.column(idle, point, store.workspace_id))

    for path, change in first.items():  # what was pending at that point may have been read since
        then = None if is_known(change.old) else states.last_change(store, store.workspace_id, path, point)
        if then and then.new and then.new.sha256:
            first[path] = change._replace(old=then.new)
    unseen = {path for path, change in first.items() if not is_known(states.before(change))}
    for path, change in first.items():
        if not (paths.takes(path) or (paths.passes_through(path) and change.change == "deleted")):
            continue
        if path in unseen and change.old is not None and plan.current(path) != change.old:
            plan.omitted[path] = "its content at that step was not captured"
        elif path not in unseen and unseen.isdisjoint(ancestors(path) if change.old is None else ()):
            plan.set(path, change.old)
    if not force:
        only_copies.keep_moved_in(plan, later)
