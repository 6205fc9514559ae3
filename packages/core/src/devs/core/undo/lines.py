"""Narrowing an undo to the hunks that touch some lines."""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterable
from hashlib import sha256
from typing import NamedTuple

from devs.core.base import paths
from devs.core.base.errors import ConflictError, DamagedError, DevsError
from devs.core.diff import hunks, weave
from devs.core.diff.hunks import Span
from devs.core.files.writeback import Write
from devs.core.history import lookup, net, states, turns
from devs.core.history.lookup import PathRef
from devs.core.history.models import Hunk
from devs.core.history.states import Observed
from devs.core.store.queries import StepRow
from devs.core.store.rows import Version
from devs.core.store.store import Store
from devs.core.undo.hunks import FileHunks, HunkPlan, hunks_of, is_folder_write

# "PATH:START-END" or "PATH:LINE"; a path with its first and last line; or a hunk, which must still be as it was listed.
LinesRef = str | tuple[PathRef, int, int] | Hunk

_LINES = re.compile(r"(.+):([0-9]{1,18})(?:-([0-9]{1,18}))?", re.DOTALL)
_SESSIONS_OF_PATH = (
    "SELECT DISTINCT s.session_id FROM change_log c INDEXED BY change_by_path JOIN step_rows s ON s.id = c.step_id"
    " WHERE c.workspace_id = ? AND path = ? AND s.kind = 'tool' ORDER BY event_id DESC LIMIT 3"
)


class LineRange(NamedTuple):
    path: bytes
    first: int
    last: int
    patch: str | None = None

    def __str__(self) -> str:
        return f"{paths.escape(self.path)}:{self.first}" + (f"-{self.last}" if self.last != self.first else "")


def find_lines(store: Store, refs: Iterable[LinesRef]) -> list[LineRange]:
    found = []
    for ref in refs:
        if isinstance(ref, Hunk):
            lines = LineRange(lookup.find_path(store, ref.path), ref.start, ref.end, ref.patch)
        elif not isinstance(ref, str):
            lines = LineRange(lookup.find_path(store, ref[0]), ref[1], ref[2])
        elif match := _LINES.fullmatch(ref):
            lines = LineRange(lookup.find_path(store, match[1]), int(match[2]), int(match[3] or match[2]))
        else:
            raise DevsError(f"{ref!r} is not PATH:START-END, such as app.py:10-14", "devs undo --help")
        if not (lines.path and 1 <= lines.first <= lines.last):
            raise DevsError(f"{lines} is no range of lines in a file: they count up from 1", "devs undo --help")
        found.append(lines)
    return found


def keep_to_lines(plan: HunkPlan, steps: list[StepRow], wanted: list[LineRange]) -> HunkPlan:
    """Cut down a plan that takes back all that the steps did to those files."""
    by_path = net.standing_by_path(plan.store, steps)
    ranges: dict[bytes, list[LineRange]] = defaultdict(list)
    for lines in wanted:
        ranges[lines.path].append(lines)
    taken, whole = [], set()
    for path, asked in sorted(ranges.items()):
        if path in plan.omitted:
            continue
        write = plan.writes.get(path)
        if write is None or is_folder_write(write):
            raise untouched(plan, steps, asked[0])
        file = FileHunks(plan, path, write.old, write.new)
        chosen = sorted({span for lines in asked for span in _chosen(plan, steps, file, lines)})
        taken += [str(LineRange(path, *span.lines)) for span in chosen]
        if len(chosen) == len(file.spans) and path not in plan.overtaken:
            whole.add(path)
        else:
            _take_part(plan, file, chosen, by_path[path])
    # The folders on the way go or come only with a whole file.
    kept = {*ranges, *(folder for path in whole for folder in paths.ancestors(path))}
    plan.writes = {path: write for path, write in plan.writes.items() if path in kept}
    for step, reversed_paths in list(plan.reverses.items()):
        if reversed_paths - kept:
            plan.in_part.add(step)
            reversed_paths &= kept
        if not (reversed_paths or step in plan.reverses_lines):
            del plan.reverses[step]
    numbers = sorted(plan.reverses)
    of_steps = f"step {numbers[0]}" if len(numbers) == 1 else f"{len(numbers)} steps"
    plan.lines = taken
    if taken:
        plan.summary = f"undo {', '.join(taken) if len(taken) <= 4 else f'{len(taken)} hunks'} of {of_steps}"
    plan.always_record = False
    plan.actions = []
    return plan


def untouched(plan: HunkPlan, steps: list[StepRow], lines: LineRange) -> DevsError:
    """Why there is nothing to take back at these lines, and what would work."""
    store, quoted = plan.store, shlex.quote(str(lines))
    which = f"step {steps[0].id} has no change" if len(steps) == 1 else "those steps have no change"
    cause = f"{which} left to undo at {lines}"
    if lines.path in plan.overtaken:
        cause += "; some lines of that file were changed again since"
    for session in store.column(_SESSIONS_OF_PATH, store.workspace_id, lines.path):
        changes = net.standing_by_path(store, turns.changing_calls(store, turns.of_session(store, session)))
        found = hunks_of(store, {lines.path: changes[lines.path]} if lines.path in changes else {})
        if any(hunk.start <= lines.last and lines.first <= hunk.end for hunk in found):
            return DevsError(
                f"{cause}; session {session[:8]} has one", f"devs undo --session {session[:8]} --lines={quoted}"
            )
    current = plan.current(lines.path)
    if current and current.is_file and current.sha256 and not store.was_private(lines.path):
        count = len(plan.read(current).splitlines())
        if lines.first <= count:
            return DevsError(cause, f"devs why {quoted}")
        cause += f": the file ends at line {count}"
    return DevsError(cause, f"devs log {shlex.quote(paths.escape(lines.path))}")


def _chosen(plan: HunkPlan, steps: list[StepRow], file: FileHunks, lines: LineRange) -> list[Span]:
    found = hunks.touching(file.spans, lines.first, lines.last)
    if lines.patch is not None:
        found = [span for span in found if span.lines == lines[1:3] and file.describe(span).patch == lines.patch]
        if not found:
            raise ConflictError(f"{lines} has changed since its hunks were listed", "choose the hunks again")
    if not found:
        raise untouched(plan, steps, lines)
    return found


def _take_part(plan: HunkPlan, file: FileHunks, chosen: list[Span], observed: list[Observed]) -> None:
    path = file.path
    current = plan.writes[path].old
    if current and not file.is_whole:
        data = hunks.reverted(file.old, file.new, chosen)
        plan.new_contents[digest := sha256(data).digest()] = data
        plan.writes[path] = Write(path, current, Version(digest, current.mode, len(data)))
    steps = {step for step, reversed_paths in plan.reverses.items() if path in reversed_paths}
    authors = {span: found & steps or steps for span, found in _authors(plan, file, observed).items()}
    taken = {step for span in chosen for step in authors[span]}
    left = {step for span in set(file.spans).difference(chosen) for step in authors[span]}
    has_mode = {o.step_id for o in observed if o.change.old and o.change.new and o.change.old.mode != o.change.new.mode}
    for step in steps:
        if step in taken:
            plan.reverses_lines[step].add(path)
        if step not in taken or step in left | has_mode or path in plan.overtaken:
            plan.reverses[step].discard(path)
            plan.in_part.add(step)


def _authors(plan: HunkPlan, file: FileHunks, observed: list[Observed]) -> dict[Span, set[int]]:
    """For each hunk, the steps that added its lines or removed those that were there. Empty if that is not known."""
    found: dict[Span, set[int]] = {span: set() for span in file.spans}
    if file.is_whole or len({one.step_id for one in observed}) == 1:
        return found
    try:
        versions = []
        for _, step, change in observed:
            versions += [(weave.OTHER, plan.read(states.before(change))), (step, plan.read(change.new))]
    except DamagedError:
        return found
    at_line: dict[int, set[int]] = defaultdict(set)
    before_line: dict[int, set[int]] = defaultdict(set)
    number = 0
    for line in weave.weave(versions[0][1], [*versions[1:], (weave.OTHER, b"".join(file.new))]):
        if line.removed_by is None:
            at_line[number].add(line.added_by)
            number += 1
        else:
            before_line[number] |= {line.added_by, line.removed_by}
    for span, authors in found.items():
        authors.update(*(at_line[number] for number in range(span.new_start, span.new_end)))
        authors.update(*(before_line[number] for number in range(span.new_start, span.new_end + 1)))
    return found
