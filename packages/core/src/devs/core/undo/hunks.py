"""The hunks that undoing some steps would take back, placed in the files as they are on disk."""

from collections.abc import Iterator

from devs.core.base import paths
from devs.core.base.errors import DamagedError
from devs.core.diff import hunks
from devs.core.diff.hunks import Span
from devs.core.diff.lines import is_binary, split_lines
from devs.core.files.writeback import Write
from devs.core.history import states
from devs.core.history.lookup import PathFilter
from devs.core.history.models import Hunk
from devs.core.history.states import Observed
from devs.core.store.rows import Version, is_known
from devs.core.store.store import Store
from devs.core.undo.write_plan import WritePlan


class HunkPlan(WritePlan):
    """A plan in which lines that were changed again since stay as they are, so that the others can still be chosen."""

    def __init__(self, store: Store, paths: PathFilter | None = None, *, for_agent: bool = False) -> None:
        super().__init__(store, paths, for_agent=for_agent)
        self.overtaken: set[bytes] = set()  # the files that hold such lines

    def combine(
        self,
        path: bytes,
        base: Version | None,
        ours: Version | None,
        theirs: Version | None,
        *,
        on_conflict: str | None = None,
        labels: tuple[str, str] = ("yours", "theirs"),
        may_touch: bool = True,
    ) -> Version | None:
        return super().combine(path, base, ours, theirs, on_conflict="ours", labels=labels, may_touch=True)

    def _conflict(self, path: bytes, what: str, on_conflict: str | None) -> None:
        self.overtaken.add(path)

    def hunks(self) -> list[Hunk]:
        """Of all the planned writes. Those of a private file come without their text."""
        writes = (write for _, write in sorted(self.writes.items()) if not is_folder_write(write))
        files = (FileHunks(self, *write) for write in writes)
        return [file.describe(span) for file in files for span in file.spans]


def is_folder_write(write: Write) -> bool:
    return all(side is None or side.is_folder for side in write[1:])


class FileHunks:
    """The way from a file on disk to what undoing all of the steps would leave."""

    def __init__(self, plan: HunkPlan, path: bytes, current: Version | None, target: Version | None) -> None:
        self.path = path
        self._is_private = bool(plan.store.was_private(path))
        data = plan.read(target), plan.read(current)
        self._is_text = not any(map(is_binary, data))
        self.old, self.new = (split_lines(side) if self._is_text else [] for side in data)
        are_files = bool(current and target and current.is_file and target.is_file)
        # A file that was created, deleted or only given another mode, a link and a binary file are each one hunk.
        self.is_whole = not (are_files and self._is_text and data[0] != data[1])
        self._is_same_text = current is not None and target is not None and data[0] == data[1]
        self.spans = [Span(0, len(self.old), 0, len(self.new))] if self.is_whole else hunks.spans(self.old, self.new)

    def describe(self, span: Span) -> Hunk:
        shown, (start, end) = paths.escape(self.path), span.lines
        has_lines = self._is_text and not self._is_same_text and bool(self.old or self.new)
        patch = hunks.span_patch(self.old, self.new, span) if has_lines and not self._is_private else b""
        return Hunk(
            path=shown,
            start=start,
            end=end,
            lines=f"{shown}:{start}-{end}",
            added=span.new_end - span.new_start if has_lines else 0,
            removed=span.old_end - span.old_start if has_lines else 0,
            whole_file=self.is_whole,
            patch=patch.decode("utf-8", "backslashreplace"),
        )


def hunks_of(store: Store, by_path: dict[bytes, list[Observed]]) -> Iterator[Hunk]:
    """As of the last scan. Private files, and those with a version that is not kept, have none."""
    for path, observed in by_path.items():
        changes = [one.change for one in observed]
        if store.was_private(path) or any(c.private for c in changes) or all(map(states.is_folder_change, changes)):
            continue
        plan = HunkPlan(store)
        current = target = plan.current(path)
        try:
            for old, new in states.runs(observed):
                target = plan.combine(path, new, target, old)
            if target != current and is_known(current) and is_known(target):
                found = FileHunks(plan, path, current, target)
                yield from map(found.describe, found.spans)
        except DamagedError:
            continue
