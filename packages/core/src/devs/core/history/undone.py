"""Which changes stand undone. It is derived: a reversal counts until it is itself reversed."""

from collections import defaultdict
from collections.abc import Collection
from functools import cached_property

from devs.core.base import paths
from devs.core.history import states
from devs.core.history.states import Observed
from devs.core.store import log, side_effects
from devs.core.store.queries import StepRow
from devs.core.store.side_effects import RecordedEffect
from devs.core.store.store import Store

_WHOLE = b""


class Undone:
    """It remembers its answers, so make one for each command.

    A path that a reversal had to leave counts as undone, so that the next undo can go further back. One that is among
    or under `retrying` does not, nor with `retry_effects` does a side effect.
    """

    def __init__(self, store: Store, retrying: Collection[bytes] = (), *, retry_effects: bool = False) -> None:
        self._store = store
        self._retrying = retrying
        self._retry_effects = retry_effects
        self._left: dict[int, Collection[str]] = {}
        self._reversals: dict[int, dict[int, set[bytes]]] = {}
        self._answers: dict[tuple[int, bytes], bool] = {}

    def was_ever_reversed(self, step_id: int) -> bool:
        return bool(self._of(step_id))

    def change(self, observed: Observed) -> bool:
        return self._is_undone(observed.step_id, observed.change.path, observed.event_id)

    def standing(self, step: StepRow) -> list[Observed]:
        """The changes that a step made to the disk and that are not undone."""
        return [o for o in states.changes_of_step(self._store, step) if o.change.alters_disk and not self.change(o)]

    def effect(self, recorded: RecordedEffect) -> bool:
        return self._is_undone(recorded.step_id, recorded.effect.key, recorded.event_id)

    def standing_effects(self, step: StepRow) -> list[RecordedEffect]:
        """The side effects that undo has yet to deal with."""
        recorded = side_effects.of_step(self._store, step.id)
        return [one for one in recorded if one.effect.is_undoable and not self.effect(one)]

    def step(self, step: StepRow) -> tuple[bool, bool]:
        """Whether a step is undone wholly, and whether only in part."""
        lost_lines = bool(self._line_undos(step.id))
        if not self.was_ever_reversed(step.id):
            return False, lost_lines
        flags = [self.change(o) for o in states.changes_of_step(self._store, step) if o.change.alters_disk]
        flags += [self.effect(one) for one in side_effects.of_step(self._store, step.id) if one.effect.is_undoable]
        flags = flags or [self._is_undone(step.id, _WHOLE, step.id)]
        return all(flags), (any(flags) or lost_lines) and not all(flags)

    def with_line_undos(self, standing: list[Observed], chosen: Collection[int]) -> list[Observed]:
        """One path's standing changes, and the undos of single lines of the `chosen` steps.

        Those join the changes into an unbroken run up to the disk, which is then reversed exactly, with no merge.
        """
        path, steps = standing[0].change.path, {one.step_id for one in standing}
        undos = {
            undo: authors
            for undo, authors in self._lines_taken.get(path, {}).items()
            if any(step in chosen for step in authors) and not self._is_reversal_undone(undo, path)
        }
        # Reversing an undo brings back all of its lines, so every step that wrote one must be reversed too.
        finished = {step for found in undos.values() for step in found} - steps
        if not all(step in chosen and undos.keys() & self._of(step).keys() for step in finished):
            undos, finished = {undo: found for undo, found in undos.items() if found <= steps}, set()
        added = (one for step in (*undos, *finished) for one in states.changes_of_path(self._store, step, path))
        return [*standing, *added]

    @cached_property
    def _lines_taken(self) -> dict[bytes, dict[int, set[int]]]:
        """By path and undo, the steps whose lines it took back. Each row is somebody's choice, so there are few."""
        found: dict[bytes, dict[int, set[int]]] = {}
        for step, undo, path in self._store.rows("SELECT step_id, by_step_id, path FROM line_reversals"):
            found.setdefault(path, {}).setdefault(undo, set()).add(step)
        return found

    def _line_undos(self, step_id: int) -> list[tuple[int, bytes]]:
        """The undos of single lines of a step that still stand, each with its path."""
        rows = self._store.rows("SELECT by_step_id, path FROM line_reversals WHERE step_id = ?", step_id)
        return [(undo, path) for undo, path in rows if not self._is_reversal_undone(undo, path)]

    def _is_undone(self, step_id: int, path: bytes, event_id: int) -> bool:
        # A call that was still running can go on to change files after the reversal.
        return any(
            by_step > event_id
            and (_WHOLE in paths or path in paths)
            and not self._is_retried(by_step, path)
            and not self._is_reversal_undone(by_step, path)
            for by_step, paths in self._of(step_id).items()
        )

    def _is_retried(self, by_step: int, path: bytes) -> bool:
        if path.startswith(b"/"):  # a side effect
            left = log.payload_of(self._store, by_step + 1).get("effects_left", ()) if self._retry_effects else ()
            return paths.escape(path) in left
        if not any(paths.is_under(path, named) for named in self._retrying):
            return False
        if by_step not in self._left:
            self._left[by_step] = log.payload_of(self._store, by_step + 1).get("omitted", ())  # from its plan
        return paths.escape(path) in self._left[by_step]

    def _is_reversal_undone(self, step_id: int, path: bytes) -> bool:
        if not self._of(step_id):
            return False
        if (step_id, path) not in self._answers:
            self._answers[step_id, path] = self._is_undone(step_id, path, step_id)
        return self._answers[step_id, path]

    def _of(self, step_id: int) -> dict[int, set[bytes]]:
        if step_id not in self._reversals:
            found = defaultdict(set)
            newest_first = "SELECT by_step_id, path FROM reversals WHERE step_id = ? ORDER BY by_step_id DESC"
            for by_step, path in self._store.rows(newest_first, step_id):
                found[by_step].add(path)
            self._reversals[step_id] = found
        return self._reversals[step_id]
