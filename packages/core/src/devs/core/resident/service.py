"""The resident recorder, as the API and `devs watch` see it."""

import os
import time
from collections.abc import Callable

from devs.core.base.errors import BusyError
from devs.core.base.locate import require_recorder
from devs.core.client import control


class Resident:
    """The resident of the workspace around `path`. It does not open the recorder, so it works beside a damaged one."""

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        self._location = require_recorder(os.fspath(path or os.getcwd()))

    @property
    def root(self) -> str:
        return self._location.root

    def is_running(self) -> bool:
        return control.running(self._location) is not None

    def stop(self) -> bool:
        """End it, and return whether there was one. The next hook starts another."""
        return control.stop(self._location)

    def run(self, on_ready: Callable[[], None] | None = None) -> str:
        """Be the resident, in place of any other, until a signal or the recorder's end; then return why it ended.

        Call it in the main thread. `on_ready` is called once hooks can reach it.
        """
        from devs.core.resident.server import serve

        for _ in range(100):
            if (lock := control.claim(self._location)) is not None:
                try:
                    return serve(self._location, lock, by_hand=True, on_ready=on_ready)
                finally:
                    control.release(lock)
            self.stop()
            time.sleep(0.01)
        raise BusyError("another resident recorder keeps starting", "devs watch --stop")
