"""Adding side effects to a step, and reading them back."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from devs.core.store import log
from devs.core.store.events import side_effects as events
from devs.core.store.events.side_effects import SideEffect as SideEffect
from devs.core.store.store import Store


class RecordedEffect(NamedTuple):
    step_id: int
    event_id: int
    effect: SideEffect


def record(store: Store, step_id: int, effects: Iterable[SideEffect]) -> None:
    """Add these to a step, in the caller's transaction if there is one."""
    mask = store.masker.text
    if masked := [one._replace(target=mask(one.target), note=one.note and mask(one.note)) for one in effects]:
        with store.transaction():
            session = store.value("SELECT session_id FROM step_rows WHERE id = ?", step_id)
            log.append(store, events.observed(masked), step=step_id, session=session)


def of_step(store: Store, step_id: int) -> list[RecordedEffect]:
    """In the order in which they happened."""
    rows = store.rows(
        f"SELECT event_id, {', '.join(SideEffect._fields)} FROM side_effect_rows WHERE step_id = ?"
        " ORDER BY event_id, position",
        step_id,
    )
    return [
        RecordedEffect(step_id, row[0], SideEffect._make((*row[1:-1], json.loads(row[-1] or "null")))) for row in rows
    ]
