"""The later calls that a bare undo does not reach past, since one of them is most likely what the user wants back."""

from devs.core.base.errors import DevsError
from devs.core.history.lookup import PathFilter, path_argument
from devs.core.history.states import Observed
from devs.core.history.undone import Undone
from devs.core.protect.resource import PATH_KINDS, path_of
from devs.core.store import log, queries
from devs.core.store.queries import StepRow
from devs.core.store.side_effects import RecordedEffect
from devs.core.store.store import Store
from devs.core.undo import hints, unrecorded


def may_be_manual(store: Store, observed: Observed) -> bool:
    return not observed.change.certain and bool(log.facts_of(store, observed.event_id).get("manual"))


def ask_by_number(step: int) -> str:
    return f"it is uncertain whether step {step} or you changed it; to take it back: devs undo {step}"


def came_afterwards(store: Store, recorded: RecordedEffect) -> bool:
    """Whether data was overwritten after a background command's call had returned. A person may have done that."""
    if recorded.effect.kind not in PATH_KINDS or recorded.effect.change == "deleted":
        return False
    ended = store.value("SELECT result_event_id FROM step_rows WHERE id = ? AND kind = 'tool'", recorded.step_id)
    start = "SELECT 1 FROM event_log WHERE id = ?1 + 1 AND id < ?2 AND kind = 'background.start'"
    return bool(ended and store.value(start, ended, recorded.event_id))


def why_not_taken(store: Store, undone: Undone, step: StepRow, wanted: PathFilter) -> str | None:
    """A sentence, if all that stands of a step is what a person may have changed, or what cannot be brought back."""
    if step.kind != "tool":
        return None
    changes = [one for one in undone.standing(step) if wanted.takes(one.change.path)]
    recorded = [one for one in undone.standing_effects(step) if one.effect.destructive or one.effect.on_request]
    doubted = [path_of(one.effect) for one in recorded if came_afterwards(store, one)]
    effects = [one.effect for one in recorded if not came_afterwards(store, one)]
    # Undo itself picks a step whose data was not protected, and names what it cannot restore.
    if any(one.kind != "irreversible" for one in effects) or not all(may_be_manual(store, one) for one in changes):
        return None
    if effects:
        what = ", ".join(dict.fromkeys(one.target for one in effects[:5]))
        return f"Step {step.id} ({step.summary}) destroyed what devs cannot bring back: {what}"
    if doubted := doubted + [one.change.path for one in changes]:
        return (
            f"It is uncertain whether step {step.id} ({step.summary}) or you changed"
            f" {hints.listed(doubted)}; if it was that step: devs undo {step.id}"
        )
    return None


def check(
    store: Store, found: StepRow | None, skipped: dict[int, str], wanted: PathFilter, family: list[str] | None
) -> None:
    """Refuse to go on to `found` past a later call. `skipped` has the reasons of `why_not_taken`, by step."""
    reasons, after = dict(skipped), found.id if found else 0
    for step in unrecorded.calls_without_changes(store, after) if wanted.is_whole else ():
        if family is None or step.session_id in family:
            reasons.update((step.id, loss) for loss in unrecorded.describe_losses(store, [step]))
    if found is None:
        cause = "no agent step is left to undo" + (f" in {wanted}" if wanted.paths else "")
        raise DevsError(". ".join([cause, *(reasons[step] for step in sorted(reasons)[-5:])]), "devs log")
    if stops := [step for step in sorted(reasons) if step > found.id and not _was_passed(store, step)]:
        prompt = queries.prompt_of(store, found.id)
        earlier = f"The work before that is step {found.id} ({found.summary})"
        earlier += f", for the prompt “{prompt.summary}”" if prompt else ""
        named = "".join(f" {path_argument(store, path)}" for path in wanted.paths if not wanted.is_whole)
        raise DevsError(
            ". ".join(["nothing was undone", *(reasons[step] for step in stops[-5:]), earlier]),
            f"devs undo {found.id}" + (f" --{named}" if named else ""),
        )


def _was_passed(store: Store, step: int) -> bool:
    """Whether the user has since chosen to take back something older."""
    return bool(store.value("SELECT 1 FROM reversals WHERE step_id < ?1 AND by_step_id > ?1 LIMIT 1", step))
