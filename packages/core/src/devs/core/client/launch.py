"""Starting a resident in the background."""

import os
import time

from devs.core.base.locate import Location
from devs.core.client import control, protocol
from devs.core.platform.spawn import start_detached
from devs.core.store.store import Store

_RESTART_SECONDS = 3  # after a start that did not end well, so that a broken resident is not started by every hook
_SYSTEM_VARIABLES = (b"LANG", b"LC_ALL", b"LC_CTYPE", b"TZ", b"TMPDIR", b"LD_LIBRARY_PATH")
_PYTHON_VARIABLES = (b"PYTHONPATH", b"PYTHONHOME", b"PYTHONUTF8", b"PYTHONUSERBASE", b"PYTHONPYCACHEPREFIX")


def start(store: Store) -> bool:
    """Start a resident in the background if one is wanted and there is none. It does not wait, and never raises."""
    if not store.settings.watch:
        return False
    try:
        descriptor = control.claim(store.location)
        if descriptor is None:
            return False
        try:
            status = os.fstat(descriptor)
            if (status.st_size and 0 <= time.time() - status.st_mtime < _RESTART_SECONDS) or control.obstacle(store):
                return False
            control.make_socket_folder(store.location)
            control.announce_start(descriptor)
            _spawn(store.location, descriptor)
        finally:
            os.close(descriptor)
    except Exception:
        return False
    return True


def _spawn(location: Location, lock: int) -> None:
    """The lock is handed over, so that many hooks at once start one resident, and `stop` cannot miss it."""
    names = _SYSTEM_VARIABLES + _PYTHON_VARIABLES
    environment = protocol.shared_variables() | {name: os.environb[name] for name in names if name in os.environb}
    start_detached("-m", "devs.core.resident", location.root, environment=environment, hand_over=lock)
