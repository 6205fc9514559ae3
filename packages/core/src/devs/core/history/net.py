"""The net change of some steps: what still stands of their work, without anyone else's edits in between."""

import json
from collections import defaultdict
from collections.abc import Iterable
from hashlib import sha256

from devs.core.base.errors import DamagedError
from devs.core.diff import weave
from devs.core.diff.lines import is_binary
from devs.core.history import states
from devs.core.history.diffs import Describer
from devs.core.history.states import Observed
from devs.core.history.undone import Undone
from devs.core.store import contents
from devs.core.store.queries import StepRow
from devs.core.store.rows import Change, Version
from devs.core.store.store import Store

_MAX_WOVEN_SIZE = 8 << 20


def standing_by_path(store: Store, steps: Iterable[StepRow]) -> dict[bytes, list[Observed]]:
    """For each path, the steps' changes that are not undone, and the undos of single lines of them, oldest first."""
    chosen = {step.id for step in steps}
    listed = json.dumps(sorted(chosen))
    rows = store.rows(
        f"SELECT {states.OBSERVED_COLUMNS} FROM step_rows s CROSS JOIN change_log"
        " ON event_id BETWEEN s.id AND s.end_event_id AND step_id = s.id"
        " WHERE s.id IN (SELECT value FROM json_each(?))",
        listed,
    )
    reversed_ever = set(
        store.column(
            "SELECT value FROM json_each(?) WHERE value IN (SELECT step_id FROM reversals)"
            " OR value IN (SELECT step_id FROM line_reversals)",
            listed,
        )
    )
    undone, by_path = Undone(store), defaultdict(list)
    for row in rows:
        observed = states.observed_from_row(store, row)
        if observed.change.alters_disk and not (observed.step_id in reversed_ever and undone.change(observed)):
            by_path[observed.change.path].append(observed)
    return {
        path: sorted(undone.with_line_undos(found, chosen) if reversed_ever else found, key=lambda one: one.event_id)
        for path, found in sorted(by_path.items())
    }


class NetChanges(Describer):
    """Works out net changes, and describes them. Their versions may never have been on disk."""

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._held: dict[bytes, bytes] = {}

    def hold(self, data: bytes, mode: int) -> Version:
        """A version that the recorder need not have."""
        digest = sha256(data).digest()
        self._held[digest] = data
        return Version(digest, mode, len(data))

    def read(self, version: Version | None) -> bytes:
        if version is None or not version.sha256:
            return b""
        held = self._held.get(version.sha256)
        return contents.read(self._store, version.sha256) if held is None else held

    def of_steps(self, by_path: dict[bytes, list[Observed]]) -> list[Change]:
        found = (self.of_path([one.change for one in observed]) for observed in by_path.values())
        return states.without_implied_folders([change for change in found if change])

    def of_path(self, changes: list[Change]) -> Change | None:
        """Of one path's changes, oldest first. None if they cancel out."""
        runs: list[tuple[Version | None, Version | None]] = []
        for change in changes:
            old = states.before(change)
            if runs and runs[-1][1] == old:
                old = runs.pop()[0]
            if old != change.new:
                runs.append((old, change.new))
        if not runs:
            return None
        own = self._woven(runs) if len(runs) > 1 else runs[0]
        old, new = own or (runs[0][0], runs[-1][1])  # which then holds the others' edits too
        is_certain = own is not None and all(change.certain for change in changes)
        like = changes[-1]._replace(private=any(c.private for c in changes), certain=is_certain)
        return None if old == new else states.between(like.path, old, new, like)

    def _woven(self, runs: list[tuple[Version | None, Version | None]]) -> tuple[Version | None, Version | None] | None:
        """Between two runs, someone else changed the file. None unless every version is text that is still kept."""
        sides = [side for run in runs for side in run]
        if not all(side is None or (side.is_file and side.sha256 and side.size <= _MAX_WOVEN_SIZE) for side in sides):
            return None
        try:
            texts = [self.read(side) for side in sides]
        except DamagedError:
            return None
        if any(map(is_binary, texts)):
            return None
        versions = [(1 if place % 2 else weave.OTHER, text) for place, text in enumerate(texts) if place]
        before, after = weave.without_others(weave.weave(texts[0], versions))
        old_mode = new_mode = next(side.mode for side in sides if side)
        for old, new in runs:
            if new and (old is None or old.mode != new.mode):
                new_mode = new.mode
        return (
            self.hold(before, old_mode) if sides[0] or before else None,
            self.hold(after, new_mode) if sides[-1] else None,
        )

    def _bytes(self, change: Change, version: Version | None) -> bytes:
        return self.read(version)
