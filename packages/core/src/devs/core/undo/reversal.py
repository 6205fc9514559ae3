"""Planning the reversal of steps, keeping all other work by three-way merge."""

from collections import defaultdict
from functools import partial

from devs.core.base.errors import DamagedError, DevsError
from devs.core.base.paths import escape, unescape
from devs.core.history import states
from devs.core.history.lookup import path_argument
from devs.core.history.states import Observed
from devs.core.history.undone import Undone
from devs.core.store import log, queries
from devs.core.store.queries import StepRow
from devs.core.store.side_effects import of_step as effects_of_step
from devs.core.undo import conflicts, file_identity, hints, only_copies, pulled, side_effects, stops, unrecorded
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
    by_number: bool = True,
    is_trial: bool = False,
) -> WritePlan:
    """`cautious` leaves alone the changes not asked for by number: gaps, and what another call may have made.

    A change that may be a person's is taken only `by_number`, or with `force`. `is_trial` plans only to test a hint.
    """
    store, chosen = plan.store, {step.id for step in steps}
    by_path: dict[bytes, list[Observed]] = defaultdict(list)
    keeps_commits = verb == "undo" and not (plan.git or force) and (cautious or plan.paths.is_whole)
    brought = pulled.brought_by_git(store, steps) if keeps_commits else {}
    spares_manual = (cautious or not by_number) and not force
    left_to_git: dict[int, list[bytes]] = defaultdict(list)
    for step in steps:
        if (step.changed or verb == "redo") and not undone.step(step)[0]:
            standing = []
            for one in undone.standing(step):
                path = one.change.path
                if step.id in brought and plan.paths.takes(path) and pulled.is_among(one, brought[step.id]):
                    left_to_git[step.id].append(path)
                elif spares_manual and plan.paths.takes(path) and stops.may_be_manual(store, one):
                    plan.omitted[path] = (
                        f"it is uncertain whether step {step.id} or you changed it; "
                        f"to take it back: devs undo {step.id} -- {path_argument(store, path)}"
                    )
                else:
                    standing.append(one)
                    continue
                plan.in_part.add(step.id)
            _gather(plan, undone, step, standing, by_path, chosen if cautious and not force else None)
    file_steps = {path: {one.step_id for one in observed} for path, observed in by_path.items()}
    for path in side_effects.plan_effects(plan, undone, steps, file_steps, verb=verb, force=force, cautious=cautious):
        by_path.pop(path, None)
    losses = unrecorded.describe_losses(store, steps)
    pulled.name_what_is_left(plan, left_to_git, brought)
    if not (plan.reverses or plan.omitted):
        where = f" in {plan.paths}" if plan.paths.paths else ""
        raise DevsError(
            ". ".join([f"those steps have no changes{where} left to undo", *plan.notes, *losses]),
            side_effects.git_hint(undone, steps) if plan.paths.is_whole and not plan.git else "devs log",
        )
    plan.notes += losses
    numbers = sorted(plan.reverses)
    plan.summary = f"undo {hints.steps(numbers)}" if verb == "undo" else f"redo what step {numbers[0]} took back"
    plan.always_record = bool(numbers)
    check_head(plan, undone, min(numbers, default=steps[0].id), chosen, refuse=bool(by_path) and not force)

    for path, observed in by_path.items():
        version = plan.current(path)
        changes = undone.with_line_undos(observed, chosen)
        may_touch = len(changes) > len(observed)  # as the undo of those lines did, or the rest could not follow them
        try:
            for old, new in states.runs(changes):
                version = plan.combine(
                    path,
                    new,
                    version,
                    old,
                    on_conflict="markers" if markers else None,
                    labels=("yours", verb),
                    may_touch=may_touch,
                )
        except DamagedError as error:
            raise DamagedError(f"cannot {plan.summary}: {escape(path)}: {error}", error.hint) from error
        plan.set(path, version)
    if plan.conflicts:
        file_identity.leave_open_files(plan, verb)
    if plan.conflicts:
        try_undo = None if is_trial or verb != "undo" or force or plan.git else partial(_try_undo, plan)
        raise conflicts.conflict_error(plan, undone, by_path, try_undo)
    if verb == "undo":
        unrecorded.name_changes_of_view(plan, [step for step in steps if step.id in plan.reverses])
    if not force:
        only_copies.keep_moved_in(plan, (one for observed in by_path.values() for one in observed))
    if plan.uncertain:
        plan.notes.append(
            "The changes marked uncertain may have been made by something else; `devs redo` brings them back."
        )
    if cautious:
        _mention_shared_changes(plan, steps, chosen)
    return plan


def _try_undo(like: WritePlan, numbers: list[int]) -> WritePlan | None:
    store = like.store
    steps = [step for number in numbers if (step := queries.step(store, number))]
    try:
        return plan_reversal(WritePlan(store, for_agent=like.for_agent), Undone(store), steps, is_trial=True)
    except DevsError:
        return None


def _gather(
    plan: WritePlan,
    undone: Undone,
    step: StepRow,
    standing: list[Observed],
    by_path: dict[bytes, list[Observed]],
    own: set[int] | None,
) -> None:
    store, paths = plan.store, plan.paths
    rivals = {event: log.facts_of(store, event).get("rivals", ()) for event in {o.event_id for o in standing}}
    is_asked_for = any(paths.takes(observed.change.path) for observed in standing)
    for observed in standing:
        change = observed.change
        on_the_way = is_asked_for and states.is_folder_change(change) and paths.passes_through(change.path)
        others = [] if own is None else [rival for rival in rivals[observed.event_id] if rival not in own]
        if not (paths.takes(change.path) or on_the_way):
            plan.in_part.add(step.id)
        elif own is not None and step.kind == "gap":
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
    if paths.is_whole and not standing and step.id not in plan.in_part and not undone.standing_effects(step):
        plan.reverses[step.id] = set()
    if paths.is_whole and step.kind == "tool":
        saved = {one.effect.target for one in effects_of_step(store, step.id) if one.effect.kind == "outside"}
        for path in set(log.result_of(store, step.id).get("elsewhere", ())) - saved:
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
