"""The lock that keeps pruning, erasing, backing up and recovering apart."""

import os
from contextlib import AbstractContextManager

from devs.core.base.atomic import locked
from devs.core.base.locate import Location

WAIT_SECONDS = 120.0


def upkeep_lock(location: Location, wait_seconds: float = WAIT_SECONDS) -> AbstractContextManager[None]:
    """Take it before any workspace's lock."""
    return locked(os.path.join(location.recorder_dir, "upkeep.lock"), wait_seconds)
