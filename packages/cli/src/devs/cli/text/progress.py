"""A progress bar on stderr, for work that has taken more than a second on a terminal."""

from __future__ import annotations

import sys
import time
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

_PATIENCE_SECONDS = 1.0
_REFRESH_SECONDS = 0.1


class ProgressBar:
    def __init__(self) -> None:
        self._due = time.monotonic() + _PATIENCE_SECONDS
        self._bar: Progress | None = None

    def __call__(self, doing: str, done: int, total: int | None) -> None:
        if time.monotonic() < self._due:
            return
        self._due = time.monotonic() + _REFRESH_SECONDS
        if self._bar is None:
            if not sys.stderr.isatty():
                return
            from rich.console import Console
            from rich.progress import Progress

            self._bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
            self._bar.add_task(doing)
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], description=doing, completed=done, total=total)

    def stop(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None
