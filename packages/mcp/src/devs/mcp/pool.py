"""Open recorders, each lent to one thread at a time."""

import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from devs.core import Recorder

_KEPT_SECONDS = 10  # a recorder reads the settings, and checks the file's format, only when it is opened


class RecorderPool:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle: dict[str, list[tuple[float, Recorder]]] = defaultdict(list)

    @contextmanager
    def lend(self, directory: str) -> Iterator[Recorder]:
        opened_at, recorder = self._take(directory)
        try:
            yield recorder
        finally:
            with self._lock:
                self._idle[directory].append((opened_at, recorder))

    def close(self) -> None:
        with self._lock:
            while self._idle:
                for _, recorder in self._idle.popitem()[1]:
                    recorder.close()

    def _take(self, directory: str) -> tuple[float, Recorder]:
        while idle := self._pop(directory):
            opened_at, recorder = idle
            if time.monotonic() - opened_at < _KEPT_SECONDS and not recorder.served.is_replaced:
                recorder.catch_up()
                return idle
            recorder.close()
        return time.monotonic(), Recorder.open(directory, origin="mcp")

    def _pop(self, directory: str) -> tuple[float, Recorder] | None:
        with self._lock:
            return self._idle[directory].pop() if self._idle[directory] else None
