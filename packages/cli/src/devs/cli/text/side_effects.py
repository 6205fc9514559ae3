"""What a step did beyond the recorded files."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from click import style

from devs.cli.text.terminal import dim, safe, size

if TYPE_CHECKING:
    from devs.core import StepEffect


def effect_lines(effects: Sequence[StepEffect], most: int | None = None) -> Iterator[str]:
    """Losses come first."""
    shown = sorted(effects, key=lambda one: not one.destructive)[:most]
    for one in shown:
        line = f"{dim(safe(one.kind) + ':')} "
        line += f"{style(safe(one.change), fg='red' if one.destructive else 'yellow')} {safe(one.target)}"
        if remarks := ", ".join(filter(None, (size(one.size) if one.size else None, one.note and safe(one.note)))):
            line += dim(f"  ({remarks})")
        if one.destructive and not one.restorable:
            line += style("  [cannot be undone]" if one.kind == "irreversible" else "  [not protected]", fg="red")
        yield line
    if len(effects) > len(shown):
        yield dim(f"… and {len(effects) - len(shown):,} more")
