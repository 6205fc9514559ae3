"""Tool calls that have started and not ended."""

from typing import NamedTuple

from devs.core.base.paths import unescape
from devs.core.store import log
from devs.core.store.events import conversation
from devs.core.store.store import Store


class OpenCall(NamedTuple):
    step_id: int
    session_id: str
    effect: str  # read, edit or any; or wrap, for `devs run`, which owns only what no other call can
    paths: tuple[bytes, ...]
    command: str
    pairing: str | None  # for an agent that sends no call ids, a digest of tool and input


def open_calls(store: Store) -> list[OpenCall]:
    """Those of this workspace, oldest first."""
    found = []
    for step_id, session_id in store.rows(
        "SELECT id, session_id FROM step_rows INDEXED BY running_steps"
        " WHERE workspace_id = ? AND status = 'running' AND NOT imported AND kind = 'tool' ORDER BY id",
        store.workspace_id,
    ):
        facts, payload = log.facts_of(store, step_id), log.payload_of(store, step_id)
        paths = tuple(map(unescape, payload.get("paths", ())))
        command = payload.get("command") or ""
        found.append(OpenCall(step_id, session_id, facts["effect"], paths, command, payload.get("pairing")))
    return found


def interrupt(store: Store, call: OpenCall, at: str | None = None, *, gap: bool = False) -> None:
    """Close a call whose result never came. The event has no key, so the result is still taken if it does come."""
    log.append(store, conversation.call_end("interrupted", gap=gap), step=call.step_id, session=call.session_id, at=at)
