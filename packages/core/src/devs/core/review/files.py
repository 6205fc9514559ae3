"""The files of a review: their line counts, and the tests that they lose."""

from devs.core.base import paths
from devs.core.base.errors import DamagedError
from devs.core.diff.lines import count_lines
from devs.core.history import states
from devs.core.history.models import Omission
from devs.core.history.net import NetChanges
from devs.core.history.states import Observed
from devs.core.review.models import ReviewedFile, TestChange
from devs.core.review.weakened_tests import may_hold_tests, weakened_tests
from devs.core.store.rows import Change, is_known
from devs.core.store.store import Store

_MAX_COUNTED_SIZE = 2 << 20


def describe_files(
    store: Store, net: NetChanges, changes: list[Change], by_path: dict[bytes, list[Observed]]
) -> tuple[list[ReviewedFile], list[TestChange], list[Omission]]:
    files, tests, omitted = [], [], []
    private = set(store.private_paths())
    for change in changes:
        shown, counts = paths.escape(change.path), None
        is_private, is_folder = change.private or change.path in private, states.is_folder_change(change)
        sides = change.old, change.new
        is_readable = all(is_known(side) and (side is None or side.size <= _MAX_COUNTED_SIZE) for side in sides)
        if is_readable and not (is_private or is_folder):
            try:
                old, new = map(net.read, sides)
            except DamagedError as error:
                omitted.append(Omission(path=shown, reason=error.message))
            else:
                counts = count_lines(old, new)
                if counts and may_hold_tests(shown):
                    tests.append((shown, old, new if change.new else None))
        added, removed = counts or (None, None)
        files.append(
            ReviewedFile(
                path=shown,
                change=change.change,
                added=added,
                removed=removed,
                steps=sorted({one.step_id for one in by_path[change.path]}),
                is_folder=is_folder,
                private=is_private,
                certain=change.certain,
            )
        )
    return files, weakened_tests(tests, store.masker.text), omitted
