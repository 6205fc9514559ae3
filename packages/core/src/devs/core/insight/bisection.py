"""Finding the step that broke a command."""

import shlex
import shutil
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, NamedTuple

from devs.core.base import paths
from devs.core.base.errors import ConflictError, DevsError
from devs.core.capture.observe import observe
from devs.core.history import lookup
from devs.core.history.lookup import PathRef, StepRef
from devs.core.history.timeline import Timeline
from devs.core.insight import scratch
from devs.core.insight.models import Bisection, Trial
from devs.core.store import log
from devs.core.store.rows import NOT_READ_LATE
from devs.core.store.store import Store
from devs.core.undo.api import History

SKIP_STATUS = 125
_MAX_SUGGESTED_LINKS = 4


class _State(NamedTuple):
    step_id: int
    event_id: int


class Bisector:
    def __init__(
        self,
        store: Store,
        command: Sequence[str],
        *,
        cwd: PathRef,
        links: Iterable[PathRef],
        timeout: float,
        on_trial: Callable[[Trial], None] | None,
    ) -> None:
        if not command:
            raise DevsError("there is no command to try", "devs bisect -- pytest -x")
        observe(store)
        self._store = store
        self._command = command
        self._cwd = lookup.find_path(store, cwd)
        self._links = scratch.linkable(store, links)
        self._timeout = timeout
        self._on_trial = on_trial
        self._states: list[_State] = []
        self._trials: dict[int, Trial] = {}

    def run(self, good: StepRef | None, bad: StepRef | None) -> Bisection:
        self._states = self._states_between(good, bad)
        high = len(self._states) - 1
        if (last := self._try(high)).verdict == "good":
            raise DevsError(f"the command passes at step {last.step}", "name a step at which it fails with --bad")
        if last.verdict == "skipped":
            raise DevsError(f"step {last.step} cannot be tested: {last.note}", self._hint("--bad"))
        low, high = self._walk_back(high) if good is None else (0, high)
        if (first := self._try(low)).verdict != "good":
            what = f"cannot be tested: {first.note}" if first.verdict == "skipped" else "fails too"
            said = first.output.strip().rpartition("\n")[2][-200:]
            said = first.note or "" if first.verdict == "bad" and first.exit_status is None else said
            tried = f"no state that was tried passes, and step {first.step}" if good is None else f"step {first.step}"
            raise DevsError(f"{tried} {what}" + (f" ({said})" if said else ""), self._hint("--good"))
        while untried := [index for index in range(low + 1, high) if index not in self._trials]:
            middle = untried[len(untried) // 2]
            verdict = self._try(middle).verdict
            low, high = (middle if verdict == "good" else low), (middle if verdict == "bad" else high)
        return self._result(low, high)

    def _states_between(self, good: StepRef | None, bad: StepRef | None) -> list[_State]:
        """The good end, then the files after each run of changes by one step. Calls overlap, so a step may recur."""
        store = self._store
        start = self._point(good) if good is not None else self._first()
        end = self._point(bad).event_id if bad is not None else log.last_event_id(store)
        states = [start]
        for state in map(
            _State._make,
            store.rows(
                "SELECT DISTINCT step_id, event_id FROM change_log"
                f" WHERE event_id > ? AND event_id <= ? AND +workspace_id = ? AND {NOT_READ_LATE} ORDER BY event_id",
                *(start.event_id, end, store.workspace_id),
            ),
        ):
            if len(states) > 1 and states[-1].step_id == state.step_id:
                states.pop()
            states.append(state)
        if end < start.event_id:
            raise DevsError("the good step must come before the bad one", "devs log")
        if len(states) == 1:
            raise DevsError(f"no file changed after step {start.step_id}, so there is nothing to search", "devs log")
        return states

    def _first(self) -> _State:
        store = self._store
        first = log.first_event_id(store, store.workspace_id)
        assert first  # the scan in __init__ takes the first snapshot if there was none
        return _State(store.value("SELECT step_id FROM event_log WHERE id = ?", first), first)

    def _point(self, ref: StepRef) -> _State:
        step = lookup.find_step(self._store, ref)
        if step.workspace_id != self._store.workspace_id:
            raise DevsError(f"step {step.id} is in another workspace", "run devs bisect there")
        return _State(step.id, lookup.point_of(self._store, step))

    def _walk_back(self, high: int) -> tuple[int, int]:
        """Look for a good state ever further back. Agents break and mend things often; the latest break is wanted."""
        low, stride = high, 1
        while low > 0:
            low, stride = max(0, low - stride), stride * 2
            verdict = self._try(low).verdict
            if verdict == "good":
                break
            high = low if verdict == "bad" else high
        # A stride can pass over the good states, into those that are pruned or older than the test.
        too_old = max((index for index in self._trials if index < high), default=high)
        while self._trials[low].verdict != "good" and high - too_old > 1:
            middle = (too_old + high) // 2
            verdict = self._try(middle).verdict
            if verdict == "skipped":
                too_old = middle
            else:
                low, high = (middle, high) if verdict == "good" else (low, middle)
        return low, high

    def _try(self, index: int) -> Trial:
        if index not in self._trials:
            step_id, event_id = self._states[index]
            started = time.monotonic()
            verdict: Literal["good", "bad", "skipped"]
            try:
                status, output = scratch.run_at(
                    self._store, event_id, self._command, cwd=self._cwd, links=self._links, timeout=self._timeout
                )
                verdict = "good" if status == 0 else "skipped" if status == SKIP_STATUS else "bad"
                note = f"timed out after {self._timeout:g} s" if status is None else status and f"exit {status}"
            except scratch.UntestableError as error:
                status, output, verdict, note = None, "", "skipped", str(error)
            self._trials[index] = Trial(
                step=step_id,
                verdict=verdict,
                exit_status=status,
                seconds=round(time.monotonic() - started, 3),
                note=note or None,
                output=self._store.masker.text(output),
            )
            if self._on_trial:
                self._on_trial(self._trials[index])
        return self._trials[index]

    def _hint(self, option: str) -> str:
        hint, program = f"name another step with {option}", self._command[0]
        if len(self._command) == 1 and " " in program and not shutil.which(program):
            return f"devs bisect -- sh -c {shlex.quote(program)}"
        if self._links:
            return f"{hint}; an editable install in a linked folder loads your present files, not the copy's"
        found = scratch.ignored_folders(self._store, self._cwd)[:_MAX_SUGGESTED_LINKS]
        options = " ".join(f"--link {shlex.quote(paths.escape(path))}" for path in found)
        return hint + (f", or lend the copy what is ignored: {options}" if found else "")

    def _way_back(self, step: int, notes: list[str]) -> str | None:
        """The first command that a dry run accepts. Why the plain one would not do goes into `notes`."""
        flags: dict[str, Any] = {}
        while True:
            try:
                History(self._store).undo(step, dry_run=True, **flags)
            except DevsError as error:
                notes.append(f"{error.message[:1].upper()}{error.message[1:]}.")
                flag = (
                    "markers" if isinstance(error, ConflictError) else (error.hint or "").partition("this with --")[2]
                )
                if not flag or flag in flags:
                    return None
                flags[flag] = True
            else:
                return " ".join([f"devs undo {step}", *(f"--{flag}" for flag in flags)])

    def _result(self, low: int, high: int) -> Bisection:
        store = self._store
        suspects = list(dict.fromkeys(state.step_id for state in self._states[low + 1 : high + 1]))
        culprit = Timeline(store).show(suspects[0], files=100) if len(suspects) == 1 else None
        notes = []
        if culprit and not all(change.certain for change in culprit.files):
            notes.append("Some of its changes are uncertain: another step may have made them.")
        if culprit and culprit.undone:
            notes.append("That step has been undone since.")
        if store.location.root + "/" in shlex.join(self._command):
            notes.append("The command names a path in your project, which is the same for every state tried.")
        undo = self._way_back(culprit.id, notes) if culprit and not culprit.undone else None
        return Bisection(
            step=culprit.id if culprit else None,
            suspects=suspects,
            culprit=culprit,
            prompt=log.payload_of(store, culprit.prompt_id).get("text") if culprit else None,
            undo=undo,
            output=self._trials[high].output,
            trials=list(self._trials.values()),
            linked=[paths.escape(path) for path in self._links],
            notes=notes,
        )
