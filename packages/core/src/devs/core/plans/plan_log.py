"""Reading a plan from the record, now or at an earlier event, and writing a change to it."""

from devs.core.base.errors import NotFoundError
from devs.core.store import log, queries
from devs.core.store.derive import plans
from devs.core.store.derive.plans import TASK_FACTS, TASK_TEXTS, PlanRow, TaskRow
from devs.core.store.events import work as work_events
from devs.core.store.rows import END, Event, Json
from devs.core.store.store import Store

FINISHED = ("completed", "discarded")
UNFINISHED_SQL = "status NOT IN ('completed', 'discarded')"


def load(store: Store, plan_id: int | None) -> PlanRow | None:
    return plans.load(store.db, plan_id)


def id_of_session(store: Store, session: str | None) -> int | None:
    """The plan that the session follows, in whichever workspace."""
    found = queries.session(store, session)
    return found.plan_id if found else None


def of_session(store: Store, session: str | None) -> PlanRow | None:
    plan = load(store, id_of_session(store, session))
    return plan if plan and plan.workspace_id == store.workspace_id else None


def unfinished(store: Store, session: str | None = None) -> PlanRow | None:
    """The session's own plan if that is unfinished, else the workspace's unfinished plan that changed last."""
    if (own := of_session(store, session)) and own.status not in FINISHED:
        return own
    newest = f"SELECT id FROM plan_rows INDEXED BY unfinished_plans WHERE workspace_id = ? AND {UNFINISHED_SQL}"
    return load(store, store.value(f"{newest} ORDER BY event_id DESC LIMIT 1", store.workspace_id))


def current(store: Store, session: str | None = None) -> PlanRow | None:
    """An unfinished plan, or failing that the last one."""
    newest = "SELECT id FROM plan_rows WHERE workspace_id = ? ORDER BY status = 'discarded', event_id DESC LIMIT 1"
    return unfinished(store, session) or load(store, store.value(newest, store.workspace_id))


def find(store: Store, plan_id: int | None) -> PlanRow:
    """The plan with this number, or the current one."""
    if plan_id is None:
        if plan := current(store, store.acting_session):
            return plan
        raise NotFoundError("there is no plan in this workspace", 'devs plan new "TITLE" --task "FIRST TASK"')
    if 0 < plan_id < END and (plan := load(store, plan_id)):
        return plan
    raise NotFoundError(f"there is no plan {plan_id}", "devs plan list")


def at_event(store: Store, plan_id: int, event_id: int) -> PlanRow | None:
    plan = None
    for *header, one in store.rows(
        "SELECT id, at, origin, kind, workspace_id, session_id, step_id, id FROM plan_events"
        " JOIN event_log ON id = event_id WHERE plan_id = ? AND event_id <= ? ORDER BY event_id",
        plan_id,
        event_id,
    ):
        plan = plans.changed_by(plan, Event._make((*header, log.facts_of(store, one), log.payload_of(store, one), ())))
    return plan


def same(one: PlanRow, other: PlanRow) -> bool:
    return all(getattr(one, name) == getattr(other, name) for name in ("title", "overview", "status", "tasks"))


def save(
    store: Store, plan: PlanRow, summary: str, *, session: str | None, step: int = log.NEW_STEP, at: str | None = None
) -> PlanRow:
    """Record how `plan` differs from what is stored, and return it as stored. With id 0 it is a new plan."""
    old = load(store, plan.id) or PlanRow(status="")
    plan_id = plan.id or (store.value("SELECT max(id) FROM plan_rows") or 0) + 1
    payload: Json = {"summary": summary}
    payload |= {
        name: getattr(plan, name) for name in ("title", "overview") if getattr(plan, name) != getattr(old, name)
    }
    facts: Json = {"mirrored": True} if plan.mirrored else {}
    for index, task in enumerate(plan.tasks):
        was = old.tasks[index] if index < len(old.tasks) else TaskRow(task.number, "")
        if fields := {name: getattr(task, name) for name in TASK_FACTS if getattr(task, name) != getattr(was, name)}:
            facts.setdefault("tasks", {})[str(task.number)] = fields
        if any(getattr(task, name) != getattr(was, name) for name in TASK_TEXTS):
            facts.setdefault("worded", []).append(task.number)
            payload.setdefault("tasks", {})[str(task.number)] = {name: getattr(task, name) for name in TASK_TEXTS}
    if step == log.NEW_STEP and session is None:
        payload["author"] = store.author
    update = work_events.plan_update(plan_id, plan.status, len(plan.tasks), _cleaned(store, payload), facts)
    log.append(store, update, step=step, session=session, at=at)
    saved = load(store, plan_id)
    assert saved
    return saved


def _cleaned(store: Store, payload: Json) -> Json:
    """Mask and cut the payload task by task, since cutting a long plan as a whole would lose tasks."""
    from devs.core.privacy.payloads import clean

    masker, limit = store.masker, store.settings.max_text_size
    cleaned: Json = {name: clean(value, masker, limit) for name, value in payload.items() if name != "tasks"}
    if "tasks" in payload:
        cleaned["tasks"] = {number: clean(task, masker, limit) for number, task in payload["tasks"].items()}
    return cleaned
