"""Small pages of the record, for a viewer. The newest page costs the same however long the record is."""

import re
from typing import Any

from devs.core.base import paths
from devs.core.base.errors import DevsError
from devs.core.base.models import Result
from devs.core.history import lookup, order
from devs.core.history.models import Step, StepDetail
from devs.core.history.timeline import Timeline
from devs.core.insight import conversation
from devs.core.insight.conversation import Conversation, Entry, Place, TodoItem
from devs.core.plans import plan_log
from devs.core.store import log, queries
from devs.core.store.queries import session_title
from devs.core.store.store import Store
from devs.core.work.plans.api import Plans
from devs.core.work.plans.checkpoints import steps_of_task
from devs.core.workspaces import registry

_FILES_PER_STEP = 4
_ONLY = {
    "": "1",
    "changes": "changed",
    "problems": "(status IN ('error', 'denied', 'interrupted') OR gap OR kind = 'gap')",
}


class SessionCard(Result):
    id: str
    agent: str
    title: str | None
    status: str
    workspace: str
    last_at: str
    steps: int


class StepPage(Result):
    position: int  # the last event, for asking what changed since
    steps: list[Step]  # oldest first
    prompts: list[Step]  # those that the steps answer, if they are not among them
    subagents: list[str]  # the steps' sessions that are subagents
    is_full: bool  # there may be more in that direction


class ConversationPage(Result):
    session: Conversation
    entries: list[Entry]  # oldest first, without those of subagents
    is_full: bool


class TaskCard(Result):
    number: int
    title: str | None
    status: str
    step_id: int | None  # its checkpoint
    description: str
    files: list[str]
    depends_on: list[int]
    changes: list[Step]  # those that `undo --task` takes


class PlanCard(Result):
    id: int
    title: str | None
    status: str
    overview: str
    workspace: str
    tasks: list[TaskCard]


class Browsing:
    def __init__(self, store: Store) -> None:
        self._store = store

    def sessions(self, limit: int) -> list[SessionCard]:
        """Those begun or reopened most recently, without subagents, by the time of their last step."""
        store = self._store
        with store.reading():
            rows = store.rows(
                "SELECT x.id, x.agent, x.status, w.name, coalesce(s.at, x.started_at) AS last_at, coalesce(s.seq, 0)"
                " FROM (SELECT id, agent, status, workspace_id, started_at FROM session_rows WHERE NOT is_subagent"
                " ORDER BY iif(origin = 'import', 0, event_id) DESC, started_at DESC LIMIT ?) x"
                " JOIN workspace_rows w ON w.id = x.workspace_id LEFT JOIN step_rows s"
                " ON s.id = (SELECT id FROM step_rows WHERE session_id = x.id ORDER BY seq DESC LIMIT 1)"
                " ORDER BY last_at DESC",
                limit,
            )
            fields = ("id", "agent", "status", "workspace", "last_at", "steps")
            return [
                SessionCard(title=session_title(store, row[0]), **dict(zip(fields, row, strict=True))) for row in rows
            ]

    def steps(
        self,
        *,
        limit: int,
        session: str | None = None,
        only: str = "",
        before: int | None = None,
        start: int | None = None,
        grown_since: int | None = None,
    ) -> StepPage:
        """The last steps of any workspace `before` one, the first from `start`, or those grown since a position."""
        store = self._store
        if only not in _ONLY:
            raise DevsError(f"cannot show only {only!r}", "choose changes or problems")
        with store.reading():
            tests: list[order.Test] = [(_ONLY[only],)]
            if session:
                family = queries.with_subagents(store, lookup.find_session(store, session))
                tests.append((queries.among(family), *family))
            if grown_since is not None:
                tests.append(("id IN (SELECT step_id FROM event_log WHERE id > ?)", grown_since))
            rows = order.earliest(store, tests, limit, start) if start else order.latest(store, tests, limit, before)
            ids = {row.id for row in rows}
            steps = self._described(ids)
            is_subagent = "SELECT is_subagent FROM session_rows WHERE id = ?"
            return StepPage(
                position=self.position(),
                steps=steps,
                prompts=self._described({step.prompt_id for step in steps if step.prompt_id} - ids),
                subagents=[
                    one for one in {row.session_id for row in rows if row.session_id} if store.value(is_subagent, one)
                ],
                is_full=len(rows) == limit,
            )

    def conversation(
        self, session: str, *, limit: int, before: int | None = None, start: int | None = None
    ) -> ConversationPage:
        """A session's last steps `before` one, or its first from `start`, with all that was said in them."""
        store = self._store
        with store.reading():
            session_id = lookup.find_session(store, session)
            tests: list[order.Test] = [("session_id = ?", session_id)]
            rows = order.earliest(store, tests, limit, start) if start else order.latest(store, tests, limit, before)
            return ConversationPage(
                session=conversation.describe(store, session_id),
                entries=[conversation.entry(store, step) for step in self._described({row.id for row in rows})],
                is_full=len(rows) == limit,
            )

    def place(self, session: str, step: int | None) -> Place:
        """Where a conversation opens to show a step, by default its first."""
        store = self._store
        session_id = lookup.find_session(store, session)
        first = queries.first_step(store, session_id)
        found = conversation.locate(store, session_id, step) if step else Place(step=first, subagent=None)
        return Place(step=found.step or first, subagent=found.subagent)

    def top_session(self, step_id: int | None) -> str | None:
        """The session in whose conversation a step is, though a subagent took it."""
        return next(reversed(conversation.lineage(self._store, queries.session_of(self._store, step_id))), None)

    def todo_list(self, step: StepDetail) -> list[TodoItem]:
        return conversation.todo_list(step)

    def workspace(self) -> str:
        """This one's name."""
        return registry.by_id(self._store, self._store.workspace_id).name

    def position(self) -> int:
        """The last event, which tells cheaply whether anything has happened."""
        return log.last_event_id(self._store)

    def other_workspace(self, step_id: int) -> str | None:
        """The folder of a step's workspace unless it is this one, and empty if that is gone."""
        row = registry.by_id(self._store, lookup.find_step(self._store, step_id).workspace_id)
        if row.id == self._store.workspace_id:
            return None
        return row.root if registry.is_present(self._store, row) else ""

    def masked_json(self, value: Any) -> Any:
        """Mask a whole answer, since text can be recorded before its secret reaches an env file."""
        return self._store.masker.json(value)

    def masked(self, lines: list[str]) -> list[str]:
        """Lines of a file without known secrets. An ordinary file can hold what was copied from a private one."""
        return self._store.masker.lines(lines)

    @staticmethod
    def patches_by_path(patch: str) -> dict[str, str]:
        """The parts of a step's patch, under the paths that its files have."""
        found: dict[str, str] = {}
        for part in re.split(r"(?m)^(?=diff --git )", patch)[1:]:
            names = part.partition("\n")[0].removeprefix("diff --git ")  # one path twice, as C quotes it
            name = names[: len(names) // 2].removeprefix('"').removesuffix('"').removeprefix("a/")
            path = paths.escape(name.encode().decode("unicode_escape").encode("latin-1"))
            found[path] = found.get(path, "") + part
        return found

    def text_of(self, step_id: int | None) -> str | None:
        """The whole text of a prompt or message."""
        return log.payload_of(self._store, step_id).get("text")

    def plans(self, limit: int) -> list[PlanCard]:
        """Those of every workspace, newest first."""
        store, cards = self._store, []
        for plan in Plans(store).list(limit=limit, workspace="all"):
            row = plan_log.find(store, plan.id)
            changes = [self._described({step.id for step in steps_of_task(store, row, task)}) for task in row.tasks]
            tasks = [
                TaskCard(**vars(task), step_id=task.step, changes=steps)
                for task, steps in zip(plan.tasks, changes, strict=True)
            ]
            workspace = registry.by_id(store, row.workspace_id).name
            cards.append(PlanCard.model_validate(vars(plan) | {"tasks": tasks, "workspace": workspace}))
        return cards

    def _described(self, ids: set[int]) -> list[Step]:
        return Timeline(self._store).log(limit=None, workspace="all", files=_FILES_PER_STEP, among=ids) if ids else []
