"""What connecting or disconnecting agents did."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from devs.cli.text.terminal import dim, safe

if TYPE_CHECKING:
    from devs.core import Connection


def connection_lines(connections: Sequence[Connection], verb: str) -> Iterator[str]:
    for one in connections:
        state = verb if one.changed else "Did not connect" if one.skipped else "Already connected:"
        yield f"{state} {one.agent} {dim(safe(f'({one.scope}: ' + ', '.join(one.files) + ')'))}"
        yield from (f"  To do: {safe(todo)}" for todo in one.todo)
