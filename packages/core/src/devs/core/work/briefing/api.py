"""Picking up unfinished work."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import apsw

from devs.core.base.errors import DevsError, NotFoundError
from devs.core.capture.observe import observe, observing
from devs.core.history import lookup
from devs.core.plans import plan_log, tasks
from devs.core.store import log
from devs.core.store.events import sessions as session_events
from devs.core.store.events import work as work_events
from devs.core.store.rows import END
from devs.core.store.store import Store
from devs.core.work import others, sessions
from devs.core.work.briefing import gather, launches, render, unfinished
from devs.core.work.briefing.unfinished import Work
from devs.core.work.elsewhere import sessions_elsewhere
from devs.core.work.models import BriefedCall, BriefedFile, Briefing, Note, OtherSession
from devs.core.work.plans import todo
from devs.core.work.plans.api import describe, require_approval

if TYPE_CHECKING:
    from devs.core.work.briefing.forking import Launch


class Briefings:
    """`session` is by default the latest unfinished one, alive or not."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def read(self, session: str | None = None, *, depth: str = "standard") -> Briefing:
        """Where the work stands. `depth` is minimal, standard or comprehensive."""
        _check(depth)
        store, warnings = self._store, list(self._store.settings.warnings)
        try:
            with store.impatient(2):
                observe(store)
        except (DevsError, OSError, apsw.BusyError, apsw.ReadOnlyError, apsw.FullError) as error:
            warnings.append(f"The latest changes on disk could not be recorded, and are left out: {error}")
        with store.reading():
            elsewhere = sessions_elsewhere(store)
            if work := self._find(session):
                elsewhere = [other for other in elsewhere if other.id != work.session]
                return self._describe(work, depth, elsewhere=elsewhere).model_copy(update={"warnings": warnings})
            last = next(iter(unfinished.recent_sessions(store)), None)
        text = "Nothing is unfinished." + (f" For the last session: devs resume {last[:8]}" if last else "")
        if elsewhere:
            text = "\n".join(
                (text.replace(".", " here.", 1), render.ELSEWHERE, *map(render.other_session, elsewhere[:8]))
            )
        return Briefing(text=text, depth=depth, found=False, elsewhere=elsewhere, warnings=warnings)

    def carry_on(self, session: str | None = None, *, depth: str = "standard") -> Briefing:
        """Link the acting session, or a new one, to that session, and start the plan's next task."""
        _check(depth)
        store = self._store
        with observing(store) as observation:
            observation.attribute()
            work = self._require(session)
            plan = work.unfinished_plan
            if plan:
                require_approval(store, plan)
            successor = store.acting_session or sessions.make(store, {"agent": store.origin})
            unfinished.link(store, successor, work, on_purpose=True)
            if plan and (task := tasks.upcoming(plan)):
                event = log.last_event_id(store) + 1
                task = tasks.moved_to(plan, task, "running", event=event, step=event, session=successor)
                plan = tasks.replaced(plan, task)._replace(status="running")
                summary = f"go on with task {task.number}: {task.title}"
                work = work._replace(plan=plan_log.save(store, plan, summary, session=successor))
        store.act_as(successor)
        warnings = todo.refresh(store)
        briefing = self._describe(work, depth, is_wanted=True)
        return briefing.model_copy(update={"continued_in": successor, "warnings": warnings})

    def discard(self, session: str | None = None, *, depth: str = "standard") -> Briefing:
        """Stop offering that session and its plan. Their history and the files stay."""
        _check(depth)
        store = self._store
        with observing(store) as observation:
            observation.attribute()
            work = self._require(session)
            plan = work.unfinished_plan
            parts = [f"session {work.session[:8]}" if work.session else "", f"plan {plan.id}" if plan else ""]
            what = " and ".join(filter(None, parts)) or "the unfinished work"
            step = log.append(store, work_events.discard(what), step=log.NEW_STEP)
            if plan:
                plan = plan._replace(status="discarded")
                work = work._replace(
                    plan=plan_log.save(store, plan, f"discard plan {plan.id}", session=None, step=step)
                )
            if work.session:
                log.append(store, session_events.discarded(step), session=work.session)
        warnings = todo.refresh(store)
        text = f"Discarded {what}. The history and the files are kept."
        return self._describe(work, depth).model_copy(update={"discarded": True, "text": text, "warnings": warnings})

    def at_step(self, step: lookup.StepRef, *, before: bool = False, depth: str = "standard") -> Briefing:
        """Where the work stood then: the plan, the workspace's state, recent activity and the files in play."""
        _check(depth)
        store = self._store
        found = lookup.find_step(store, step)
        point = lookup.point_of(store, found, before=before)
        session = store.value(
            "SELECT iif(s.is_subagent, s.parent_id, s.id) FROM (SELECT id, session_id FROM step_rows WHERE id <= ?"
            " AND +workspace_id = ? AND NOT imported AND +kind IN ('prompt', 'tool') ORDER BY id DESC LIMIT 1) last"
            " JOIN session_rows s ON s.id = last.session_id",
            point,
            found.workspace_id,
        )
        changed_last = store.column(
            "SELECT plan_id FROM plan_events JOIN plan_rows p ON p.id = plan_id WHERE plan_events.event_id <= ?"
            " AND workspace_id = ? GROUP BY plan_id ORDER BY max(plan_events.event_id) DESC LIMIT 5",
            point,
            found.workspace_id,
        )
        then = [plan for one in changed_last if (plan := plan_log.at_event(store, one, point))]
        then = sorted((p for p in then if p.status != "discarded"), key=lambda plan: plan.status == "completed")
        introduction = f"Briefing from devs, as of {'just before ' if before else ''}step {found.id}."
        return self._describe(Work(session, then[0] if then else None), depth, point, introduction)

    def prepare_launch(
        self, agent: str | None = None, session: str | None = None, *, depth: str = "standard", carry_on: bool = False
    ) -> tuple[list[str], Briefing]:
        """The command that starts the agent, by default the preferred one, with the briefing as its first prompt.

        Run it from this process, in the workspace's root. Its session is then linked, and is not briefed again.
        """
        _check(depth)
        store = self._store
        agent = agent or store.settings.preferred_agent or ""
        command = launches.command(agent)
        briefing = self.carry_on(session, depth=depth) if carry_on else None
        with observing(store) as observation:
            observation.attribute()
            briefing = briefing or self._describe(self._require(session), depth, is_wanted=True)
            launches.record(
                store,
                agent,
                briefing.session.id if briefing.session else None,
                briefing.plan.id if briefing.plan else None,
            )
        briefing.warnings += store.settings.warnings
        return [*command, briefing.text], briefing

    def prepare_launch_at(
        self, step: lookup.StepRef, agent: str | None = None, *, before: bool = False, dry_run: bool = False
    ) -> "Launch":
        """Fork the conversation at that step, for its own agent. Any other gets the briefing of that moment.

        Restore the files first. Run the command from this process, and the new session is linked to the old.
        """
        from devs.core.work.briefing import forking

        found = lookup.find_step(self._store, step)
        return forking.prepare(
            self._store,
            found,
            agent,
            before=before,
            dry_run=dry_run,
            brief=lambda: self.at_step(found.id, before=before),
        )

    def _find(self, session: str | None) -> Work | None:
        store = self._store
        return unfinished.named(store, lookup.find_session(store, session)) if session else unfinished.latest(store)

    def _require(self, session: str | None) -> Work:
        store, work = self._store, self._find(session)
        if work is None:
            raise NotFoundError("nothing is unfinished in this workspace", "devs session list")
        if work.plan:
            lookup.require_here(store, f"plan {work.plan.id}", work.plan.workspace_id, "resume")
        return work

    def _describe(
        self,
        work: Work,
        depth: str,
        until: int = END,
        introduction: str = render.INTRODUCTION,
        *,
        is_wanted: bool = False,
        elsewhere: Sequence[OtherSession] = (),
    ) -> Briefing:
        reader = self._store.acting_session if until == END else None
        taken_by = others.working_on(self._store, work.unfinished_plan, but=reader) if reader else None
        found = gather.collect(self._store, work.session, work.plan, until)
        return Briefing(
            text=render.briefing_text(
                found, depth, introduction, is_wanted=is_wanted, taken_by=taken_by, elsewhere=elsewhere
            ),
            elsewhere=list(elsewhere),
            depth=depth,
            found=bool(work.session or work.plan or found.notes or found.state),
            session=sessions.describe(self._store, work.session) if work.session else None,
            plan=describe(work.plan) if work.plan else None,
            goal=found.goal,
            latest_request=next(iter(found.requests), None),
            notes=[Note(**note._asdict()) for note in found.notes],
            files=_files(found.files),
            last_failure=_call(found.last_failure) if found.last_failure else None,
            in_flight=[_call(call) for call in found.in_flight],
            changed_since=_files(found.changed_since),
        )


def _check(depth: str) -> None:
    if depth not in render.BUDGETS:
        raise DevsError(f"{depth!r} is not a depth", f"use {', '.join(render.BUDGETS)}")


def _files(files: list[gather.FileRow]) -> list[BriefedFile]:
    return [BriefedFile(**file._asdict()) for file in files[:200]]


def _call(call: gather.CallRow) -> BriefedCall:
    return BriefedCall(
        step=call.step, call=call.call, status=call.status, output=call.output[-2000:], files=_files(call.files)
    )
