from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from devs.cli.context import Context, command, dry_run_option
from devs.cli.text.terminal import plural, size

if TYPE_CHECKING:
    from devs.core import Collection


@command("devs gc --dry-run", "devs gc", "devs gc --output-days 30")
@click.option(
    "--output-days", type=int, metavar="DAYS", help="Also cut bulky tool output older than this down to its two ends."
)
@dry_run_option
def gc(context: Context, output_days: int | None, dry_run: bool) -> None:
    """Drop old file versions, and give the space back.

    The settings retention_days and retention_size say which go. Events stay, and so do current files, named
    snapshots, checkpoints, merge bases and whatever was replaced in the last 24 hours. The vault follows the same
    settings, and also lets go of what one step destroyed past 1 GB, however new it is.
    """
    result = context.recorder.upkeep.gc(dry_run=dry_run, output_days=output_days)
    if result.aged_outputs and not dry_run:
        from devs.memory import Memory

        memory = Memory(context.cwd, origin="cli")
        if memory.status().chunks:
            memory.index_in_background()
    context.render(result, _lines)


def _lines(result: Collection) -> Iterator[str]:
    if result.versions:
        verb = "Would drop" if result.dry_run else "Dropped"
        yield f"{verb} {plural(result.versions, 'old file version')}, {size(result.stored_bytes)}."
        yield f"Steps up to {result.through_event} that need one are then marked as pruned in `devs log`."
    else:
        yield "No file version is old enough to drop."
    if result.vault_entries:
        steps = ", ".join(map(str, result.vault_steps[-20:]))
        yield f"{'Would free' if result.dry_run else 'Freed'} {size(result.vault_bytes)} in the vault."
        yield from [f"Undo then no longer brings back what these steps destroyed: {steps}"] if steps else []
    if result.aged_outputs:
        verb = "Would age out" if result.dry_run else "Aged out"
        yield f"{verb} {size(result.aged_bytes)} from the output of {plural(result.aged_outputs, 'call')}."
    before, after = size(result.bytes_before), size(result.bytes_after)
    shrank = result.bytes_after < result.bytes_before and after != before
    yield f"The database takes {after}{f', down from {before}' if shrank else ''}."
