"""The JSON files of this resource. An entry's root is its repository, and `git.json` says what it holds."""

import json
import os
from hashlib import sha256

from devs.core.base import paths
from devs.core.git.dirs import read_quietly
from devs.core.protect.vault import Entry
from devs.core.store.rows import Json

KIND = "git"
GONE = "its copy is no longer in the vault"


def load(path: bytes) -> Json:
    """Empty if the file is missing or damaged."""
    try:
        return dict(json.loads(read_quietly(path)))
    except (ValueError, TypeError):
        return {}


def save(path: bytes, value: Json) -> None:
    with open(path + b".new", "w", encoding="ascii") as file:
        file.write(json.dumps(value))
    os.replace(path + b".new", path)


def facts_of(entry: Entry) -> Json:
    return load(entry.file("git.json"))


def finish(entry: Entry, facts: Json) -> str:
    save(entry.file("git.json"), facts)
    entry.write()
    return entry.id


def shown(workspace: bytes, path: bytes) -> str:
    """Relative inside the workspace, so that it follows a project that is moved."""
    return paths.escape(path.removeprefix(workspace + b"/") if path != workspace else b".")


def located(workspace: bytes, name: str) -> bytes:
    return os.path.normpath(os.path.join(workspace, paths.unescape(name)))


def key_of(workspace: bytes, repository: bytes) -> str:
    """What a repository's folders in the vault are named after."""
    return sha256(shown(workspace, repository).encode()).hexdigest()[:16]
