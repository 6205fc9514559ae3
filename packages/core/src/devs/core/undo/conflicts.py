"""Explaining a conflict: which later steps touch the same lines, and what to run instead."""

from collections.abc import Callable, Mapping

from devs.core.base.errors import ConflictError, DevsError
from devs.core.base.paths import escape
from devs.core.diff.merge import merge_bytes
from devs.core.history import states
from devs.core.history.states import Observed
from devs.core.history.undone import Undone
from devs.core.store import queries
from devs.core.store.rows import Version
from devs.core.undo import hints
from devs.core.undo.write_plan import WritePlan

_MAX_FILES = 10
_MAX_HINT_STEPS = 20


def conflict_error(
    plan: WritePlan,
    undone: Undone,
    by_path: Mapping[bytes, list[Observed]],
    try_undo: Callable[[list[int]], WritePlan | None] | None,
) -> ConflictError:
    """`try_undo` plans the undo of other steps, and returns None if that would be refused."""
    causes, later = [], set()
    for path, what in sorted(plan.conflicts.items())[:_MAX_FILES]:
        steps = _overlapping_steps(plan, undone, by_path[path])
        later.update(steps)
        causes.append(f"{escape(path)} {what} again" + (f" in {hints.steps(steps)}" if steps else ""))
    if len(plan.conflicts) > _MAX_FILES:
        causes.append(f"and {len(plan.conflicts) - _MAX_FILES} more files")
    cause, together = f"cannot {plan.summary}: {'; '.join(causes)}", sorted({*plan.reverses, *later})

    # By number, it would also take what this plan leaves out. And no hint takes back a person's own edit.
    is_offered = plan.paths.is_whole and not plan.omitted and 0 < len(later) <= len(together) <= _MAX_HINT_STEPS
    is_offered = is_offered and all(queries.kind_of(plan.store, step) == "tool" for step in later)
    wider = try_undo(together) if try_undo and is_offered else None
    if wider is None:
        return ConflictError(cause, "repeat this with --markers")
    if others := wider.writes.keys() - by_path.keys():
        cause += f". Taking back {hints.steps(sorted(later))} too also changes {hints.listed(others)}"
    return ConflictError(f"{cause}. With --markers, both sides are kept", f"devs undo {' '.join(map(str, together))}")


def _overlapping_steps(plan: WritePlan, undone: Undone, own: list[Observed]) -> list[int]:
    """Replay the path's history without the `own` changes. The steps that then fail to apply touch their lines."""
    store, first = plan.store, min(own, key=lambda one: one.event_id)
    skipped, path = {one.event_id for one in own}, first.change.path
    select = "SELECT DISTINCT step_id FROM change_log WHERE workspace_id = ? AND path = ? AND event_id > ?"
    steps = store.column(select, store.workspace_id, path, first.event_id)
    later = [one for step in steps for one in states.changes_of_path(store, step, path)]
    text, found = _text(plan, first.change.old), []
    for one in sorted(later, key=lambda one: one.event_id):
        old, new = one.change.old, one.change.new
        if one.event_id < first.event_id or one.event_id in skipped or (old and new and old.sha256 == new.sha256):
            continue
        base, theirs = _text(plan, old), _text(plan, new)
        merged = (
            None if text is None or base is None or theirs is None else merge_bytes(base, text, theirs, prefer="ours")
        )
        if merged is None or merged.conflicts:
            found.append(one)
        text = merged.data if merged else text
    # A step and the undo that took it back cancel out.
    gone = {one.step_id for one in found if undone.change(one)}
    gone |= {by for step in gone for by in store.column("SELECT by_step_id FROM reversals WHERE step_id = ?", step)}
    return sorted({one.step_id for one in found} - gone or {one.step_id for one in found})


def _text(plan: WritePlan, version: Version | None) -> bytes | None:
    """None where there are no lines to compare."""
    try:
        return plan.read(version) if version and version.is_file and version.sha256 else None
    except DevsError:
        return None
