"""Derives plan_rows, task_rows and plan_events. An event holds only what changed: words in its payload, the rest in
its facts, so that a plan keeps its shape and progress when text is erased."""

import json
from typing import NamedTuple

import apsw

from devs.core.store.rows import Event

ERASED = "[erased]"
TASK_TEXTS = ("title", "description", "files", "external_id")
TASK_FACTS = ("status", "depends_on", "sessions", "started", "finished", "step")


class TaskRow(NamedTuple):
    number: int
    title: str
    description: str = ""
    files: tuple[str, ...] = ()
    external_id: str | None = None
    status: str = "pending"
    depends_on: tuple[int, ...] = ()
    sessions: tuple[str, ...] = ()
    started: int | None = None  # this and the next are events
    finished: int | None = None
    step: int | None = None


class PlanRow(NamedTuple):
    id: int = 0
    workspace_id: int = 0
    title: str = ERASED
    overview: str = ""
    status: str = "draft"
    mirrored: bool = False
    session_id: str | None = None
    first_event_id: int = 0
    event_id: int = 0
    updated_at: str = ""
    tasks: tuple[TaskRow, ...] = ()


def load(db: apsw.Connection, plan_id: int | None) -> PlanRow | None:
    row = db.execute("SELECT * FROM plan_rows WHERE id = ?", (plan_id,)).fetchone()
    if row is None:
        return None
    tasks = []
    for _, *columns in db.execute("SELECT * FROM task_rows WHERE plan_id = ? ORDER BY number", (plan_id,)):
        for index in (3, 6, 7):
            columns[index] = tuple(json.loads(columns[index]))
        tasks.append(TaskRow._make(columns))
    return PlanRow._make((*row, tuple(tasks)))


def changed_by(plan: PlanRow | None, event: Event) -> PlanRow:
    facts, payload = event.facts, event.payload or {}
    plan = plan or PlanRow(facts["plan"], event.workspace_id, first_event_id=event.id)
    count = facts.get("count", len(plan.tasks))
    tasks = [*plan.tasks[:count], *(TaskRow(number + 1, ERASED) for number in range(len(plan.tasks), count))]
    for index, task in enumerate(tasks):
        number = str(task.number)
        fields = dict(facts.get("tasks", {}).get(number, {}))
        if task.number in facts.get("worded", ()):
            fields |= payload.get("tasks", {}).get(number) or {"title": ERASED, "description": "", "files": ()}
        if fields:
            known = {name: fields[name] for name in TaskRow._fields if name in fields}
            tasks[index] = task._replace(**{n: tuple(v) if isinstance(v, list) else v for n, v in known.items()})  # type: ignore[arg-type]
    return plan._replace(
        title=payload.get("title", plan.title),
        overview=payload.get("overview", plan.overview),
        status=facts.get("status_now", plan.status),
        mirrored=facts.get("mirrored", plan.mirrored),
        session_id=event.session_id or plan.session_id,
        event_id=event.id,
        updated_at=event.at,
        tasks=tuple(tasks),
    )


def apply(db: apsw.Connection, event: Event) -> None:
    if "plan" not in event.facts:
        return
    old = load(db, event.facts["plan"])
    plan = changed_by(old, event)
    db.execute("INSERT INTO plan_events VALUES (?,?)", (plan.id, event.id))
    db.execute("INSERT OR REPLACE INTO plan_rows VALUES (?,?,?,?,?,?,?,?,?,?)", plan[:-1])
    db.execute("DELETE FROM task_rows WHERE plan_id = ? AND number > ?", (plan.id, len(plan.tasks)))
    unchanged = set(old.tasks) if old else set()
    db.executemany(
        "INSERT OR REPLACE INTO task_rows VALUES (?,?,?,?,?,?,?,?,?,?,?,?)",
        [
            (plan.id, *(json.dumps(field, ensure_ascii=False) if isinstance(field, tuple) else field for field in task))
            for task in plan.tasks
            if task not in unchanged
        ],
    )
    if event.session_id:
        db.execute("UPDATE session_rows SET plan_id = ? WHERE id = ?", (plan.id, event.session_id))
