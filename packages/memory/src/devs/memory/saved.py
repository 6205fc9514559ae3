"""The last query of each command, kept per project for `--resume`."""

import json
import os
from collections.abc import Callable
from typing import NamedTuple

from devs.core import BusyError, locked, set_aside, write_atomically

_FILE_NAME = "queries.json"
_LOCK_WAIT_SECONDS = 2


class SavedQuery(NamedTuple):
    text: str
    is_regex: bool = False


class SavedQueries:
    """Trouble with the file is passed to `warn`, and never stops a search."""

    def __init__(self, devs_dir: str, mask: Callable[[str], str], warn: Callable[[str], None]) -> None:
        self._path = os.path.join(devs_dir, _FILE_NAME)
        self._mask = mask
        self._warn = warn

    def last(self, command: str) -> SavedQuery:
        """An empty one if none is saved."""
        return self._read().get(command, SavedQuery(""))

    def save(self, command: str, query: SavedQuery) -> None:
        """Keep a query that found something. An empty one, or one that holds a secret, leaves the last in place."""
        if not query.text.strip() or self._mask(query.text) != query.text or self.last(command) == query:
            return
        try:
            with locked(f"{self._path}.lock", _LOCK_WAIT_SECONDS):
                queries = {name: saved._asdict() for name, saved in (self._read() | {command: query}).items()}
                write_own_file(self._path, json.dumps(queries, indent=2).encode())
        except (OSError, BusyError) as error:
            self._warn(f"the query was not saved: {error}")

    def _read(self) -> dict[str, SavedQuery]:
        try:
            with open(self._path, "rb") as file:
                queries = {name: SavedQuery(**fields) for name, fields in json.load(file).items()}
            if all(isinstance(query.text, str) for query in queries.values()):
                return queries
        except FileNotFoundError:
            return {}
        except (OSError, ValueError, TypeError, AttributeError, RecursionError):
            pass
        kept = set_aside(self._path)
        self._warn("the saved queries could not be read" + (f"; the file is kept as {kept}" if kept else ""))
        return {}


def write_own_file(path: str, data: bytes) -> None:
    """Replace a file in `.devs/`. A link there, which may have come with a clone, must not aim the write elsewhere."""
    if os.path.islink(path):
        os.unlink(path)
    write_atomically(path, data, 0o600)
