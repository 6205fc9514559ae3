"""Words and commands for what undo says."""

from collections.abc import Iterable

from devs.core.base import paths

_MAX_LISTED = 5


def listed(found: Iterable[bytes]) -> str:
    names = sorted(map(paths.escape, set(found)))
    return ", ".join(names[:_MAX_LISTED]) + (f" and {len(names) - _MAX_LISTED} more" if names[_MAX_LISTED:] else "")


def steps(numbers: list[int]) -> str:
    if len(numbers) == 1:
        return f"step {numbers[0]}"
    if 1 < len(numbers) <= 6:
        return f"steps {', '.join(map(str, numbers))}"
    return f"{len(numbers)} steps" + (f" from {numbers[0]} to {numbers[-1]}" if numbers else "")
