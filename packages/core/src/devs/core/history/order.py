"""The order in which steps happened.

Recorded steps go by their numbers, as the files changed. An imported step is numbered when it is read, which can be
seconds or months later, so it goes among them by its time.
"""

import heapq
from collections.abc import Iterable, Sequence
from typing import Any

from devs.core.store.queries import STEP_ROWS, StepRow
from devs.core.store.store import Store

Test = tuple[Any, ...]  # a condition on step_rows, then its arguments


def newest_first(steps: Iterable[StepRow]) -> list[StepRow]:
    by_number = sorted(steps, reverse=True)
    imported = sorted((step for step in by_number if step.imported), key=_time, reverse=True)
    return list(heapq.merge(imported, (step for step in by_number if not step.imported), key=_time, reverse=True))


def latest(store: Store, tests: Sequence[Test], limit: int | None, before: int | None = None) -> list[StepRow]:
    """The last steps that pass the tests, newest first. With `before`, those that would follow that step."""
    recorded, imported = [*tests, ("NOT imported",)], [*tests, ("imported",)]
    if before is not None:
        at, is_imported = store.row("SELECT at, imported FROM step_rows WHERE id = ?", before) or (None, False)
        if is_imported:
            below = _select(store, [*recorded, ("at <= ?", at)], "id DESC", 1)
            recorded.append(("id <= ?", below[0].id if below else 0))
            imported.append(("(at, id) < (?, ?)", at, before))
        else:
            # Recorded times can run backwards, and the earliest of them has let every later import go first.
            above = _select(store, [*recorded, ("id >= ?", before)], "at", 1)
            recorded.append(("id < ?", before))
            imported.append(("at < ?", above[0].at) if above else ("id < ?", before))
    steps = _select(store, recorded, "id DESC", limit) + _select(store, imported, "at DESC, id DESC", limit)
    return newest_first(steps)[: limit or None]


def earliest(store: Store, tests: Sequence[Test], limit: int, start: int) -> list[StepRow]:
    """The first steps that pass the tests, from the step `start` on, newest first."""
    at, is_imported = store.row("SELECT at, imported FROM step_rows WHERE id = ?", start) or ("~", False)
    recorded: Test = ("NOT imported AND at > ?", at) if is_imported else ("NOT imported AND id >= ?", start)
    imported: Test = ("imported AND (at, id) >= (?, ?)", at, start if is_imported else 0)
    steps = _select(store, [*tests, recorded], "id", limit) + _select(store, [*tests, imported], "at, id", limit)
    return newest_first(steps)[-limit:]


def after(store: Store, event_id: int) -> Test:
    """The test for what happened after an event."""
    at, origin = store.row("SELECT at, origin FROM event_log WHERE id = ?", event_id) or ("", None)
    if origin == "import":
        return "(at, id) > (?, ?)", at, event_id
    # Whatever happened afterwards was also numbered afterwards, which spares reading the whole table.
    return "id > ? AND (at >= ? OR NOT imported)", event_id, at


def _select(store: Store, tests: Sequence[Test], order: str, limit: int | None) -> list[StepRow]:
    where = " AND ".join(test[0] for test in tests)
    arguments = [argument for test in tests for argument in test[1:]]
    rows = store.rows(f"{STEP_ROWS} WHERE {where} ORDER BY {order} LIMIT ?", *arguments, limit or -1)
    return [StepRow._make(row) for row in rows]


def _time(step: StepRow) -> str:
    return step.at
