"""What a rename over a file loses besides its bytes: its place in a running program, and its hard links."""

import os
import stat
from collections import defaultdict
from collections.abc import Iterable

from devs.core.files import identities
from devs.core.files.writeback import Write
from devs.core.history.lookup import path_argument
from devs.core.platform import open_files
from devs.core.store.store import Store
from devs.core.undo import hints
from devs.core.undo.write_plan import WritePlan


def in_use(store: Store, writes: Iterable[Write]) -> dict[bytes, str]:
    """By path, why it must be left. What a process writes to a file that was replaced or deleted is lost."""
    files = {store.root + b"/" + write.path: write.path for write in writes if write.old and write.old.is_file}
    return {
        files[path]: f"process {', '.join(map(str, sorted(pids)))} has it open for writing"
        for path, pids in open_files.writers(files).items()
    }


def leave_open_files(plan: WritePlan, kind: str) -> None:
    """That goes for one with a conflict too: a server's log has always changed again."""
    wanted = {path: Write(path, plan.current(path), None) for path in plan.conflicts} | plan.writes
    for path, reason in in_use(plan.store, wanted.values()).items():
        plan.writes.pop(path, None)
        plan.conflicts.pop(path, None)
        steps = [step for step, paths in plan.reverses.items() if path in paths]
        if kind == "undo" and steps and not plan.lines:
            # It counts as undone, so that a server's log does not hold up every later undo.
            again = f"devs restore {min(steps)} --before {path_argument(plan.store, path)}"
            plan.omitted[path] = f"{reason}; once that has ended, to drop all written since: {again}"
        else:
            plan.reverses_lines = defaultdict(set, {s: p - {path} for s, p in plan.reverses_lines.items()})
            plan.postpone(path, f"{reason}; once that has ended, run the same command")


def name_split_links(plan: WritePlan) -> None:
    """Names of one file stay linked only if all get the same new version."""
    groups: dict[tuple[int, int, int], list[Write]] = defaultdict(list)
    for write in plan.writes.values():
        if write.old and write.old.is_file and write.new:
            try:
                status = os.lstat(plan.store.root + b"/" + write.path)
            except OSError:
                continue
            if stat.S_ISREG(status.st_mode) and status.st_nlink > 1:
                groups[status.st_dev, status.st_ino, status.st_nlink].append(write)
    split = [
        write.path
        for (_, _, names), writes in groups.items()
        if len(writes) < names or len({write.new for write in writes}) > 1
        for write in writes
    ]
    split += [w.path for w in plan.writes.values() if w.old is None and identities.of(plan.store, w.path).is_linked]
    if split:
        plan.notes.append(f"No longer hard-linked to their other names, which are not changed: {hints.listed(split)}")
