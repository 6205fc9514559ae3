"""What a hook tells an agent. Each notice is recorded, so that it is given only once."""

from devs.core.agents import spec_of
from devs.core.agents.events import AgentEvent
from devs.core.base import paths
from devs.core.history import lookup, states
from devs.core.plans import plan_log
from devs.core.store import log, side_effects
from devs.core.store.events import work as work_events
from devs.core.store.store import Store
from devs.core.work import others
from devs.core.work.briefing import gather, loops, unfinished
from devs.core.work.briefing.render import briefing_text, one_line, quoted

_MAX_WRITES = 5
_MAX_LISTED = 8
_LAST_CALL = "SELECT id FROM step_rows WHERE session_id = ? AND kind = 'tool' ORDER BY seq DESC LIMIT 1"
_TOLD = "SELECT 1 FROM notice_rows WHERE session_id = ? AND about = ? AND step_id >= ?"


def briefing(store: Store, session: str, event: AgentEvent, *, is_owed: bool, is_new: bool = False) -> str | None:
    """A session with a past of its own is reminded of that. A new one hears of others' work, and is linked to it."""
    source, last_call = (event.details or {}).get("source"), store.value(_LAST_CALL, session) or 0
    # Copilot reports a session's start and its first prompt side by side, so either can be first.
    is_new = is_new or (source == "startup" and not last_call)
    has_past = not is_new and bool(gather.first_step(store, session))
    is_compacted = is_owed or source == "compact"
    if not has_past:
        work = unfinished.for_newcomer(store, session)
    elif is_compacted or unfinished.was_cut_short(store, session):
        work = unfinished.of_session(store, session)
    else:
        work = None
    if work is None:
        return None
    taken_by = others.working_on(store, work.unfinished_plan, but=session)
    text = briefing_text(gather.collect(store, *work), "standard", taken_by=taken_by)
    may_be_repeat = not is_compacted and spec_of(event.agent).runs_foreign_hooks
    with store.transaction():
        if may_be_repeat and store.value(_TOLD, session, "briefing", last_call):
            return None
        if not (has_past or taken_by):
            unfinished.link(store, session, work, on_purpose=False)
        _record(store, session, "briefing", last_call)
    return text


def owe_briefing(store: Store, session: str) -> None:
    with store.transaction():
        _record(store, session, "compaction", 0)


def taken_back(store: Store, session: str, writes: list[int]) -> str | None:
    if not _record_if_new(store, session, "undo", writes[-1], writes[-1]):
        return None
    lines = [f"… {len(writes) - _MAX_WRITES} earlier ones, then:"] if len(writes) > _MAX_WRITES else []
    for write in (lookup.find_step(store, one) for one in writes[-_MAX_WRITES:]):
        lines.append(f"Step {write.id}: {one_line(write.summary, 160)}")
        steps = store.column(
            "SELECT summary FROM step_rows WHERE kind = 'tool' AND id IN (SELECT value FROM event_log, json_each(facts,"
            " '$.reversed') WHERE event_log.id = (SELECT result_event_id FROM step_rows WHERE id = ?))"
            " ORDER BY id DESC LIMIT 3",
            write.id,
        )
        lines += [f"- took back: {one_line(summary, 100)}" for summary in steps]
        if hunks := log.payload_of(store, write.id + 1).get("lines"):  # from its plan
            lines.append(f"- only these lines, as they were numbered before: {one_line(', '.join(hunks), 400)}")
        changes = states.without_implied_folders([o.change for o in states.changes_of_step(store, write, 200)])
        files = ", ".join(f"{paths.escape(change.path)} ({change.change})" for change in changes[:_MAX_LISTED])
        if files:
            lines.append(f"- files: {one_line(files, 300)}{' and more' if len(changes) > _MAX_LISTED else ''}")
        if effects := [f"{one.effect.target} ({one.effect.change})" for one in side_effects.of_step(store, write.id)]:
            lines.append(f"- also: {one_line(', '.join(effects), 300)}")
    plan = plan_log.unfinished(store, session)
    if plan and store.value("SELECT step_id FROM event_log WHERE id = ?", plan.event_id) in writes:
        pending = ", ".join(str(task.number) for task in plan.tasks if task.status not in ("done", "skipped"))
        lines.append(f"Plan {plan.id} changed too. Tasks now open: {one_line(pending, 100)}")
    advice = "Read those files again before editing them, and do not redo that work unless the user asks."
    return quoted("Notice from devs: changes were taken back since your last step.", lines, advice)


def loop(store: Store, session: str) -> str | None:
    found = loops.find(store, session)
    # A long run's first step moves as the window slides, but stays at or before the step that it was told at.
    if found is None or not _record_if_new(store, session, "loop", found.first_step, found.last_step):
        return None
    return quoted(
        f"Notice from devs: the same call has failed the same way {found.times} times running.",
        [f"Steps {found.first_step} to {found.last_step}: {one_line(found.call, 200)}"],
        "Repeating it is unlikely to help. Try another approach, or ask the user.",
    )


def _record_if_new(store: Store, session: str, about: str, unless_since: int, step: int) -> bool:
    """Record a notice, and return whether it is new. Of several parallel hooks, only one may give it."""
    with store.transaction():
        if store.value(_TOLD, session, about, unless_since):
            return False
        _record(store, session, about, step)
    return True


def _record(store: Store, session: str, about: str, step: int) -> None:
    log.append(store, work_events.notice(about, step), session=session)
