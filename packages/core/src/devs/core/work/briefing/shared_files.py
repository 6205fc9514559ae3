"""Telling two live agents that they edit the same file, once each.

A notice is named after a digest of the path, since its name cannot be erased. Its step is the other agent's while it
is owed, and 0 once it is given.
"""

import json
from hashlib import sha256

from devs.core.base import paths
from devs.core.history import states
from devs.core.store import log, queries
from devs.core.store.events import work as work_events
from devs.core.store.store import Store
from devs.core.work import others
from devs.core.work.briefing.render import one_line, quoted

_MAX_RECENT_STEPS = 5  # calls run side by side, so the one that just ended need not be the last
_MAX_PATHS = 200  # a step that changes more is a checkout or a formatter, rather than an edit
_MAX_EARLIER_CHANGES = 20
_MAX_LISTED = 8


def note_edits(store: Store, session: str, top: str) -> None:
    """Owe both sides a notice for each file that `session` now shares. `top` is that session, or its parent."""
    rivals = [one for one in others.live(store) if one != top]
    owners = {member: rival for rival in rivals for member in queries.with_subagents(store, rival)}
    recent = queries.steps_where(store, "session_id = ? ORDER BY seq DESC LIMIT ?", session, _MAX_RECENT_STEPS)
    owed: dict[tuple[str, str], int] = {}
    for step in (step for step in recent if owners and step.changed and step.kind == "tool"):
        for path in _edited(store, step):
            for their_step, member in store.rows(
                "SELECT s.id, s.session_id FROM (SELECT step_id, certain FROM change_log INDEXED BY change_by_path"
                " WHERE workspace_id = ? AND path = ? ORDER BY event_id DESC LIMIT ?) c CROSS JOIN step_rows s"
                " ON s.id = c.step_id WHERE certain AND +kind = 'tool'"
                " AND +session_id IN (SELECT value FROM json_each(?))",
                *(store.workspace_id, path, _MAX_EARLIER_CHANGES, json.dumps(list(owners))),
            ):
                owed.setdefault((top, _name(path)), their_step)
                owed.setdefault((owners[member], _name(path)), step.id)
    known = "SELECT 1 FROM notice_rows WHERE session_id = ? AND about = ?"
    if all(store.value(known, *key) for key in owed):
        return
    with store.transaction():
        for (whom, name), step_id in owed.items():
            if not store.value(known, whom, name):
                log.append(store, work_events.notice(name, step_id), session=whom)


def notice(store: Store, session: str) -> str | None:
    with store.transaction():
        owed = store.rows(
            "SELECT about, step_id FROM notice_rows WHERE session_id = ? AND about GLOB 'shared *' AND step_id", session
        )
        for name, _ in owed:
            log.append(store, work_events.notice(name, 0), session=session)
    lines = [
        f"- {one_line(paths.escape(path), 160, keep_end=True)}: {one_line(step.agent, 40)}, at step {step.id}"
        for name, step_id in owed[:_MAX_LISTED]
        if (step := queries.step(store, step_id))
        for path in _edited(store, step, limit=-1)
        if _name(path) == name
    ]
    if not lines:
        return None
    return quoted(
        "Notice from devs: another agent that is still running also edits files that you edit.",
        lines + [f"… and {len(owed) - _MAX_LISTED} more"] * (len(owed) > _MAX_LISTED),
        "Read those files again before each edit, and keep the other agent's changes.",
    )


def _edited(store: Store, step: queries.StepRow, limit: int = _MAX_PATHS) -> set[bytes]:
    changes = [one.change for one in states.changes_of_step(store, step, limit)]
    edits = (one for one in changes if one.certain and one.alters_disk and not states.is_folder_change(one))
    return set() if len(changes) == limit else {change.path for change in edits}


def _name(path: bytes) -> str:
    return f"shared {sha256(path).hexdigest()[:16]}"
