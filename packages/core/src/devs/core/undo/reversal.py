"""Planning the reversal of steps, keeping all other work by three-way merge."""

from collections import defaultdict

from devs.core.base.errors import ConflictError, DamagedError, DevsError
from devs.core.base.paths import escape, unescape
from devs.core.history import states
from devs.core.history.states import Observed
from devs.core.history.undone import Undone
from devs.core.store import log
from devs.core.store.queries import StepRow
from devs.core.store.store import Store
from devs.core.undo import side_effects, unrecorded
from devs.core.undo.head_guard import check_head
from devs.core.undo.write_plan import WritePlan


def plan_reversal(
    plan: WritePlan,
    undone: Undone,
    steps: list[StepRow],
    *,
    verb: str = "undo",
    force: bool = False,
    markers: bool = False,
    cautious: bool = False,
) -> WritePlan:
    """`cautious` leaves alone the changes not asked for by number: gaps, and what another call may have made."""
    store, chosen = plan.store, {step.id for step in steps}
    by_path: dict[bytes, list[Observed]] = defaultdict(list)
    for step in steps:
        if step.changed or verb == "redo":
            _gather(plan, undone, step, by_path, chosen if cautious and not force else None, cautious)
    file_steps = {path: {one.step_id for one in observed} for path, observed in by_path.items()}
    for path in side_effects.plan_effects(plan, undone, steps, file_steps, verb=verb, force=force, cautious=cautious):
        by_path.pop(path, None)
    losses = unrecorded.describe_losses(store, steps)
    if not (plan.reverses or plan.omitted):
        where = f" in {plan.paths}" if plan.paths.paths else ""
        raise DevsError(
            ". ".join([f"those steps have no changes{where} left to undo", *plan.notes, *losses]),
            side_effects.git_hint(undone, steps) if plan.paths.is_whole and not plan.git else "devs log",
        )
    plan.notes += losses
    numbers = sorted(plan.reverses)
    plan.summary = f"undo {_steps(numbers)}" if verb == "undo" else f"redo what step {numbers[0]} took back"
    plan.always_record = bool(numbers)
    check_head(plan, undone, min(numbers, default=steps[0].id), chosen, refuse=bool(by_path) and not force)

    for path, observed in by_path.items():
        version = plan.current(path)
        try:
            for old, new in states.runs(undone.with_line_undos(observed, chosen)):
                version = plan.combine(
                    path, new, version, old, on_conflict="markers" if markers else None, labels=("yours", verb)
                )
        except DamagedError as error:
            raise DamagedError(f"cannot {plan.summary}: {escape(path)}: {error}", error.hint) from error
        plan.set(path, version)
    if plan.conflicts:
        raise _conflict_error(plan, by_path, numbers, verb)
    if verb == "undo":
        unrecorded.name_changes_of_view(plan, [step for step in steps if step.id in plan.reverses])
    if not force:
        unrecorded.keep_moved_in(plan, (one for observed in by_path.values() for one in observed))
    if plan.uncertain:
        plan.notes.append(
            "The changes marked uncertain may have been made by something else; `devs redo` brings them back."
        )
    if cautious:
        _mention_shared_changes(plan, steps, chosen)
    return plan


def _gather(
    plan: WritePlan,
    undone: Undone,
    step: StepRow,
    by_path: dict[bytes, list[Observed]],
    own: set[int] | None,
    cautious: bool,
) -> None:
    store, paths = plan.store, plan.paths
    if undone.step(step)[0]:
        return
    standing = undone.standing(step)
    rivals = {event: log.facts_of(store, event).get("rivals", ()) for event in {o.event_id for o in standing}}
    is_asked_for = any(paths.takes(observed.change.path) for observed in standing)
    for observed in standing:
        change = observed.change
        on_the_way = is_asked_for and states.is_folder_change(change) and paths.passes_through(change.path)
        others = [] if own is None else [rival for rival in rivals[observed.event_id] if rival not in own]
        if not (paths.takes(change.path) or on_the_way):
            plan.in_part.add(step.id)
        elif cautious and own is not None and step.kind == "gap":
            plan.omitted[change.path] = f"it changed while recording was held up; see `devs show {step.id}`"
        elif others:
            plan.in_part.add(step.id)
            plan.omitted[change.path] = (
                f"it is uncertain whether step {step.id} or {others[0]} changed it; --force takes it too"
            )
        else:
            by_path[change.path].append(observed)
            plan.reverses[step.id].add(change.path)
            if not change.certain:
                plan.uncertain.add(change.path)
    if paths.is_whole and not standing and not undone.standing_effects(step):
        plan.reverses[step.id] = set()
    if paths.is_whole and step.kind == "tool":
        for path in log.result_of(store, step.id).get("elsewhere", ()):
            plan.omitted[unescape(path)] = "it is outside the recorded files, so it was not restored"


def _mention_shared_changes(plan: WritePlan, steps: list[StepRow], chosen: set[int]) -> None:
    """Changes put down to another call may still be the work of the steps being undone."""
    store = plan.store
    rows = store.rows(
        "SELECT DISTINCT e.step_id, rival.value FROM event_log e, json_each(e.facts, '$.rivals') rival"
        " WHERE e.id BETWEEN ? AND ? AND e.kind = 'files'",
        min(step.id for step in steps),
        max(step.end_event_id for step in steps),
    )
    for other in sorted({step for step, rival in rows if rival in chosen and step not in chosen}):
        plan.notes.append(f"Step {other} ran at the same time. It is uncertain whose its changes are; they were kept.")


def _conflict_error(
    plan: WritePlan, by_path: dict[bytes, list[Observed]], numbers: list[int], verb: str
) -> ConflictError:
    causes, later = [], set()
    for path, what in sorted(plan.conflicts.items()):
        steps = _later_steps(plan.store, path, min(o.event_id for o in by_path[path]), numbers)
        later.update(steps)
        causes.append(f"{escape(path)} {what} again" + (f" in {_steps(steps)}" if steps else ""))
    listed = "; ".join(causes[:10]) + (f"; and {len(causes) - 10} more files" if len(causes) > 10 else "")
    own = " ".join(map(str, numbers))
    together = " ".join(map(str, sorted({*numbers, *later})))
    if verb == "redo":
        hint = "devs redo --markers"
    elif len(together) < 100 and plan.paths.is_whole:  # without the paths, it would take back more than was asked
        hint = f"devs undo {together}, or devs undo {own} --markers"
    else:
        hint = "repeat this with --markers"
    return ConflictError(f"cannot {plan.summary}: {listed}", hint)


def _later_steps(store: Store, path: bytes, after: int, but: list[int]) -> list[int]:
    select = "SELECT DISTINCT step_id FROM change_log WHERE workspace_id = ? AND path = ? AND event_id > ?"
    return sorted(set(store.column(select, store.workspace_id, path, after)) - set(but))


def _steps(numbers: list[int]) -> str:
    if len(numbers) == 1:
        return f"step {numbers[0]}"
    if 1 < len(numbers) <= 6:
        return f"steps {', '.join(map(str, numbers))}"
    return f"{len(numbers)} steps" + (f" from {numbers[0]} to {numbers[-1]}" if numbers else "")
