"""Keeping on disk what `mv` brought from an ignored folder or from outside, since it may be the only copy."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime

from devs.core.guard import shell
from devs.core.history import states
from devs.core.history.lookup import path_argument
from devs.core.history.states import Observed
from devs.core.protect.vault import Vault
from devs.core.store import log, queries, side_effects
from devs.core.store.queries import StepRow
from devs.core.store.rows import Change
from devs.core.undo.write_plan import WritePlan

_CLOCK_TICK = 0.02  # seconds by which the time on a file can lag behind the clock
_MAKING_NO_FILE = ("mv", "cd", "mkdir", "rmdir", "rm", "ls", "echo", "cat", "head", "wc", "pwd", "chmod", "test", "[")


def keep_moved_in(plan: WritePlan, taken_back: Iterable[Observed]) -> None:
    """Leave each such file where it came in, whatever the steps being taken back did to it afterwards."""
    store = plan.store
    by_step: dict[int, list[Change]] = defaultdict(list)
    moved_on: dict[bytes, set[bytes]] = defaultdict(set)  # by content, the paths that came to hold it
    replaced, first_seen = set(), []
    for _, step_id, change in taken_back:
        if change.new and change.new.is_file and change.new.size and change.new.sha256:
            if change.alters_disk:
                by_step[step_id].append(change)
                moved_on[change.new.sha256].add(change.path)
            elif change.old is None:
                first_seen.append(change)
        if change.old:
            replaced.add((change.path, change.old.sha256))
    for change in first_seen:  # as in a folder that was ignored until it was renamed
        assert change.new and change.new.sha256
        was_moved = change.new.sha256 in moved_on and (change.path, change.new.sha256) in replaced
        if was_moved and plan.paths.takes(change.path) and plan.current(change.path) is None:
            plan.set(change.path, change.new)
    for step_id, changes in by_step.items():
        command = log.payload_of(store, step_id).get("command") or ""
        step = queries.step(store, step_id) if re.search(r"(?<![\w.-])mv\s", command) else None
        for change in _moved_in(plan, step, command, changes, moved_on) if step else ():
            path, write = change.path, plan.writes.get(change.path)
            is_there = plan.current(path) == change.new
            is_lost = write if is_there else change.new and (path, change.new.sha256) in replaced
            if is_lost and plan.paths.takes(path) and not (write and write.new == change.new):
                plan.writes.pop(path, None)
                plan.set(path, change.new)
                plan.omitted[path] = (
                    f"step {step_id} moved it here from a place that is not recorded, so it may be the only copy; "
                    f"to delete it: devs undo {step_id} --force -- {path_argument(store, path)}"
                )


def _moved_in(
    plan: WritePlan, step: StepRow, command: str, changes: list[Change], moved_on: dict[bytes, set[bytes]]
) -> Iterator[Change]:
    """`mv` keeps a file's time, which tells it from one that the command made."""
    whole = [one.change for one in states.changes_of_step(plan.store, step)]
    from_recorded = {change.old.sha256 for change in whole if change.old}
    prompt, put_back = queries.prompt_of(plan.store, step.id), _put_back_by_the_vault(plan, step)
    for change in changes:
        assert change.new and change.new.sha256
        if change.new.sha256 in from_recorded:
            continue
        # An agent often rewrites a file through a temporary one, which it made earlier in the turn.
        began = datetime.fromisoformat((prompt or step).at if change.old else step.at).timestamp()
        times = list(_modified_times(plan, moved_on[change.new.sha256], change.new.sha256))
        if any((change.new.size, time) in put_back for time in times):
            continue
        is_older = bool(times) and min(times) / 1e9 < began - _CLOCK_TICK
        is_undated = _was_rewritten(plan, change.path) if times else change.old is None
        if is_older or (is_undated and _only_moves(command) and all(size != change.new.size for size, _ in put_back)):
            yield change


def _was_rewritten(plan: WritePlan, path: bytes) -> bool:
    """Whether devs last wrote it, as when it took back a later `mv`. Its time then tells nothing."""
    kind = plan.store.value(
        "SELECT s.kind FROM change_log c JOIN step_rows s ON s.id = c.step_id WHERE c.workspace_id = ? AND c.path = ?"
        " ORDER BY c.event_id DESC LIMIT 1",
        plan.store.workspace_id,
        path,
    )
    return kind in ("undo", "redo", "restore")


def _put_back_by_the_vault(plan: WritePlan, step: StepRow) -> set[tuple[int, int]]:
    """The size and time of each file that this plan returns to where the step took it from."""
    vault = Vault(plan.store.location)
    planned = {action.key for action in plan.actions} - plan.effects_left - plan.postponed
    effects = (one.effect for one in side_effects.of_step(plan.store, step.id))
    entries = (vault.entry(one.entry) for one in effects if one.restorable and one.key in planned)
    return {(item.size, item.mtime_ns) for entry in entries if entry for item in entry.items if item.content}


def _modified_times(plan: WritePlan, paths: Iterable[bytes], sha256: bytes) -> Iterator[int]:
    for path in paths:
        if (current := plan.current(path)) and current.sha256 == sha256:
            with suppress(OSError):
                yield os.lstat(plan.store.root + b"/" + path).st_mtime_ns


def _only_moves(command: str) -> bool:
    """For a file that has been changed or deleted since: whether the command cannot have made it."""
    try:
        simple = shell.commands(command)
    except ValueError:
        return False
    programs = (one.words[1:] if one.words[:1] == ["sudo"] else one.words for one in simple)
    is_redirected = any(one.output_is_redirected for one in simple)
    return not is_redirected and all(words and words[0] in _MAKING_NO_FILE for words in programs)
