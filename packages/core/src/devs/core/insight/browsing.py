"""Small pages of the record, for a viewer. The newest page costs the same however long the record is."""

from typing import Any

from devs.core.base.errors import DevsError
from devs.core.base.models import Result
from devs.core.history import lookup, order
from devs.core.history.models import Step
from devs.core.history.timeline import Timeline
from devs.core.store import log, queries
from devs.core.store.queries import session_title
from devs.core.store.store import Store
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


class TaskCard(Result):
    number: int
    title: str | None
    status: str
    step_id: int | None


class PlanCard(Result):
    id: int
    title: str | None
    status: str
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

    def text_of(self, step_id: int | None) -> str | None:
        """The whole text of a prompt or message."""
        return log.payload_of(self._store, step_id).get("text")

    def plans(self, limit: int) -> list[PlanCard]:
        """Newest first."""
        store, fields = self._store, list(TaskCard.model_fields)
        tasks = f"SELECT {', '.join(fields)} FROM tasks WHERE plan_id = ? ORDER BY number"
        with store.reading():
            return [
                PlanCard(
                    id=plan_id,
                    title=title,
                    status=status,
                    tasks=[TaskCard(**dict(zip(fields, row, strict=True))) for row in store.rows(tasks, plan_id)],
                )
                for plan_id, title, status in store.rows(
                    "SELECT id, title, status FROM plans ORDER BY id DESC LIMIT ?", limit
                )
            ]

    def _described(self, ids: set[int]) -> list[Step]:
        return Timeline(self._store).log(limit=None, workspace="all", files=_FILES_PER_STEP, among=ids) if ids else []
