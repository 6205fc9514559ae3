"""Reversing side effects: the part of undo's one path that hands them to their resources."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

import apsw

from devs.core.base import paths
from devs.core.base.errors import DevsError
from devs.core.history.lookup import PathFilter
from devs.core.history.side_effects import is_named
from devs.core.history.undone import Undone
from devs.core.protect import databases
from devs.core.protect.resource import PATH_KINDS, UNWATCHED, Action, Request, Written, path_of, resources
from devs.core.store import queries, side_effects
from devs.core.store.intents import Intent
from devs.core.store.queries import StepRow
from devs.core.store.side_effects import RecordedEffect, SideEffect
from devs.core.store.store import Store
from devs.core.undo import stops
from devs.core.undo.write_plan import WritePlan


def stands(undone: Undone, step: StepRow, wanted: PathFilter, *, git: bool) -> bool:
    """Whether a bare undo should pick a step for its side effects."""
    return any(
        (one.effect.destructive or (git and one.effect.on_request)) and is_named(one.effect, wanted)
        for one in undone.standing_effects(step)
    )


def plan_effects(
    plan: WritePlan,
    undone: Undone,
    steps: list[StepRow],
    file_steps: Mapping[bytes, set[int]],
    *,
    verb: str,
    force: bool,
    cautious: bool,
) -> set[bytes]:
    """Add the reversal of these steps' side effects. Returns the recorded paths that a resource sees to instead."""
    store, named = plan.store, [] if plan.paths.is_whole else plan.paths.paths
    request = Request(store, verb=verb, force=force, for_agent=plan.for_agent, paths=named)
    request.file_steps = dict(file_steps)
    by_id = {step.id: step for step in steps}
    effects = [one for step in steps for one in side_effects.of_step(store, step.id)]
    request.spans = [_span(store, step) for step in steps if effects and step.kind == "tool"]
    for_git: list[RecordedEffect] = []
    for recorded in sorted(effects, key=lambda one: one.event_id)[::-1]:
        step, effect = by_id[recorded.step_id], recorded.effect
        if not is_named(effect, plan.paths) or undone.effect(recorded):
            continue
        if effect.change == UNWATCHED:
            request.omitted[f"{effect.kind} data" if effect.kind in PATH_KINDS else effect.kind] = (
                f"it was not protected during step {step.id}: {effect.note}"
            )
        elif not effect.is_undoable:
            _mention(request, recorded)
        elif effect.on_request and not plan.git and step.kind not in ("undo", "redo"):
            for_git.insert(0, recorded)
        elif cautious and not force and step.kind == "gap":
            request.omitted[effect.target] = f"it changed while recording was held up; see `devs show {step.id}`"
        elif cautious and not force and stops.came_afterwards(store, recorded):
            request.omitted[effect.target] = stops.ask_by_number(step.id)
        elif plan.for_agent and (reason := _why_not_for_agent(store, step, effect)):
            request.omitted[effect.target] = f"{reason}; a person can run devs undo {step.id}"
        else:
            _plan_one(plan, request, recorded)
    if for_git:
        request.notes.append(_describe_for_git(for_git))
    plan.omitted.update((paths.unescape(path), reason) for path, reason in request.omitted.items())
    plan.notes += list(dict.fromkeys(request.notes))
    return request.taken_over


def git_hint(undone: Undone, steps: list[StepRow]) -> str:
    """What to run when these steps have nothing to undo without `--git`."""
    left = [str(step.id) for step in steps if any(one.effect.on_request for one in undone.standing_effects(step))]
    return f"devs undo {' '.join(left)} --git" if left else "devs log"


def _describe_for_git(effects: list[RecordedEffect]) -> str:
    steps = list(dict.fromkeys(str(one.step_id) for one in effects))
    changes = list(dict.fromkeys(f"{one.effect.change} {one.effect.target}" for one in reversed(effects)))
    listed = ", ".join(changes[:5]) + (" and more" if len(changes) > 5 else "")
    who = f"Step {steps[0]}" if len(steps) == 1 else f"{len(steps)} of the steps"
    return f"{who} also changed git's state: {listed}. To move it back: devs undo {' '.join(steps)} --git"


def _plan_one(plan: WritePlan, request: Request, recorded: RecordedEffect) -> None:
    effect, earlier = recorded.effect, dict(request.omitted)
    resource = resources().get(effect.kind)
    if resource and (effect.restorable or effect.entry):
        if action := resource.plan(request, recorded):
            plan.actions.append(action)
    elif not _is_in_the_record(request, effect):
        cannot = "it cannot be undone" if effect.kind == "irreversible" else "it was not protected"
        request.omitted[effect.target] = cannot + (f": {effect.note}" if effect.note else "")
    if request.omitted != earlier:
        plan.effects_left.add(effect.key)
    plan.reverses[recorded.step_id].add(effect.key)
    if not plan.paths.takes(path_of(effect)):  # only some of the paths under it were named
        plan.postponed.add(effect.key)


def _is_in_the_record(request: Request, effect: SideEffect) -> bool:
    """Whether undoing a recorded file reverses it all. The record never holds the rows in a database's WAL."""
    is_recorded = effect.kind in PATH_KINDS and path_of(effect) in request.file_steps
    return is_recorded and not (effect.details or {}).get("had_journal")


def _mention(request: Request, recorded: RecordedEffect) -> None:
    effect = recorded.effect
    if effect.kind == databases.KIND:
        databases.pass_over(request, recorded)
    elif effect.kind in PATH_KINDS:
        request.notes.append(f"{effect.target} grew in step {recorded.step_id} and is left; {effect.note}.")


def _span(store: Store, step: StepRow) -> tuple[int, int, int]:
    ended = store.value("SELECT recorded_at FROM event_log WHERE id = ?", step.end_event_id)
    start, end = (int(datetime.fromisoformat(at).timestamp() * 1e9) for at in (step.at, ended))
    return step.id, start, end + 1_000_000  # the record cuts its times to milliseconds


def _why_not_for_agent(store: Store, step: StepRow, effect: SideEffect) -> str | None:
    if effect.kind == "outside":
        return "it is outside the project"
    own = queries.with_subagents(store, store.acting_session) if store.acting_session else []
    return None if step.session_id in own else "it is not a recorded file, and the step is not this session's"


def unreversed(plan: WritePlan) -> set[int]:
    """Of the steps that a plan takes back, those with a side effect that it does not."""
    return {
        step
        for step, keys in plan.reverses.items()
        if any(one.effect.is_undoable and one.effect.key not in keys for one in side_effects.of_step(plan.store, step))
    }


def emptied_folders(plan: WritePlan) -> list[str]:
    """Recorded folders that are to go, but cannot until the actions have deleted what is in them. Children first."""
    deleted = (one.path for action in plan.actions for one in action.written if one.action == "deleted")
    above = {folder for path in deleted for folder in paths.ancestors(paths.unescape(path))}
    doomed = (folder for folder in above if folder in plan.writes and plan.writes[folder].new is None)
    return [paths.escape(folder) for folder in sorted(doomed, reverse=True)]


def actions_of(intent: Intent) -> list[Action]:
    listed = intent.notes.get("actions", ())
    return [Action(kind, target, [Written(*one) for one in written], data) for kind, target, written, data in listed]


def in_order(actions: Iterable[Action]) -> list[Action]:
    """Each resource's together, still newest first."""
    by_kind = resources()
    order = list(by_kind.values())
    return sorted(actions, key=lambda action: -order.index(by_kind[action.kind]))


class Outcome(NamedTuple):
    left: dict[str, str]  # by path or target, why
    failed: set[bytes]  # the keys of the side effects that a later attempt may still reverse
    touched: set[bytes]  # paths in the workspace


def still_to_apply(store: Store, intent: Intent) -> set[bytes]:
    """The keys of the side effects that an interrupted undo did not get to."""
    done = _applied(store, intent)
    return {action.key for number, action in enumerate(actions_of(intent)) if number not in done}


def _applied(store: Store, intent: Intent) -> set[int | None]:
    return {(one.effect.details or {}).get("action") for one in side_effects.of_step(store, intent.step_id)}


def apply_all(store: Store, intent: Intent) -> Outcome:
    """Carry out the intent's actions, adding what each did to its step. Those already done are passed over."""
    outcome = Outcome({}, set(), set())
    done = _applied(store, intent)
    actions = actions_of(intent)
    for number, action in enumerate(actions):
        outcome.touched.update(paths.unescape(one.path) for one in action.written if not os.path.isabs(one.path))
        if number in done or not (resource := resources().get(action.kind)):
            continue
        if store.progress:
            store.progress("Restoring from the vault", number, len(actions))
        try:
            effect, left = resource.apply(store, action)
        except (OSError, DevsError, apsw.Error) as error:
            reason = f"it could not be restored: {getattr(error, 'strerror', None) or error}"
            outcome.left.update(dict.fromkeys([action.target, *(one.path for one in action.written[:20])], reason))
            outcome.failed.add(action.key)
            continue
        outcome.left.update(left)
        if effect:
            details = {**(effect.details or {}), "action": number}
            effect = effect._replace(kind=action.kind, target=action.target, details=details)
            side_effects.record(store, intent.step_id, [effect])
    for folder in intent.notes.get("emptied", ()):
        with suppress(OSError):  # something else still lives in it
            os.rmdir(store.root + b"/" + paths.unescape(folder))
    return outcome
