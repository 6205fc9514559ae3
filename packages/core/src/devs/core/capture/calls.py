"""Tool calls that have started and not ended."""

from typing import NamedTuple

from devs.core.base import clock
from devs.core.base.paths import unescape
from devs.core.store import log
from devs.core.store.events import conversation
from devs.core.store.store import Store

MAX_BACKGROUND_SECONDS = 3600
_LATER_TURN_BOUNDARY = (
    "SELECT 1 FROM event_log WHERE id > ? AND +session_id = ?"
    " AND (kind IN ('prompt', 'turn.end') OR (kind = 'message' AND facts ->> 'turn_end')) LIMIT 1"
)


class OpenCall(NamedTuple):
    step_id: int
    session_id: str
    effect: str  # read, edit or any; or wrap, for `devs run`, which owns only what no other call can
    paths: tuple[bytes, ...]
    command: str
    pairing: str | None  # for an agent that sends no call ids, a digest of tool and input
    at: str = ""
    cwd: str | None = None
    is_background: bool = False  # its result has come, but its command goes on
    has_outlived_turn: bool = False

    @property
    def is_lingering(self) -> bool:
        """Nobody waits for it, so a person may be at work beside it, and it may be over already."""
        return self.is_background or self.has_outlived_turn


def open_calls(store: Store) -> list[OpenCall]:
    """Those of this workspace, oldest first."""
    rows = store.rows(
        "SELECT s.id, s.session_id, s.at, iif(is_subagent, parent_id, NULL) FROM step_rows s INDEXED BY running_steps"
        " LEFT JOIN session_rows ON session_rows.id = s.session_id"
        " WHERE s.workspace_id = ? AND s.status = 'running' AND NOT imported AND kind = 'tool' ORDER BY s.id",
        store.workspace_id,
    )
    return [_load(store, *row, is_background=False) for row in rows]


def background_calls(store: Store) -> list[OpenCall]:
    """Those whose command may still be running, oldest first. Not every agent reports the end, so they expire."""
    rows = store.rows(
        "SELECT s.id, s.session_id, b.at, top.id FROM background_rows b CROSS JOIN step_rows s ON s.id = b.step_id"
        " CROSS JOIN session_rows own ON own.id = s.session_id"
        " CROSS JOIN session_rows top ON top.id = iif(own.is_subagent, own.parent_id, own.id)"
        " WHERE b.workspace_id = ? AND b.at >= ? AND top.status = 'active' AND top.event_id < s.id",
        store.workspace_id,
        clock.ago(MAX_BACKGROUND_SECONDS),
    )
    return [_load(store, *row, is_background=True) for row in sorted(rows)]


def _load(store: Store, step: int, session: str, at: str, top: str | None, *, is_background: bool) -> OpenCall:
    """`top` is the session whose turn the call can outlive. A session's own open calls end with its turn."""
    effect, payload = log.facts_of(store, step)["effect"], log.payload_of(store, step)
    paths = tuple(map(unescape, payload.get("paths", ())))
    has_outlived_turn = top is not None and bool(store.value(_LATER_TURN_BOUNDARY, step, top))
    command, pairing, cwd = payload.get("command") or "", payload.get("pairing"), payload.get("cwd")
    return OpenCall(step, session, effect, paths, command, pairing, at, cwd, is_background, has_outlived_turn)


def interrupt(store: Store, call: OpenCall, at: str | None = None, *, gap: bool = False) -> None:
    """Close a call whose result never came. The event has no key, so the result is still taken if it does come."""
    log.append(store, conversation.call_end("interrupted", gap=gap), step=call.step_id, session=call.session_id, at=at)
