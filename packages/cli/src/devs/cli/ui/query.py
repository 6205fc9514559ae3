"""What comes with a question."""

import json
from collections.abc import Mapping
from contextlib import suppress

from devs.core import DevsError

Query = Mapping[str, str]


def number(query: Query, name: str) -> int | None:
    text = query.get(name)
    if text is not None and not (text.isascii() and text.isdecimal() and len(text) < 19):
        raise DevsError(f"{name} must be a number")
    return None if text is None else int(text)


def whole_paths(query: Query) -> list[str]:
    """The files whose diffs are wanted to their last line."""
    with suppress(ValueError):
        if isinstance(paths := json.loads(query.get("whole", "[]")), list):
            return paths
    raise DevsError("whole must be a JSON list of paths")
