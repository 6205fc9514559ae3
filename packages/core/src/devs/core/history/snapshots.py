"""Save points."""

from devs.core.base.errors import DevsError
from devs.core.capture import spool
from devs.core.capture.observe import observing
from devs.core.history.lookup import as_text
from devs.core.history.models import Snapshot
from devs.core.history.times import parse_time
from devs.core.store import log
from devs.core.store.events import files as file_events
from devs.core.store.store import Store

_MAX_NAME_LENGTH = 100


def take_snapshot(store: Store, name: str | None = None, message: str | None = None) -> Snapshot:
    if name is not None:
        _check_name(store, name)
    spool.drain(store)
    with observing(store, full=True) as observation:
        observation.attribute()
        taken = "SELECT step_id FROM snapshot_rows WHERE name = ? AND workspace_id = ?"
        if earlier := store.value(taken, name, store.workspace_id):
            raise DevsError(f"step {earlier} is already the snapshot {name!r}", f"devs snapshot {name}-2")
        step = log.append(
            store, file_events.snapshot(name, message, store.author), step=log.NEW_STEP, session=store.acting_session
        )
    return describe_snapshot(store, step)


def describe_snapshot(store: Store, step: int) -> Snapshot:
    """Of one just taken: its count of files is the present one."""
    name, message, author, at = store.row("SELECT name, message, author, at FROM snapshots WHERE step_id = ?", step)
    count = "SELECT count(*) FROM current_files WHERE workspace_id = ? AND length(sha256)"
    return Snapshot(
        step=step, name=name, message=message, author=author, at=at, files=store.value(count, store.workspace_id)
    )


def _check_name(store: Store, name: str) -> None:
    if name.strip().lstrip("+-").replace(".", "", 1).isdecimal() or parse_time(name):
        fault = "would read as a step number or a time"
    elif ":" in name:
        fault = "holds a colon"
    elif not (0 < len(name) <= _MAX_NAME_LENGTH and name.isprintable() and name == name.strip() == as_text(name)):
        fault = f"is not 1 to {_MAX_NAME_LENGTH} printable characters"
    elif store.masker.text(name) != name:
        name, fault = store.masker.text(name), "looks like a secret"
    else:
        return
    raise DevsError(f"the snapshot name {name[:_MAX_NAME_LENGTH]!r} {fault}", "devs snapshot before-refactor")
