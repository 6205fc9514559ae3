"""The states that a workspace and its parent have had in common."""

from collections.abc import Iterator
from typing import NamedTuple

from devs.core.base import paths
from devs.core.history import states
from devs.core.history.undone import Undone
from devs.core.store import log
from devs.core.store.queries import STEP_ROWS, StepRow
from devs.core.store.store import Store


class Merge(NamedTuple):
    """A merge that stands. It is the base of the next one for every path but those `left`."""

    step_id: int
    source_workspace: int
    source_event: int
    git_base: str | None  # the commit that git took for the base at the time
    left: frozenset[bytes]  # not brought over, or undone since


def protected_events(store: Store) -> list[tuple[int, int]]:
    """Each (workspace, event) whose files a merge may yet need as its base. An undo can bring back any earlier one."""
    forks = store.rows(
        "SELECT parent_id, base_event_id FROM workspace_rows WHERE removed_at IS NULL AND base_event_id IS NOT NULL"
    )
    merges = store.rows(
        "SELECT source.id, json_extract(e.facts, '$.source_event') FROM step_rows s JOIN event_log e ON e.id = s.id"
        " JOIN workspace_rows target ON target.id = s.workspace_id"
        " JOIN workspace_rows source ON source.id = json_extract(e.facts, '$.source_workspace')"
        " WHERE s.kind = 'merge' AND target.removed_at IS NULL AND source.removed_at IS NULL"
    )
    return sorted({*forks, *merges})


def standing_merges(store: Store, one: int, other: int) -> Iterator[Merge]:
    """Between two workspaces, in either direction, newest first, back to the first that left nothing out."""
    undone = Undone(store)
    for row in store.rows(f"{STEP_ROWS} WHERE kind = 'merge' AND workspace_id IN (?, ?) ORDER BY id DESC", one, other):
        step = StepRow._make(row)
        facts = log.facts_of(store, step.id)
        if {step.workspace_id, facts["source_workspace"]} == {one, other} and not undone.step(step)[0]:
            left = _left(store, undone, step)
            yield Merge(step.id, facts["source_workspace"], facts["source_event"], facts.get("git_base"), left)
            if not left:
                return


def _left(store: Store, undone: Undone, step: StepRow) -> frozenset[bytes]:
    plan = log.payload_of(store, step.id + 1)
    meant = {*plan.get("omitted", ()), *(path for path, _, _ in plan.get("writes", ()))}
    changes = states.changes_of_step(store, step)
    touched = {*map(paths.unescape, meant), *(observed.change.path for observed in changes)}
    return frozenset(touched - {observed.change.path for observed in changes if not undone.change(observed)})
