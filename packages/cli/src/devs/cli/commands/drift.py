from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from devs.cli.context import Context, command
from devs.cli.text.terminal import plural, safe, table

if TYPE_CHECKING:
    from devs.core import Drift


@command("devs drift retry")
@click.argument("name")
def drift(context: Context, name: str) -> None:
    """Show what this workspace and another each changed, and where they conflict.

    NAME is this workspace's parent, or one made from it.
    """
    context.render(context.recorder.workspaces.drift(name), _lines, pager=True)


def _lines(result: Drift) -> Iterator[str]:
    ours, theirs = safe(result.ours), safe(result.theirs)
    base = f"step {result.base_step_id}" if result.base_step_id else f"commit {(result.base_commit or '(none)')[:12]}"
    if result.files:
        counts = [plural(sum(1 for file in result.files if getattr(file, side)), "file") for side in ("ours", "theirs")]
        yield f"Since {base}, {ours} changed {counts[0]} and {theirs} changed {counts[1]}:"
        rows = [
            (
                f"  {safe(file.path)}{'/' if file.is_folder else ''}",
                file.ours or "",
                file.theirs or "",
                click.style(safe(file.conflict), fg="red") if file.conflict else "",
            )
            for file in result.files
        ]
        yield from table(rows, ("  path", ours, theirs, "conflict"))
        yield f"{plural(len(result.conflicts), 'file')} would conflict." if result.conflicts else "Nothing conflicts."
    else:
        yield f"{ours} and {theirs} have the same files."
    yield from map(safe, result.notes)
