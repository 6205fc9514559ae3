"""Asking the record questions. Each answer's code is imported when it is first asked for."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from devs.core.history.lookup import PathRef, StepRef
    from devs.core.insight.browsing import Browsing
    from devs.core.insight.models import Bisection, Exported, ExportFormat, Grouping, StatsRow, Trial, Why
    from devs.core.insight.why import LineRef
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
        from devs.core.insight.why import explain_lines

        return explain_lines(self._store, path, line, at=at, private=private)

    def bisect(
        self,
        command: Sequence[str],
        *,
        good: StepRef | None = None,
        bad: StepRef | None = None,
        cwd: PathRef = "",
        links: Iterable[PathRef] = (),
        timeout: float = 600,
        on_trial: Callable[[Trial], None] | None = None,
    ) -> Bisection:
        """The step that made `command` fail, found by running it in scratch copies that borrow `links`."""
        from devs.core.insight.bisection import Bisector

        return Bisector(self._store, command, cwd=cwd, links=links, timeout=timeout, on_trial=on_trial).run(good, bad)

    def stats(
        self,
        by: Grouping = "session",
        *,
        since: StepRef | None = None,
        session: str | None = None,
        agent: str | None = None,
        workspace: str | None = None,
    ) -> list[StatsRow]:
        """Calls, failures, time, files, tokens and cost. Days are local, and a session includes its subagents."""
        from devs.core.insight.stats import count

        return count(self._store, by, since=since, session=session, agent=agent, workspace=workspace)

    def total(self, rows: list[StatsRow]) -> StatsRow:
        """The sum of rows from `stats`, with one note on what its cost leaves out."""
        from devs.core.insight.stats import total

        return total(rows)

    def export(
        self,
        path: str | os.PathLike[str],
        format: ExportFormat | None = None,
        *,
        since: StepRef | None = None,
        project: str | None = None,
        force: bool = False,
        session: str | None = None,
    ) -> Exported:
        """Write a copy to analyse. The format goes by the suffix unless given.

        `project` names a Parquet partition, or the project in traces. `session` chooses one trajectory or trace.
        """
        from devs.core.insight.export.run import export

        path = os.fspath(path)
        return export(self._store, path, format, since=since, project=project, force=force, session=session)

    @cached_property
    def browsing(self) -> Browsing:
        """Small pages of the record, for a viewer."""
        from devs.core.insight.browsing import Browsing

        return Browsing(self._store)
