"""What `status` says about upkeep."""

import os
from contextlib import suppress

from devs.core import diagnostics
from devs.core.base import clock, survivors
from devs.core.git.exclusion import tracked_warning
from devs.core.maintenance.wal import held_wal_warning
from devs.core.store.store import Store

_RECENT_SECONDS = 7 * 86400


def warnings(store: Store) -> list[str]:
    location, folder, since = store.location, store.survivor_folder, clock.ago(_RECENT_SECONDS)
    found = list(filter(None, (tracked_warning(location.project), held_wal_warning(store))))
    found += [
        f"At step {step}, devs {summary}."
        for step, summary in store.rows(
            "SELECT id, summary FROM step_rows WHERE kind = 'recover' AND at >= ? ORDER BY id DESC LIMIT 1", since
        )
    ]
    if survivors.read_note(folder, survivors.MISSED_HEAD):
        found.append("The record lacks events that it once had. See `devs verify`, then `devs recover`.")
    if not os.path.isdir(folder):
        found.append(f"The recorder has no survivor in {survivors.survivors_dir()}, so deleting .devs/ would lose it.")
    elif os.stat(location.state_path).st_nlink == 1:
        found.append(
            f"The survivor in {survivors.survivors_dir()} cannot be hard-linked to the recorder, so it is only a"
            " periodic backup. Set XDG_STATE_HOME to a folder on the project's file system."
        )
    failures = diagnostics.recent(location.recorder_dir, event="upkeep_failed", since=clock.ago(86400))
    return found + [f"Retention or the periodic backup failed: {failure.get('error')}" for failure in failures[-1:]]


def file_sizes(folders: list[str]) -> dict[tuple[int, int], int]:
    """By inode, so that hard links count once."""
    sizes = {}
    for top in folders:
        for folder, _, files in os.walk(top):
            for name in files:
                with suppress(OSError):
                    status = os.lstat(os.path.join(folder, name))
                    sizes[status.st_dev, status.st_ino] = status.st_size
    return sizes
