"""Which work is there to be picked up, and linking the session that picks it up."""

from collections.abc import Collection
from typing import NamedTuple

from devs.core.agents.own_tools import IS_OWN_CALL
from devs.core.plans import plan_log
from devs.core.store import log, queries
from devs.core.store.derive.plans import PlanRow
from devs.core.store.events import sessions as session_events
from devs.core.store.store import Store
from devs.core.work.briefing import gather

_MAX_CANDIDATES = 20
_AGENTS_SESSIONS = "workspace_id = ? AND origin != 'import' AND NOT is_subagent AND agent != 'run' AND agent != 'cli'"


class Work(NamedTuple):
    session: str | None
    plan: PlanRow | None

    @property
    def unfinished_plan(self) -> PlanRow | None:
        return self.plan if self.plan and self.plan.status not in plan_log.FINISHED else None


def of_session(store: Store, session: str, *, adopts: bool = True) -> Work:
    """With its own plan or else, if it `adopts`, one that is waiting and that no other agent has taken."""
    own = plan_log.load(store, plan_log.id_of_session(store, session))
    if own and own.status not in plan_log.FINISHED:
        return Work(session, own)
    waiting = plan_log.unfinished(store)
    if adopts and waiting and not waiting.mirrored:
        return Work(session, waiting)
    return Work(session, own if own and own.status == "completed" else None)


def named(store: Store, session: str) -> Work:
    """A plan that is waiting goes with the latest session, and has nothing to do with an older one."""
    return of_session(store, session, adopts=session in (store.acting_session, *recent_sessions(store)[:1]))


def latest(store: Store) -> Work | None:
    """The latest unfinished session, alive or not; or an unfinished plan alone. The acting session comes last."""
    acting = store.acting_session
    if acting and any(step.changed and step.kind == "tool" for step in gather.last_steps(store, acting, 50)):
        return of_session(store, acting)
    for session in recent_sessions(store, but=acting):
        is_finished = _is_completed(store, session) and not was_cut_short(store, session)
        if not is_finished and not _is_dropped(store, session, but=acting):
            return of_session(store, session if _has_substance(store, session) else _last_crash(store) or session)
    if crash := _last_crash(store):
        return of_session(store, crash)
    if plan := plan_log.unfinished(store):
        return Work(plan.session_id, plan)
    if handed_off := _handed_off(store, but=acting):
        return handed_off
    if acting and gather.last_steps(store, acting, 1) and not _is_dropped(store, acting, but=None):
        return of_session(store, acting)
    return None


def interrupted(store: Store, live: Collection[str]) -> str | None:
    """The session that `latest` finds, if it never ended and is not one of the `live`; or else the last crash."""
    return _latest_unended(store, live) or _last_crash(store)


def _latest_unended(store: Store, live: Collection[str]) -> str | None:
    acting = store.acting_session
    # Most of the cost of `latest` is in sessions that did end, which matter only if they come before such a one.
    unended = (one for one in recent_sessions(store, but=acting) if not _is_completed(store, one))
    first = next((one for one in unended if not _is_dropped(store, one, but=acting)), None)
    if first in live or not (first or plan_log.unfinished(store)):
        return None
    session = work.session if (work := latest(store)) else None
    return None if session is None or session in live or _is_completed(store, session) else session


def for_newcomer(store: Store, newcomer: str) -> Work | None:
    """What a new session should hear of unasked: less than `latest` finds, since old work would only distract it."""
    last = next(iter(recent_sessions(store, but=newcomer)), None)
    status = queries.session_status(store, last)
    if last and _is_dropped(store, last, but=newcomer):
        last = None
    if plan := plan_log.unfinished(store, last):
        began = gather.first_step(store, last)
        # Agents leave lists unticked. Once a whole later session has passed one by, it is no longer pressed on them.
        if not (plan.mirrored and status == "completed" and plan.event_id < began):
            follows = plan_log.id_of_session(store, last) == plan.id
            return Work(last if follows or not plan.mirrored else plan.session_id, plan)
    if last and (status == "interrupted" or _stopped_early(store, last)):
        return Work(last, None)
    return _handed_off(store, but=newcomer)


def recent_sessions(store: Store, *, but: str | None = None) -> list[str]:
    """Those that did some work, by their last step. Transcripts are history, and are picked up only by name."""
    found = {
        *store.column(
            f"SELECT id FROM session_rows INDEXED BY live_sessions_by_start WHERE {_AGENTS_SESSIONS}"
            " ORDER BY event_id DESC LIMIT ?",
            store.workspace_id,
            _MAX_CANDIDATES,
        ),
        *store.column(
            f"SELECT id FROM session_rows INDEXED BY active_sessions WHERE {_AGENTS_SESSIONS} AND status = 'active'",
            store.workspace_id,
        ),
    }
    last = {session: _last_work(store, session) for session in found if session != but}
    return sorted((session for session, (_, step) in last.items() if step), key=last.__getitem__, reverse=True)


def was_cut_short(store: Store, session: str) -> bool:
    """Whether it has an unfinished plan, or stopped before it had answered."""
    plan = plan_log.of_session(store, session)
    return bool(plan and plan.status not in plan_log.FINISHED) or _stopped_early(store, session)


def link(store: Store, session: str, work: Work, *, on_purpose: bool) -> None:
    """Record that `session` carries on from `work`."""
    plan = work.unfinished_plan.id if work.unfinished_plan else None
    ancestors = store.column(
        "WITH RECURSIVE line(id) AS (VALUES (?) UNION SELECT parent_id FROM session_rows JOIN line USING (id))"
        " SELECT id FROM line",
        work.session,
    )
    parent = work.session if session not in ancestors and not queries.is_subagent(store, session) else None
    if plan or parent:
        log.append(store, session_events.continues(plan, parent, on_purpose=on_purpose), session=session)


def _is_completed(store: Store, session: str) -> bool:
    return queries.session_status(store, session) == "completed"


def _has_worked(store: Store, session: str) -> bool:
    """A person's own session only keeps notes and plans, and must not hide the agent's session before it."""
    is_a_persons = queries.session_agent(store, session) == "cli"
    return not is_a_persons and bool(_last_work(store, session)[1])


def _last_work(store: Store, session: str) -> tuple[str, int]:
    """The time and number of its last step that did more than look at the record; empty and 0 if there is none."""
    at, step = store.row(
        f"SELECT at, id FROM (SELECT at, id, kind, changed, summary FROM step_rows WHERE {queries.FIRST_HAND}"
        " ORDER BY seq DESC LIMIT ?2) WHERE kind IN ('prompt', 'tool', 'message', 'note', 'plan', 'snapshot')"
        f" AND NOT {IS_OWN_CALL} LIMIT 1",
        session,
        gather.MAX_OWN_CALLS,
    ) or ("", 0)
    return at, step


def _stopped_early(store: Store, session: str) -> bool:
    if error := gather.turn_error(store, session):
        return True
    last = gather.last_move(store, session)
    if last is None or last.kind == "message":
        return False
    if last.status == "interrupted":
        return True
    # Some clients never report the end of a turn, so a session that ended in good order has the benefit of the doubt.
    return error is None and not _is_completed(store, session)


def _is_dropped(store: Store, session: str, *, but: str | None) -> bool:
    """Whether it was discarded, or another session has carried on from it, since its last step."""
    _, last = _last_work(store, session)
    if (store.value("SELECT discarded_event_id FROM session_rows WHERE id = ?", session) or 0) > last:
        return True
    is_crash = _is_crash(store, session)
    if is_crash and _is_worked_on_again(store, session):
        return True
    successors = "SELECT id, continues FROM session_rows WHERE parent_id = ? AND NOT is_subagent AND id IS NOT ?"
    # One that was only briefed while this session was still at work ran beside it, and took nothing over.
    return any(
        queries.last_heard(store, one) >= queries.last_heard(store, session)
        if on_purpose
        else gather.first_step(store, one) > last and (not is_crash or _took_over(store, one, session))
        for one, on_purpose in store.rows(successors, session, but)
        if _has_worked(store, one)
    )


def _is_crash(store: Store, session: str) -> bool:
    """A terminal that was closed between turns ends a session in the same way, but cuts nothing short."""
    return queries.session_status(store, session) == "interrupted" and was_cut_short(store, session)


def _last_crash(store: Store) -> str | None:
    """However many sessions have come and gone since."""
    found = store.column(
        f"SELECT id FROM session_rows INDEXED BY interrupted_sessions WHERE {_AGENTS_SESSIONS}"
        " AND status = 'interrupted' AND id IS NOT ? ORDER BY event_id DESC LIMIT ?",
        store.workspace_id,
        store.acting_session,
        _MAX_CANDIDATES,
    )
    crashes = (one for one in found if _has_worked(store, one) and was_cut_short(store, one))
    return next((one for one in crashes if not _is_dropped(store, one, but=store.acting_session)), None)


def _changing_calls(store: Store, session: str) -> list[int]:
    family = queries.with_subagents(store, session)
    select = f"SELECT id FROM step_rows WHERE {queries.among(family)} AND changed AND +kind = 'tool'"
    return store.column(select, *family)


def _has_substance(store: Store, session: str) -> bool:
    """A session that has only asked and answered does not hide a crash."""
    is_waiting = queries.session_status(store, session) != "active" and was_cut_short(store, session)
    plan = plan_log.of_session(store, session)
    return is_waiting or bool(plan and plan.session_id == session) or bool(_changing_calls(store, session))


def _is_worked_on_again(store: Store, crash: str) -> bool:
    """Whether a later call has changed one of its files; or any file, if it had none yet."""
    steps, last = _changing_calls(store, crash), _last_work(store, crash)[1]
    if not steps:
        later = "SELECT 1 FROM step_rows WHERE workspace_id = ? AND changed AND id > ? AND +kind = 'tool' LIMIT 1"
        return bool(store.value(later, store.workspace_id, last))
    select = (
        "SELECT 1 FROM json_each(?1) j CROSS JOIN step_rows s ON s.id = j.value"
        " CROSS JOIN change_log own ON own.event_id BETWEEN s.id AND s.end_event_id AND own.step_id = s.id"
        " CROSS JOIN change_log later INDEXED BY change_by_path"
        " ON later.workspace_id = own.workspace_id AND later.path = own.path AND later.event_id > ?2"
        " CROSS JOIN step_rows c ON c.id = later.step_id WHERE c.kind = 'tool' AND c.id > ?2 LIMIT 1"
    )
    return bool(store.value(select, str(steps), max(*steps, last)))


def _took_over(store: Store, briefed: str, crash: str) -> bool:
    """Whether a session that heard of a crash went on with its plan."""
    plan = plan_log.of_session(store, crash)
    return bool(plan and plan.session_id == briefed)


def _handed_off(store: Store, *, but: str | None) -> Work | None:
    """The work of the last handoff note, unless another session has been prompted, or it was discarded, since."""
    note = next((note for note in gather.recent_notes(store, limit=20) if note.kind == "handoff"), None)
    if note is None:
        return None
    answered = store.value(
        "SELECT 1 FROM step_rows s WHERE kind IN ('prompt', 'resume') AND id > ? AND +workspace_id = ? AND NOT imported"
        " AND iif(kind = 'prompt', session_id IS NOT ?,"
        " (SELECT kind FROM event_log WHERE id = s.id) = 'resume.discard')"
        " AND session_id IS NOT coalesce(?, '') LIMIT 1",
        note.step,
        store.workspace_id,
        note.session_id,
        but or store.acting_session,
    )
    if answered:
        return None
    if note.session_id and _has_worked(store, note.session_id):
        return Work(note.session_id, None)
    # A person's note is about what the last agent did.
    last = next((one for one in recent_sessions(store, but=but)[:1] if not _is_dropped(store, one, but=but)), None)
    return Work(last or note.session_id, None)
