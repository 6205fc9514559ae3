"""Events that could not be committed in time: one file each in `.devs/spool`, taken in oldest first."""

import json
import os
import time
from contextlib import suppress
from typing import NamedTuple

from devs.core import diagnostics
from devs.core.agents.events import AgentEvent
from devs.core.base.atomic import set_aside
from devs.core.base.locate import Location
from devs.core.base.settings import load_settings
from devs.core.capture import intake, privacy, sessions
from devs.core.privacy.env_files import env_masker
from devs.core.privacy.payloads import clean
from devs.core.store.store import Store

_FREE_TEXT = ("text", "input", "output", "command", "details")


class PendingEvent(NamedTuple):
    """An event with what `intake.take` needs in order to try it again."""

    event: AgentEvent
    delivery: str
    process: sessions.Process | None


def put(location: Location, pending_event: PendingEvent, store: Store | None) -> None:
    """Write a masked event to the spool. Without `store`, private files are known only by their names."""
    root, event = os.fsencode(location.root), pending_event.event
    if event.tool and not event.id:
        event = event._replace(details={**(event.details or {}), "pairing": intake.pairing(event)})
    try:
        event = privacy.without_private_bodies(root, event, store)
        masker = store.masker if store else env_masker(root)
    except Exception:
        event, masker = privacy.without_private_bodies(root, event, None), env_masker(root)
    fields = event._asdict()
    fields |= clean(
        {name: fields[name] for name in _FREE_TEXT}, masker, load_settings(location.recorder_dir).max_text_size
    )

    folder = _folder(location)
    with suppress(FileExistsError):
        os.mkdir(folder, 0o700)
    path = os.path.join(folder, f"{time.time_ns():020d}-{os.urandom(4).hex()}")
    with open(os.open(path + ".part", os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
        json.dump({"event": fields, "delivery": pending_event.delivery, "process": pending_event.process}, file)
    os.rename(path + ".part", path + ".json")


def waiting(location: Location) -> list[str]:
    folder = _folder(location)
    try:
        return sorted(os.path.join(folder, name) for name in os.listdir(folder) if name.endswith(".json"))
    except OSError:
        return []


def drain(store: Store) -> None:
    """Take in what is waiting. A file goes only after its commit, and a repeat is harmless, so a kill loses nothing."""
    if not waiting(store.location):
        return
    with store.using(origin="hook"), store.lock():
        for path in waiting(store.location):
            _take(store, path)


def _take(store: Store, path: str) -> None:
    from devs.core.files.walk import check_deadline

    check_deadline(store)
    try:
        with open(path, "rb") as file:
            saved = json.load(file)
        event = AgentEvent(**{name: saved["event"][name] for name in AgentEvent._fields if name in saved["event"]})
        process = (saved["process"][0], saved["process"][1]) if saved["process"] else None
        intake.take(store, event, delivery=saved["delivery"], process=process, spooled=True)
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        diagnostics.report(store.location.recorder_dir, "hook_failed", error=error, kept=set_aside(path))
    else:
        os.unlink(path)


def _folder(location: Location) -> str:
    return os.path.join(location.devs_dir, "spool")
