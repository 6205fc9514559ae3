"""The plan of a write to the user's files. It is recorded before the first byte moves, so that it can be finished."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from devs.core.base import paths
from devs.core.store import log
from devs.core.store.rows import Json, Version
from devs.core.store.store import Store

PlannedWrite = tuple[bytes, Version | None, Version | None]  # path, old, new


class Intent(NamedTuple):
    step_id: int
    writes: list[PlannedWrite]
    notes: Json  # whatever else the operation needs in order to finish


def record(store: Store, step_id: int, writes: Iterable[PlannedWrite], notes: Json) -> None:
    from devs.core.store.events import writes as write_events  # a hook only reads intents

    listed = [[paths.escape(path), _to_json(old), _to_json(new)] for path, old, new in writes]
    log.append(store, write_events.plan(listed, notes), step=step_id)


def unfinished_step(store: Store, workspace_id: int | None = None) -> int | None:
    step_id: int | None = store.value(
        "SELECT id FROM step_rows INDEXED BY running_steps"
        " WHERE workspace_id = ? AND status = 'running' AND NOT imported AND kind != 'tool'",
        workspace_id or store.workspace_id,
    )
    return step_id


def unfinished(store: Store, workspace_id: int | None = None) -> Intent | None:
    """The write that was begun in a workspace and not ended. There is at most one."""
    step_id = unfinished_step(store, workspace_id)
    if step_id is None:
        return None
    notes = log.payload_of(store, step_id + 1)  # the plan is appended right after the step's first event
    writes = [(paths.unescape(path), _from_json(old), _from_json(new)) for path, old, new in notes.pop("writes", ())]
    return Intent(step_id, writes, notes)


def _to_json(version: Version | None) -> list[Any] | None:
    return [(version.sha256 or b"").hex(), version.mode, version.size] if version else None


def _from_json(listed: list[Any] | None) -> Version | None:
    return Version(bytes.fromhex(listed[0]), listed[1], listed[2]) if listed else None
