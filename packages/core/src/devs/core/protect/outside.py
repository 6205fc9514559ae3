"""The resource for paths outside the project: recording what became of those that were saved before a call."""

import os
import time
from collections.abc import Callable, Sequence

from devs.core.base import paths
from devs.core.base.locate import Location
from devs.core.platform import processes
from devs.core.protect import pending, saved_paths
from devs.core.protect.disk import ABSENT, Disk
from devs.core.protect.pending import PendingCall, Saved
from devs.core.protect.resource import Action, Applied, Edge, Request
from devs.core.protect.vault import Entry, Vault
from devs.core.store import log, side_effects
from devs.core.store.side_effects import RecordedEffect, SideEffect
from devs.core.store.store import Store

KIND = "outside"
_MAX_BACKGROUND_SECONDS = 600  # for which a background command may still get to what was saved for it
_MAX_UNRECORDED_SECONDS = 86_400


def observe(edge: Edge) -> None:
    _settle(edge.store, edge.record, edge.closing, is_pause=edge.store.origin not in ("hook", "watch"))


def settle(store: Store, *, is_pause: bool) -> list[SideEffect]:
    """Record what is pending, and return it. `is_pause` means that a turn has ended or begun."""
    recorded: list[SideEffect] = []

    def record(effects: Sequence[SideEffect], step: int) -> None:
        side_effects.record(store, step, effects)
        recorded.extend(effects)

    if any(pending.of_workspace(store.location)):
        with store.lock():
            _settle(store, record, None, is_pause)
    return recorded


def close(location: Location, pairing: str) -> None:
    """At the end of a call that could not be recorded. Later changes must not be taken for its own."""
    for call in pending.of_workspace(location):
        if call.pairing == pairing and not call.is_background:
            _compared(location, call)


def postpone(location: Location, pairing: str) -> None:
    """The call has returned, and left its command running."""
    for call in pending.of_workspace(location):
        if call.pairing == pairing:
            pending.put(location, call._replace(is_background=True))


def _settle(
    store: Store, record: Callable[[Sequence[SideEffect], int], None], closing: int | None, is_pause: bool
) -> None:
    location = store.location
    for call in pending.of_workspace(location):
        found = log.find_key(store, bytes.fromhex(call.key))
        if found is None or (step := found[1]) is None:
            if time.time() - call.started > _MAX_UNRECORDED_SECONDS:
                pending.put(location, _compared(location, call)._replace(effects=[], if_run=[]))
            continue
        status = store.value("SELECT status FROM step_rows WHERE id = ?", step)
        if (step == closing or status != "running") and _is_over(location, call, is_pause):
            call = _compared(location, call)
        effects = call.effects + (call.if_run if status in ("ok", "error") else [])
        if effects:
            known = {one.effect[:3] for one in side_effects.of_step(store, step)}  # from a repeated delivery
            record([one for one in effects if one.entry or one[:3] not in known], step)
        if effects or (call.if_run and status != "running"):
            pending.put(location, call._replace(effects=[], if_run=call.if_run if status == "running" else []))


def _is_over(location: Location, call: PendingCall, is_pause: bool) -> bool:
    """Nothing reports the end of a background command, so it counts as over at the first pause after it has acted."""
    if not call.is_background or time.time() - call.started > _MAX_BACKGROUND_SECONDS:
        return True
    vault, now = Vault(location), Disk()
    entries = filter(None, (vault.entry(one.entry) for one in call.saved))
    return is_pause and any(now.stamp(entry.place(item)) != item.stamp for entry in entries for item in entry.items)


def _compared(location: Location, call: PendingCall) -> PendingCall:
    if not (call.saved or call.unsaved):
        return call
    vault, effects = Vault(location), []
    for saved in call.saved:
        entry = vault.entry(saved.entry)
        if effect := entry and _effect(entry, saved):
            effects.append(effect._replace(destructive=not saved.is_rebuildable))
    for path, stamp, size, why in call.unsaved:
        if list(now := Disk().stamp(paths.unescape(path))) != stamp:
            change = "deleted" if now == ABSENT else "modified"
            effects.append(SideEffect(KIND, path, change, size, destructive=True, note=why))
    pending.put(location, call := call._replace(saved=[], unsaved=[], effects=call.effects + effects))
    return call


def _effect(entry: Entry, saved: Saved) -> SideEffect | None:
    if saved.database_state is None:
        return saved_paths.compare(entry, "ignored" if saved.is_inside else KIND)
    from devs.core.protect import sqlite_copies

    if (state := sqlite_copies.state_of(entry.root).hex()) == saved.database_state:
        entry.remove()
        return None
    size, details = entry.items[0].size, {"state": state}
    return SideEffect(KIND, paths.escape(entry.root), "modified", size, True, entry=entry.id, details=details)


def plan(request: Request, recorded: RecordedEffect) -> Action | None:
    if is_run_by_agent(request.store):
        command = f"devs undo {recorded.step_id}"
        request.omitted[recorded.effect.target] = f"it is outside the project; a person can run {command}"
        return None
    from devs.core.protect import databases

    is_database = "state" in (recorded.effect.details or {})
    return (databases.plan if is_database else saved_paths.plan)(request, recorded)


def apply(store: Store, action: Action) -> Applied:
    return saved_paths.apply(store, action)


def is_run_by_agent(store: Store) -> bool:
    """Whether this process belongs to an agent's running shell call that names devs."""
    running = store.rows(
        "SELECT step.id, session.pid, session.process_started FROM step_rows step INDEXED BY running_steps"
        " JOIN session_rows own ON own.id = step.session_id"
        " JOIN session_rows session ON session.id = coalesce(own.parent_id, own.id)"
        " WHERE step.workspace_id = ? AND step.status = 'running' AND NOT step.imported AND step.kind = 'tool'",
        store.workspace_id,
    )
    return any(
        "devs" in (log.payload_of(store, step).get("command") or "")
        and pid
        and processes.descends_from(os.getpid(), (pid, started))
        for step, pid, started in running
    )
