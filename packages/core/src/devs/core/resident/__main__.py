"""The resident that a hook starts. It is given the workspace's root, and inherits the lock."""

import os
import sys

from devs.core import diagnostics
from devs.core.base.locate import find_recorder
from devs.core.client import control
from devs.core.platform.spawn import HANDED_DESCRIPTOR


def main(root: str) -> None:
    lock = HANDED_DESCRIPTOR
    os.set_inheritable(lock, False)
    control.announce(lock)
    location = find_recorder(root)
    if location is None or location.root != root:
        return
    try:
        from devs.core.resident.server import serve

        serve(location, lock, by_hand=False)
    except Exception as error:
        diagnostics.report(location.recorder_dir, "watch_failed", error=error)
    else:
        control.release(lock)


if __name__ == "__main__":
    main(sys.argv[1])
    os._exit(0)  # all is committed and closed
