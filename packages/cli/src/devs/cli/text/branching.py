"""What the workspace and git commands share."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from click import style

from devs.cli.text.terminal import safe

if TYPE_CHECKING:
    from devs.core import Omission


def closing_lines(omitted: Sequence[Omission], notes: Sequence[str]) -> Iterator[str]:
    yield from (f"  {style('!', fg='red')} {safe(one.path)}: {safe(one.reason)}" for one in omitted)
    yield from map(safe, notes)
