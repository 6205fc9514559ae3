"""Gathering what a briefing says. Every query is indexed and bounded, so a long record costs no more than a short."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from devs.core.agents.own_tools import IS_OWN_CALL
from devs.core.base import paths
from devs.core.history import order, states
from devs.core.history.undone import Undone
from devs.core.privacy.secrets import Masker
from devs.core.store import log, queries, side_effects
from devs.core.store.derive.plans import PlanRow
from devs.core.store.queries import STEP_ROWS, StepRow
from devs.core.store.rows import END
from devs.core.store.side_effects import RecordedEffect
from devs.core.store.store import Store
from devs.core.work import state_log

OPENING = "<devs-history>"
_MAX_STEPS = 300
MAX_OWN_CALLS = 200  # that are passed over in search of a session's work
_MAX_CHANGES = 200  # of one step
_MAX_SESSIONS = 4
_MAX_REQUESTS = 12
_MAX_GREETING_LENGTH = 20  # characters


class NoteRow(NamedTuple):
    step: int
    kind: str
    text: str
    at: str
    session_id: str | None


class FileRow(NamedTuple):
    path: str
    change: str
    certain: bool
    by: str | None = None


class CallRow(NamedTuple):
    step: int
    call: str
    status: str | None
    output: str
    files: list[FileRow]


class BriefingFacts(NamedTuple):
    heading: str
    plan: PlanRow | None
    goal: str | None
    goal_before: str | None  # of a session that it was briefed on, and may or may not have carried on
    requests: list[str]  # the newest first
    last_reply: str | None
    notes: list[NoteRow]
    files: list[FileRow]
    last_failure: CallRow | None
    in_flight: list[CallRow]
    changed_since: list[FileRow]
    recent: list[StepRow]  # the newest first
    state: dict[str, Any]
    side_effects: list[RecordedEffect]  # losses first, then the newest


def collect(store: Store, session: str | None, plan: PlanRow | None, until: int = END) -> BriefingFacts:
    """Where a session and a plan stood at the event `until`."""
    line = _lineage(store, session)
    family = [*line, *(subagent for one in line for subagent in _subagents(store, one))]
    steps = _in_order_of_time(store, family, until)
    own = [step for step in steps if step.session_id in line]
    work = [step for step in steps if step.kind in ("tool", "prompt", "message")]
    parent = store.value("SELECT parent_id FROM session_rows WHERE id = ?", line[-1]) if line else None
    # From the session that it was briefed on, so that the handoff which began it is not lost at a compaction.
    began = first_step(store, parent) or (first_step(store, line[-1]) if line else None)
    began = min(began or END, plan.first_event_id if plan else END) if began or plan else 0
    undone = Undone(store) if until == END else None
    calls = [step for step in steps if step.kind == "tool"]
    since = next((step for step in work if not step.imported), work[0]).id if work else plan.event_id if plan else END
    files = {file.path: file for file in _files(store, calls, undone, until)}
    found = BriefingFacts(
        heading=_heading(store, session, until),
        plan=plan,
        goal=next(filter(None, (_goal(store, one, until) for one in reversed(line))), None),
        goal_before=_goal(store, parent, until) if parent else None,
        requests=_requests(store, own),
        last_reply=_last_reply(store, own),
        notes=_notes(store, began, until),
        files=[*files.values(), *(file for file in _named_in_edits(store, calls) if file.path not in files)],
        last_failure=_last_failure(store, calls, until),
        in_flight=[
            _call(store, step, _left_behind(store, step, undone, until), until)
            for step in _in_flight(store, steps, line, until)
        ],
        changed_since=_changed_since(store, since, family) if until == END else [],
        recent=[
            step._replace(status="undone") if undone and step.changed and undone.step(step)[0] else step
            for step in steps[:40]
        ],
        state=_state(store, until),
        side_effects=_side_effects(store, calls, undone, until),
    )
    return _masked(found, store.masker)


def _masked(found: BriefingFacts, masker: Masker) -> BriefingFacts:
    """Again, since an env file may have gained a value after it was recorded, and a briefing goes to another model."""
    mask, plan = masker.text, found.plan

    def call(row: CallRow) -> CallRow:
        return row._replace(call=mask(row.call), output=mask(row.output))

    if plan:
        tasks = tuple(one._replace(title=mask(one.title), description=mask(one.description)) for one in plan.tasks)
        plan = plan._replace(title=mask(plan.title), overview=mask(plan.overview), tasks=tasks)
    return found._replace(
        heading=mask(found.heading),
        plan=plan,
        goal=found.goal and mask(found.goal),
        goal_before=found.goal_before and mask(found.goal_before),
        requests=list(map(mask, found.requests)),
        last_reply=found.last_reply and mask(found.last_reply),
        notes=[note._replace(text=mask(note.text)) for note in found.notes],
        last_failure=found.last_failure and call(found.last_failure),
        in_flight=list(map(call, found.in_flight)),
        recent=[step._replace(summary=mask(step.summary)) for step in found.recent],
        state=masker.json(found.state),
    )


def first_step(store: Store, session: str | None) -> int:
    """0 if there is none."""
    return queries.first_step(store, session) or 0


def last_steps(store: Store, session: str, limit: int) -> list[StepRow]:
    """The newest first, without calls to devs itself, or the steps that a transcript added to a live session."""
    newest = f"{STEP_ROWS} INDEXED BY steps_by_session WHERE {queries.FIRST_HAND} ORDER BY seq DESC LIMIT ?2 + ?3"
    select = f"SELECT * FROM ({newest}) WHERE NOT {IS_OWN_CALL} LIMIT ?2"
    return [StepRow._make(row) for row in store.rows(select, session, limit, MAX_OWN_CALLS)]


def last_move(store: Store, session: str) -> StepRow | None:
    """Its last prompt, call or reply. A client's own message, as at a compaction, answers nothing."""
    return next(
        (s for s in last_steps(store, session, 20) if s.kind in ("tool", "prompt") or _is_reply(store, s)), None
    )


def recent_notes(store: Store, *, limit: int = 100, until: int = END) -> list[NoteRow]:
    rows = store.rows(
        "SELECT s.id, json_extract(e.facts, '$.note'), json_extract(p.body, '$.text'), s.at, s.session_id"
        " FROM step_rows s INDEXED BY steps_by_kind JOIN event_log e ON e.id = s.id"
        " JOIN event_payloads p ON p.event_id = s.id"
        " WHERE s.kind = 'note' AND s.workspace_id = ? AND s.id <= ? ORDER BY s.id DESC LIMIT ?",
        store.workspace_id,
        until,
        limit,
    )
    return [NoteRow._make(row) for row in rows]


def turn_error(store: Store, session: str) -> str | None:
    """Why the agent stopped, such as a rate limit, if it said so and has done nothing since."""
    last = last_move(store, session)
    if last is None:
        return None
    # The end of a turn is no step, so it has no index. It follows the last step closely.
    ending = store.value(
        "SELECT max(id) FROM event_log WHERE id BETWEEN ?1 AND ?2 + 200 AND session_id = ?3 AND kind = 'turn.end'",
        last.id,
        last.end_event_id,
        session,
    )
    return None if ending is None else str(log.payload_of(store, ending).get("error") or "")


def output_text(store: Store, step: int) -> str:
    output = log.result_of(store, step).get("output")
    if isinstance(output, dict):
        output = "\n".join(value for value in output.values() if isinstance(value, str) and value) or output
    return output if isinstance(output, str) else "" if output is None else json.dumps(output)


def _side_effects(store: Store, calls: list[StepRow], undone: Undone | None, until: int) -> list[RecordedEffect]:
    found = (one for step in calls if step.changed for one in side_effects.of_step(store, step.id))
    standing = [one for one in found if one.event_id <= until and not (undone and undone.effect(one))]
    return sorted(standing, key=lambda one: not one.effect.destructive)[:_MAX_CHANGES]


def _left_behind(store: Store, step: StepRow, undone: Undone | None, until: int) -> list[FileRow]:
    effects = [one.effect for one in _side_effects(store, [step], undone, until)]
    return [*(FileRow(one.target, one.change, True) for one in effects), *_files(store, [step], undone, until)]


def _in_order_of_time(store: Store, family: list[str], until: int) -> list[StepRow]:
    """The newest first. Replies that were read from a transcript are numbered after the end of their turn."""
    select = (
        f"{STEP_ROWS} INDEXED BY steps_by_session WHERE session_id = ? AND id <= ? AND NOT {IS_OWN_CALL}"
        " ORDER BY seq DESC LIMIT ?"
    )
    rows = [row for session in family for row in store.rows(select, session, until, _MAX_STEPS)]
    return order.newest_first(map(StepRow._make, rows))[:_MAX_STEPS]


def _is_reply(store: Store, step: StepRow) -> bool:
    return step.kind == "message" and log.facts_of(store, step.id).get("role") == "assistant"


def _last_reply(store: Store, own: list[StepRow]) -> str | None:
    """Unless a prompt has followed it."""
    last = next((step for step in own if step.kind == "prompt" or _is_reply(store, step)), None)
    return log.payload_of(store, last.id).get("text") if last and last.kind == "message" else None


def _requests(store: Store, own: list[StepRow]) -> list[str]:
    prompts = [step.id for step in own if step.kind == "prompt"][:_MAX_REQUESTS]
    if own:  # a long turn leaves its prompt further back than the steps that were read
        prompts.append(own[-1].prompt_id or 0)
    return list(dict.fromkeys(filter(None, (_request(store, prompt) for prompt in prompts))))


def _named_in_edits(store: Store, calls: list[StepRow]) -> list[FileRow]:
    """The paths that edit tools named, for an imported session, which has no file state."""
    edits = (s for s in calls if s.imported and s.status == "ok" and log.facts_of(store, s.id).get("effect") == "edit")
    paths = dict.fromkeys(path for step in edits for path in log.payload_of(store, step.id).get("paths", ()))
    return [FileRow(path, "edited", True) for path in paths]


def _lineage(store: Store, session: str | None) -> list[str]:
    """The session, and those that it carries on from while they are about the same work."""
    line = [session] if session else []
    while 0 < len(line) < _MAX_SESSIONS:
        row = store.row(
            "SELECT parent.id, parent.plan_id = s.plan_id OR s.continues FROM session_rows s"
            " JOIN session_rows parent ON parent.id = s.parent_id WHERE s.id = ? AND NOT s.is_subagent",
            line[-1],
        )
        if row is None or row[0] in line:
            break
        if not row[1] and any(step.changed for step in last_steps(store, line[-1], _MAX_STEPS)):
            break
        line.append(row[0])
    return line


def _subagents(store: Store, session: str) -> list[str]:
    newest = "SELECT id FROM session_rows WHERE parent_id = ? AND is_subagent ORDER BY event_id DESC LIMIT 8"
    return store.column(newest, session)


def _heading(store: Store, session: str | None, until: int) -> str:
    if session is None:
        return ""
    agent, name, status = store.row("SELECT agent, name, status FROM session_rows WHERE id = ?", session)
    heading = f"Session {session[:8]} of {agent[:40]}" + (f' ("{name[:80]}")' if name else "")
    if until != END:
        return heading
    heading += {"active": ", still open", "completed": ", ended", "interrupted": ", interrupted"}[status]
    if at := queries.last_step(store, session)[0]:
        heading += f"; last step at {at[:16].replace('T', ' ')} UTC"
    error = turn_error(store, session)
    return heading + (f"; it stopped on an error: {error[:120]}" if error else "")


def _goal(store: Store, session: str, until: int) -> str | None:
    """Its description, or its first prompt. Greetings are passed over: a few words that led to no call."""
    if described := store.value("SELECT description FROM session_rows WHERE id = ?", session):
        return str(described)
    first = store.rows(
        "SELECT id, kind, prompt_id FROM step_rows WHERE session_id = ? AND seq <= 50 AND id <= ? ORDER BY seq",
        session,
        until,
    )
    acted_on = {prompt for _, kind, prompt in first if kind == "tool"}
    prompts = [step for step, kind, _ in first if kind == "prompt"]
    for prompt in prompts:
        text = _request(store, prompt)
        if text is None or prompt in acted_on or len(text) > _MAX_GREETING_LENGTH:
            return text
    return _request(store, prompts[0]) if prompts else None


def _request(store: Store, prompt: int | None) -> str | None:
    text: str | None = log.payload_of(store, prompt).get("text")
    return None if text and OPENING in text[:1000] else text  # a launched agent's first prompt is itself a briefing


def _notes(store: Store, began: int, until: int) -> list[NoteRow]:
    """Of those from before this work began: every decision, the last few plain notes, and no handoff."""
    notes = recent_notes(store, until=until)
    earlier = [note for note in notes if note.kind == "note" and note.step < began][:3]
    return [note for note in notes if note.kind == "decision" or note.step >= began or note in earlier]


def _files(store: Store, steps: Iterable[StepRow], undone: Undone | None, until: int = END) -> list[FileRow]:
    """The net changes that still stand, the latest first."""
    observed = [
        one
        for step in steps
        if step.changed
        for one in states.changes_of_step(store, step, _MAX_CHANGES)
        if one.event_id <= until and one.change.alters_disk and not (undone and undone.change(one))
    ]
    observed.sort(key=lambda one: one.event_id)
    last = {one.change.path: one.event_id for one in observed}
    changes = states.without_implied_folders(states.net(one.change for one in observed))
    changes.sort(key=lambda change: -last[change.path])
    return [FileRow(paths.escape(change.path), change.change, change.certain) for change in changes]


def _call(store: Store, step: StepRow, files: list[FileRow], until: int) -> CallRow:
    command = log.payload_of(store, step.id).get("command")
    if step.end_event_id > until:
        return CallRow(step.id, command or step.summary, "running", "", files)
    return CallRow(step.id, command or step.summary, step.status, output_text(store, step.id), files)


def _last_failure(store: Store, calls: list[StepRow], until: int) -> CallRow | None:
    """Unless the same command has succeeded since."""
    passed = set()
    for step in calls:
        if step.end_event_id > until:
            continue
        if step.status == "ok":
            passed.add(step.summary)
        elif step.status == "error" and step.summary not in passed and log.payload_of(store, step.id).get("command"):
            return _call(store, step, [], until)
    return None


def _in_flight(store: Store, steps: list[StepRow], line: list[str], until: int) -> list[StepRow]:
    """The calls without a result in the last turn that made any."""
    lost: list[StepRow] = []
    has_calls = has_answered = False
    for step in steps:
        if step.kind == "prompt" and has_calls and step.session_id in line:
            break
        if step.kind == "message" and step.session_id in line and not has_answered:
            has_answered = bool(log.facts_of(store, step.id).get("turn_end"))
        if step.kind != "tool" or "devs resume" in step.summary:
            continue
        has_calls = True
        # A call that the user refused has no result either, but the agent goes on to answer.
        is_cut_off = step.status == "interrupted" and (step.changed or not has_answered)
        if is_cut_off or step.status == "running" or step.end_event_id > until:
            lost.append(step)
    return lost[:5]


def _changed_since(store: Store, since: int, family: list[str]) -> list[FileRow]:
    found: dict[str, FileRow] = {}
    select = f"{STEP_ROWS} INDEXED BY changing_steps WHERE workspace_id = ? AND changed AND id > ? ORDER BY id DESC"
    for step in map(StepRow._make, store.rows(f"{select} LIMIT 100", store.workspace_id, since)):
        if step.kind == "plan" or (step.kind == "tool" and step.session_id in family):
            continue
        who = {"tool": step.agent, "outside": "outside any agent"}.get(step.kind, step.kind)
        for file in _files(store, [step], None):
            found.setdefault(file.path, file._replace(by=f"{who}, step {step.id}"))
    return list(found.values())


def _state(store: Store, until: int) -> dict[str, Any]:
    owner, values = str(store.workspace_id), {}
    for slot in state_log.slots(store, owner)[:50]:
        try:
            if found := state_log.entry(store, owner, slot, until):
                values[found["key"]] = found["value"]
        except (ValueError, TypeError, KeyError):
            continue  # `devs state list` and `devs verify` report it
    return dict(sorted(values.items()))
