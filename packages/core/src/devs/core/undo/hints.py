"""Words and commands for what undo says."""

import os
import shlex
from collections.abc import Iterable
from contextlib import suppress

from devs.core.base import paths
from devs.core.store.store import Store

_MAX_LISTED = 5


def path_argument(store: Store, path: bytes) -> str:
    """A path of the workspace, as a command that is pasted in the current directory must give it."""
    with suppress(OSError):
        if os.getcwdb() == store.root:
            return shlex.quote(paths.escape(b"./" + path if path.startswith(b"-") else path))
    return shlex.quote(paths.escape(store.root + b"/" + path))


def listed(found: Iterable[bytes]) -> str:
    names = sorted(map(paths.escape, set(found)))
    return ", ".join(names[:_MAX_LISTED]) + (f" and {len(names) - _MAX_LISTED} more" if names[_MAX_LISTED:] else "")


def steps(numbers: list[int]) -> str:
    if len(numbers) == 1:
        return f"step {numbers[0]}"
    if 1 < len(numbers) <= 6:
        return f"steps {', '.join(map(str, numbers))}"
    return f"{len(numbers)} steps" + (f" from {numbers[0]} to {numbers[-1]}" if numbers else "")
