"""Asking the record questions."""

from devs.core.history.lookup import PathRef, StepRef
from devs.core.insight.models import Why
from devs.core.insight.why import LineRef, explain_lines
from devs.core.store.store import Store


class Insight:
    def __init__(self, store: Store) -> None:
        self._store = store

    def why(
        self, path: PathRef, line: LineRef | None = None, *, at: StepRef | None = None, private: bool = False
    ) -> Why:
        """Who wrote each line of a file as it is on disk, or as it was `at` a step.

        `line` is a number, or the first and last of several. A private file is refused without `private`.
        """
        return explain_lines(self._store, path, line, at=at, private=private)
