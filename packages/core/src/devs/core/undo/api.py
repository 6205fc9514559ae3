"""Saving the files, and taking steps back."""

from collections.abc import Callable, Iterable

from devs.core.agents.settings_files import HOOK_SETTINGS
from devs.core.base.errors import DevsError
from devs.core.history import lookup, turns
from devs.core.history.lookup import PathFilter, PathRef, StepRef
from devs.core.history.models import Hunk, ReversedCall, Snapshot, WriteResult
from devs.core.history.snapshots import take_snapshot
from devs.core.history.undone import Undone
from devs.core.store import log, queries
from devs.core.store.events.writes import WriteKind
from devs.core.store.queries import StepRow
from devs.core.store.store import Store
from devs.core.undo import operation, rewind, selection, unrecorded
from devs.core.undo.hunks import HunkPlan
from devs.core.undo.lines import LinesRef, find_lines, keep_to_lines, untouched
from devs.core.undo.restore import plan_restore
from devs.core.undo.reversal import plan_reversal
from devs.core.undo.write_plan import WritePlan
from devs.core.work.plans import todo

_MAX_CALLS = 20


class History:
    """Each method that writes files raises DevsError, having changed none, or returns what it did and left out.

    `for_agent` keeps it off private files and the agents' hook settings.
    """

    def __init__(self, store: Store) -> None:
        self._store = store

    def snapshot(self, name: str | None = None, message: str | None = None) -> Snapshot:
        """Record the files as they are now. A named snapshot is never pruned."""
        return take_snapshot(self._store, name, message)

    def undo(
        self,
        *steps: StepRef,
        since: StepRef | None = None,
        turn: bool = False,
        prompt: StepRef | None = None,
        session: str | None = None,
        last: bool = False,
        task: int | None = None,
        paths: Iterable[PathRef] = (),
        lines: Iterable[LinesRef] = (),
        choose: Callable[[list[Hunk]], Iterable[Hunk]] | None = None,
        force: bool = False,
        markers: bool = False,
        git: bool = False,
        dry_run: bool = False,
        for_agent: bool = False,
    ) -> WriteResult:
        """Take back these steps; those after `since`, of this `turn`, a `prompt` or a `session`; or the last one.

        `session` also narrows `since`, `turn` and `last`. Other work is kept by three-way merge.
        `task` takes back the steps of that task of the current plan, and reopens it.
        `lines`, such as "app.py:10-14", keeps to the hunks that touch those lines on disk.
        `choose` is given every hunk, and returns those to take back.
        `git` also moves refs, HEAD and the index back.
        """
        store = self._store
        ways = sum((bool(steps), since is not None, turn, last, prompt is not None))
        if ways > 1 or (session and (steps or prompt is not None)):
            cause = "give step numbers, --since, --turn, --prompt or --last, but only one of them"
            raise DevsError(cause, "devs undo --help")
        if task is not None and (ways or session):
            raise DevsError("--task cannot go with another choice of steps", f"devs undo --task {task}")
        wanted, ranges = PathFilter(store, paths), find_lines(store, lines)
        if (ranges or choose) and (task is not None or markers or git or (ranges and (choose or wanted.paths))):
            cause = "--lines and -p cannot go with each other, --task, --markers or --git, nor --lines with paths"
            raise DevsError(cause, "devs undo --help")

        def select(plan: WritePlan) -> tuple[Undone, list[StepRow]]:
            retrying = [path for path in plan.paths.paths if steps or path in HOOK_SETTINGS]
            undone = Undone(store, retrying, retry_effects=bool(steps))
            session_id = None if session is None else lookup.find_session(store, session)
            if steps:
                chosen = selection.named_steps(store, undone, steps)
            elif since is not None:
                chosen = selection.agent_steps(store, after=lookup.find_moment(store, since), session=session_id)
            elif prompt is not None:
                chosen = selection.steps_of_prompt(store, prompt)
            elif turn:
                chosen = selection.steps_of_turn(store, turns.last_prompt(store, session_id))
            elif is_range:
                chosen = selection.agent_steps(store, session=session_id)
            else:
                chosen = [selection.last_agent_step(store, undone, plan.paths, session_id, force, git=git)]
                plan.notes += unrecorded.describe_losses(store, unrecorded.calls_without_changes(store, chosen[0].id))
            return undone, chosen

        def make_plan() -> WritePlan:
            plan = WritePlan(store, wanted, for_agent=for_agent)
            plan.git = git
            if task is not None:
                return rewind.undo_task(plan, task, force=force, markers=markers)
            return plan_reversal(
                plan, *select(plan), force=force, markers=markers, cautious=is_range, by_number=bool(steps)
            )

        def plan_lines() -> WritePlan:
            plan = HunkPlan(store, PathFilter(store, [one.path for one in ranges]), for_agent=for_agent)
            undone, chosen = select(plan)
            if not any(plan.paths.takes(one.change.path) for step in chosen for one in undone.standing(step)):
                raise untouched(plan, chosen, ranges[0])
            plan_reversal(plan, undone, chosen, force=force, cautious=is_range)
            return keep_to_lines(plan, chosen, ranges)

        is_range = since is not None or prompt is not None or turn or (session is not None and not last)
        if choose:
            whole = HunkPlan(store, wanted, for_agent=for_agent)
            with operation.scanned(store):
                plan_reversal(whole, *select(whole), force=force, cautious=is_range)
                offered = whole.hunks()
            # The lock is free while a person thinks, so each hunk is checked again before it is taken.
            if not (ranges := find_lines(store, choose(offered))):
                return operation.nothing_done("undo", "undo no hunk", dry_run=dry_run)
        request = (steps, since, turn, prompt, session, last, task, wanted.paths, ranges, for_agent, git)
        return self._perform("undo", request, plan_lines if ranges else make_plan, dry_run)

    def redo(
        self, *, force: bool = False, markers: bool = False, dry_run: bool = False, for_agent: bool = False
    ) -> WriteResult:
        """Reverse the newest undo or restore that still stands."""
        store = self._store

        def make_plan() -> WritePlan:
            undone = Undone(store)
            chosen = [selection.last_reversal(store, undone)]
            return plan_reversal(
                WritePlan(store, for_agent=for_agent), undone, chosen, verb="redo", force=force, markers=markers
            )

        return self._perform("redo", for_agent, make_plan, dry_run)

    def restore(
        self,
        step: StepRef,
        paths: Iterable[PathRef] = (),
        *,
        before: bool = False,
        files_only: bool = False,
        force: bool = False,
        dry_run: bool = False,
        for_agent: bool = False,
    ) -> WriteResult:
        """Put the files back exactly as they were after a step, or `before` it.

        Without `paths` or `files_only`, the plan and the workspace's state go back too, and the result has a briefing.
        """
        store, wanted = self._store, PathFilter(self._store, paths)

        with_work = wanted.is_whole and not files_only

        def make_plan() -> WritePlan:
            target = lookup.find_step(store, step)
            plan = plan_restore(WritePlan(store, wanted, for_agent=for_agent), target, before=before, force=force)
            if with_work:
                rewind.add_to_restore(plan, target.workspace_id)
            return plan

        result = self._perform("restore", (str(step), before, files_only, wanted.paths, for_agent), make_plan, dry_run)
        if with_work and result.step:
            from devs.core.work.briefing.api import Briefings

            briefing = Briefings(store).at_step(log.facts_of(store, result.step)["target_step"], before=before)
            result.briefing = briefing.text if briefing.found else None
        return result

    def _describe(self, number: int) -> ReversedCall:
        step, prompt = queries.step(self._store, number), queries.prompt_of(self._store, number)
        assert step
        return ReversedCall(
            step=number, summary=step.summary, prompt_step=step.prompt_id, prompt=prompt.summary if prompt else None
        )

    def _perform(
        self, kind: WriteKind, request: object, make_plan: Callable[[], WritePlan], dry_run: bool
    ) -> WriteResult:
        store = self._store
        result = operation.perform(store, kind, request, make_plan, dry_run=dry_run)
        if kind == "undo":
            result.calls = [self._describe(step) for step in result.steps[-_MAX_CALLS:]]
        if result.step and not any(file.path == todo.NAME and file.action == "modified" for file in result.files):
            result.notes += todo.refresh(store)
        return result
