"""`projects.json` in the user's state directory: every project that has had a recorder on this machine."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from devs.core.base import clock, paths
from devs.core.base.atomic import locked, set_aside, write_atomically
from devs.core.base.errors import DevsError
from devs.core.base.locate import project_id
from devs.core.platform.userdirs import state_dir
from devs.core.store.rows import Json
from devs.core.store.store import Store

VERSION = 1
_TEXTS = ("id", "name", "path", "machine", "created", "last_seen")
_WAIT_SECONDS = 5


@contextmanager
def editing() -> Iterator[dict[str, Json]]:
    """The entries by id, under the lock. What the block changes is written by atomic rename."""
    os.makedirs(state_dir(), 0o700, exist_ok=True)
    path = os.path.join(state_dir(), "projects.json")
    with locked(f"{path}.lock", _WAIT_SECONDS):
        entries = _read(path)
        before = _text(entries)
        yield entries
        if (after := _text(entries)) != before:
            write_atomically(path, after.encode(), 0o600)


def note(store: Store) -> None:
    """Add the project to the list. Failures are ignored, since `devs projects` also reads the survivors."""
    with suppress(OSError, DevsError), editing() as entries:
        entry = describe(store)
        entries[entry["id"]] = entries.get(entry["id"], {}) | entry


def describe(store: Store) -> Json:
    workspaces = store.rows("SELECT name, path FROM workspace_rows WHERE removed_at IS NULL ORDER BY id")
    first, last = (store.value(f"SELECT recorded_at FROM event_log ORDER BY id {way} LIMIT 1") for way in ("", "DESC"))
    listed = [{"name": name, "path": path} for name, path in workspaces]
    return bare_entry(store.location.project, last or clock.now()) | {"workspaces": listed, "created": first or ""}


def bare_entry(project: str, seen: str) -> Json:
    path = paths.escape_absolute(project)
    fields = (project_id(project), os.path.basename(path), path, os.uname().nodename, seen, seen)
    return dict(zip(_TEXTS, fields, strict=True)) | {"workspaces": []}


def _text(entries: dict[str, Json]) -> str:
    return json.dumps({"version": VERSION, "projects": list(entries.values())}, indent=2) + "\n"


def _read(path: str) -> dict[str, Json]:
    try:
        with open(path, "rb") as file:
            saved = json.load(file)
        if saved["version"] > VERSION:
            raise DevsError(f"{path} was written by a newer release of devs", "upgrade devs")
        if all(map(_is_sound, saved["projects"])):
            return {entry["id"]: entry for entry in saved["projects"]}
    except FileNotFoundError:
        return {}
    except (ValueError, LookupError, TypeError, RecursionError):
        pass
    set_aside(path)
    return {}


def _is_sound(entry: Json) -> bool:
    texts = [entry[name] for name in _TEXTS] + [one[name] for one in entry["workspaces"] for name in ("name", "path")]
    return all(isinstance(text, str) and "\0" not in text for text in texts) and entry["id"].isascii()
