"""`.devs/devs.log`: what went wrong where nobody was watching, as JSON lines."""

import json
import os
from contextlib import suppress
from typing import Any

from devs.core.base import clock
from devs.core.base.atomic import locked
from devs.core.base.errors import BusyError
from devs.core.privacy.payloads import clean
from devs.core.privacy.secrets import Masker

LOG_NAME = "devs.log"
MAX_LOG_SIZE = 1024 * 1024
_MAX_FIELD_SIZE = 8 * 1024
_ROTATION_WAIT_SECONDS = 0.1


def report(
    devs_dir: str, event: str, *, level: str = "warning", error: BaseException | None = None, **fields: Any
) -> None:
    """Append one masked line. Never raises, since whoever calls is already handling a failure."""
    with suppress(Exception):
        import structlog

        entry = {"at": clock.now(), "level": level, "event": event, "pid": os.getpid()}
        if error is not None:
            entry |= {"error": f"{type(error).__name__}: {error}", "exc_info": error}
        entry |= {name: value for name, value in fields.items() if name not in entry}
        processors = [structlog.processors.format_exc_info, _masked, structlog.processors.JSONRenderer()]
        # Built directly, so that a host program's own structlog configuration neither applies nor changes.
        structlog.BoundLogger(_LogFile(devs_dir), processors, entry).append()  # type: ignore[arg-type]


def recent(devs_dir: str, *, event: str | None = None, since: str | None = None) -> list[dict[str, Any]]:
    """The lines still kept, oldest first. `since` is a time as `clock` writes it, and is included."""
    path = os.path.join(devs_dir, LOG_NAME)
    entries = _read(f"{path}.1") + _read(path)
    return [entry for entry in entries if event in (None, entry.get("event")) and entry["at"] >= (since or "")]


def _masked(_logger: object, _method: str, entry: Any) -> Any:
    return clean(entry, Masker(), _MAX_FIELD_SIZE)


class _LogFile:
    def __init__(self, devs_dir: str) -> None:
        self._path = os.path.join(devs_dir, LOG_NAME)

    def append(self, line: str) -> None:
        data = line.encode() + b"\n"
        if self._is_full():
            with suppress(BusyError), locked(f"{self._path}.lock", _ROTATION_WAIT_SECONDS):
                if self._is_full():
                    os.replace(self._path, f"{self._path}.1")
        descriptor = os.open(self._path, os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW | os.O_NONBLOCK, 0o600)
        try:
            os.write(descriptor, data)  # one appending write, so lines of several processes never mix
        finally:
            os.close(descriptor)

    def _is_full(self) -> bool:
        try:
            return os.lstat(self._path).st_size >= MAX_LOG_SIZE
        except FileNotFoundError:
            return False


def _read(path: str) -> list[dict[str, Any]]:
    entries = []
    with suppress(OSError), open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        for line in file:
            with suppress(ValueError, RecursionError):
                entry = json.loads(line)
                if isinstance(entry, dict) and isinstance(entry.get("at"), str):
                    entries.append(entry)
    return entries
