"""TODO.md, as a view of the current plan.

Its last line holds a digest of the rest and of the workspace's random id. So a file that someone has edited, or that
came from another checkout, is known not to be ours, whatever has been restored in between.
"""

import os
import stat
from hashlib import sha256

from devs.core.base.atomic import write_atomically
from devs.core.base.errors import DevsError
from devs.core.capture.observe import observing
from devs.core.plans import plan_log
from devs.core.store import log
from devs.core.store.derive.plans import PlanRow
from devs.core.store.events import files as file_events
from devs.core.store.events import work as work_events
from devs.core.store.store import Store

NAME = "TODO.md"
PATH = NAME.encode()
_SEAL = b"<!-- Kept current by `devs plan todo` until it is edited or deleted. "
_LARGEST = 16 * 1024 * 1024


def write(store: Store, plan: PlanRow, *, dry_run: bool) -> tuple[str, bool]:
    """The text, and whether the file had to be written."""
    with store.lock():
        present = _read(store)
        if present is not None and not is_ours(store, present):
            raise DevsError(
                f"{NAME} was written or edited by someone else, so it is left alone",
                f"move it away, or take its tasks first: devs plan new --from {NAME}",
            )
        wanted = _sealed(store, _render(plan))
        return wanted.decode(), not dry_run and wanted != present and _replace(store, present, wanted)


def refresh(store: Store) -> list[str]:
    """Bring the file up to date if it is ours. Returns warnings."""
    present = _read(store)
    if not present or _SEAL not in present:
        return []
    if not is_ours(store, present):
        return [f"{NAME} was edited, so it is no longer kept current. Move it away and run `devs plan todo`."]
    try:
        plan = plan_log.current(store)
        if plan and (wanted := _sealed(store, _render(plan))) != present:
            with store.lock():
                _replace(store, present, wanted)
    except (OSError, DevsError) as error:
        return [f"{NAME} could not be brought up to date: {error}"]
    return []


def is_ours(store: Store, data: bytes) -> bool:
    return data == _sealed(store, data.rpartition(_SEAL)[0])


def _replace(store: Store, present: bytes | None, wanted: bytes) -> bool:
    """The change goes to a step of the plan. As part of an open tool call, it would get in the way of undoing that."""
    with observing(store):
        pass
    if _read(store) != present:
        return False
    write_atomically(os.path.join(store.location.root, NAME), wanted)
    with observing(store) as observation:
        changes = observation.take({PATH})
        observation.attribute()
        last = store.row(
            "SELECT s.id, s.kind FROM event_log e JOIN step_rows s ON s.id = e.step_id WHERE e.id = ?"
            " AND s.workspace_id = ? AND NOT s.changed",
            log.last_event_id(store),
            store.workspace_id,
        )
        if changes and last and last[1] == "plan":
            log.append(store, file_events.changed(), step=last[0], changes=changes)
        elif changes:
            log.append(store, work_events.todo_written(NAME), step=log.NEW_STEP, changes=changes)
    return True


def _read(store: Store) -> bytes | None:
    """None if there is nothing at the path; empty for what cannot be ours, such as a link."""
    path = os.path.join(store.root, PATH)
    try:
        status = os.lstat(path)
        if not stat.S_ISREG(status.st_mode) or status.st_size > _LARGEST:
            return b""
        with open(path, "rb") as file:
            return file.read()
    except FileNotFoundError:
        return None
    except OSError:
        return b""


def _sealed(store: Store, body: bytes) -> bytes:
    uid = store.value("SELECT uid FROM workspace_rows WHERE id = ?", store.workspace_id)
    return body + _SEAL + sha256(uid.encode() + body).hexdigest()[:16].encode() + b" -->\n"


def _render(plan: PlanRow) -> bytes:
    lines = [f"# {' '.join(plan.title.split())}", ""]
    if plan.status == "discarded":
        lines += ["This plan was discarded.", ""]
    if plan.overview:
        lines += [plan.overview, ""]
    for task in plan.tasks:
        remark = "" if task.status in ("pending", "done") else f" ({task.status})"
        lines.append(
            f"- [{'x' if task.status == 'done' else ' '}] {task.number}. {' '.join(task.title.split())}{remark}"
        )
        lines += [f"  {line}".rstrip() for line in task.description.splitlines()]
        if task.files:
            lines.append(f"  Files: {', '.join(task.files)}")
        if task.depends_on:
            lines.append(f"  Depends on: {', '.join(map(str, task.depends_on))}")
    return "\n".join([*lines, "", ""]).encode()
