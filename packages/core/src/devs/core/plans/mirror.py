"""Following an agent's own todo and plan tools.

This runs in the transaction that records the call, so it happens once and in order, for a spooled event too.
"""

import re
from collections.abc import Iterator
from typing import Any

from devs.core import diagnostics
from devs.core.agents import spec_of
from devs.core.agents.events import AgentEvent
from devs.core.agents.fields import identifier, items, member, string
from devs.core.plans import parsing, plan_log, tasks
from devs.core.plans.plan_log import FINISHED
from devs.core.store import log, queries
from devs.core.store.derive.plans import PlanRow, TaskRow
from devs.core.store.store import Store

_MAX_TITLE_LENGTH = 80


def follow(store: Store, event: AgentEvent, session: str, step: int) -> None:
    """`session` is the top one. Whatever goes wrong here, the call itself is still recorded."""
    try:
        with store.db:
            _Mirror(store, event, session, step).run()
    except Exception as error:
        if not store.db.in_transaction:  # SQLite gave up the whole transaction, as it does on a full disk
            raise
        diagnostics.report(store.location.recorder_dir, "followup_failed", error=error, module=__name__)


class _Mirror:
    def __init__(self, store: Store, event: AgentEvent, session: str, step: int) -> None:
        self.store, self.event, self.session, self.step = store, event, session, step
        self.plan = plan_log.of_session(store, session)

    def run(self) -> None:
        match self.event.tool:
            case "TaskCreate":
                changed = self._create_task()
            case "TaskUpdate":
                changed = self._update_task()
            case _ if self.event.subagent:  # its list is its own scratch pad
                changed = None
            case "ExitPlanMode":
                changed = self._approved_plan()
            case _:
                changed = self._whole_list()
        if changed and len(changed.tasks) <= tasks.MAX_TASKS:
            self._save(tasks.with_status_of_tasks(changed))

    def _save(self, plan: PlanRow) -> None:
        old = self.plan
        if old and old.id == plan.id and plan_log.same(old, plan):
            return
        if old and old.id != plan.id and self._is_own(old) and old.status not in FINISHED:
            self._record(old._replace(status="discarded"))
        self._record(plan)

    def _record(self, plan: PlanRow) -> None:
        summary = f"{self.event.tool}: {plan.title}"
        plan_log.save(self.store, plan, summary, session=self.session, step=self.step, at=self.event.at)

    def _is_own(self, plan: PlanRow) -> bool:
        return bool(plan.mirrored) and plan.session_id == self.session

    def _whole_list(self) -> PlanRow | None:
        given, plan = spec_of(self.event.agent).todo_list(self.event.input, self._earlier_inputs()), self.plan
        entries = member(given, "todos") if member(given, "plan") is None else member(given, "plan")
        if not isinstance(entries, list):
            return None
        if plan and self.event.at and self.event.at < plan.updated_at and plan.mirrored:
            return None  # it was held up, and a newer list has overtaken it
        if not entries:
            return (
                plan._replace(status="discarded")
                if plan and self._is_own(plan) and plan.status not in FINISHED
                else None
            )
        is_merge = member(given, "merge") is True
        listed = [
            (
                self._title(string(entry, "content", "step", "description", "title")),
                self._key(identifier(entry, "id")),
                entry,
            )
            for entry in entries[: tasks.MAX_TASKS]
        ]
        matches = self._matches([(title, key if is_merge else None) for title, key, _ in listed])
        has_open_items = any(_status(entry) not in tasks.SETTLED for _, _, entry in listed)
        if plan is None or plan.status == "discarded" or not (any(matches) or is_merge):
            plan, matches = self._fresh(), [None] * len(listed)
        elif plan.status == "completed" and not has_open_items and all(matches):
            return None

        rows = []
        for index, ((title, key, entry), match) in enumerate(zip(listed, matches, strict=True)):
            if task := match or (TaskRow(len(plan.tasks) + index + 1, title, external_id=key) if title else None):
                rows.append(self._moved(plan, task, _status(entry)))
        if not rows:
            return None
        by_number = {task.number: task for task in rows}
        if self._is_own(plan) and not is_merge:  # the list is the whole truth, but what was done stays done
            ordered = [*(t for t in plan.tasks if t.number not in by_number and t.status == "done"), *rows]
        else:
            ordered = [*(by_number.pop(task.number, task) for task in plan.tasks), *by_number.values()]
        return self._begun(plan._replace(tasks=tasks.renumbered(ordered)))

    def _earlier_inputs(self) -> Iterator[Any]:
        """Of the session's calls to this tool that succeeded."""
        for step in self.store.column(
            "SELECT id FROM step_rows WHERE session_id = ? AND kind = 'tool' AND status = 'ok' AND id != ?"
            " AND summary GLOB ? ORDER BY seq",
            *(self.session, self.step, f"{self.event.tool}*"),
        ):
            yield log.payload_of(self.store, step).get("input")

    def _matches(self, listed: list[tuple[str, str | None]]) -> list[TaskRow | None]:
        """For each title and id, the task of the session's plan that it stands for."""
        free = list(self.plan.tasks) if self.plan else []
        plain = {task.number: _plain(task.title) for task in free}
        found = []
        for title, key in listed:
            wanted = _plain(title)
            match = next((t for t in free if (key and t.external_id == key) or plain[t.number] == wanted), None)
            if match:
                free.remove(match)
            found.append(match)
        return found

    def _create_task(self) -> PlanRow | None:
        given, output, plan = self.event.input, self.event.output, self.plan
        title = self._title(string(given, "subject"))
        if not title:
            return None
        said = re.search(r"#(\w+)", output) if isinstance(output, str) else None
        key = self._key(identifier(member(output, "task"), "id") or (said[1] if said else None))
        if plan and plan.status not in FINISHED:
            (match,) = self._matches([(title, None)])
            if match and not self._is_ours(match.external_id):
                return tasks.replaced(plan, match._replace(external_id=key))
        if plan is None or plan.status in FINISHED or not any(self._is_ours(t.external_id) for t in plan.tasks):
            plan = self._fresh()
        task = TaskRow(len(plan.tasks) + 1, title, string(given, "description") or "", external_id=key)
        return self._begun(plan._replace(tasks=(*plan.tasks, task)))

    def _update_task(self) -> PlanRow | None:
        given, plan = self.event.input, self.plan
        if plan is None or plan.status == "discarded" or member(self.event.output, "success") is False:
            return None
        numbers = {task.external_id: task.number for task in plan.tasks if task.external_id}
        number = numbers.get(self._key(identifier(given, "taskId")) or "")
        if number is None:
            return None
        if member(given, "status") == "deleted":
            return plan._replace(tasks=tasks.renumbered([task for task in plan.tasks if task.number != number]))
        task = plan.tasks[number - 1]
        task = task._replace(
            title=self._title(string(given, "subject")) or task.title,
            description=string(given, "description") or task.description,
        )
        plan = tasks.replaced(plan, self._moved(plan, task, _status(given)) if string(given, "status") else task)
        for field in ("addBlockedBy", "addBlocks"):
            for other in filter(None, (numbers.get(self._key(str(one)) or "") for one in items(given, field))):
                waiting, needed = (number, other) if field == "addBlockedBy" else (other, number)
                task = plan.tasks[waiting - 1]
                tried = tasks.replaced(plan, task._replace(depends_on=tuple(sorted({*task.depends_on, needed}))))
                plan = plan if tasks.find_cycle(tried.tasks) else tried
        return self._begun(plan)

    def _approved_plan(self) -> PlanRow | None:
        """Record the agent's plan as approved: its call succeeds only once the user has accepted it."""
        from devs.core.plans.checklists import read_markdown

        text = string(self.event.input, "plan") or string(self.event.output, "plan")
        if not text:
            return None
        document = read_markdown(text[:100_000].replace("\r\n", "\n"))
        title = document["title"] or self._request()
        rows = parsing.task_rows([task | {"depends_on": []} for task in document["tasks"] or [{"title": title}]])
        return PlanRow(title=title, overview=document["overview"], status="approved", mirrored=True, tasks=rows)

    def _fresh(self) -> PlanRow:
        """An empty plan for a list. Just after plan mode, the list is how the agent breaks that plan down."""
        plan = self.plan
        if plan and self._is_own(plan) and plan.status == "approved":
            return plan._replace(tasks=(), status="running")
        return PlanRow(title=self._request(), status="running", mirrored=True, session_id=self.session)

    def _begun(self, plan: PlanRow) -> PlanRow:
        is_under_way = plan.status == "interrupted" or any(task.status != "pending" for task in plan.tasks)
        return plan._replace(status="running") if is_under_way and plan.status != "paused" else plan

    def _moved(self, plan: PlanRow, task: TaskRow, status: str) -> TaskRow:
        event = log.last_event_id(self.store) + 1
        if status == "pending" and task.status in ("done", "failed", "skipped") and self.session not in task.sessions:
            return task  # a newcomer's first list does not undo what its predecessor finished
        return tasks.moved_to(plan, task, status, event=event, step=self.step, session=self.session)

    def _request(self) -> str:
        prompt = queries.prompt_of(self.store, self.step)
        text = prompt.summary if prompt else ""
        text = f"Tasks of {self.event.agent}" if not text or text.startswith("Briefing from devs") else text
        return text if len(text) <= _MAX_TITLE_LENGTH else text[: _MAX_TITLE_LENGTH - 1] + "…"

    def _title(self, text: str | None) -> str:
        return self.store.masker.text(text or "").strip()

    def _key(self, own_id: str | None) -> str | None:
        return own_id and f"{self.session[:8]}/{own_id}"

    def _is_ours(self, key: str | None) -> bool:
        return bool(key and key.startswith(f"{self.session[:8]}/"))


def _status(entry: Any) -> str:
    return parsing.status_of(member(entry, "status")) or "pending"


def _plain(title: str) -> str:
    return " ".join(re.findall(r"\w+", re.sub(r"^\d+[.)] ", "", title).casefold())) or title
