from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from devs import core
from devs.cli.context import PARTIAL, Context, command, dry_run_option
from devs.cli.text.changes import write_lines
from devs.cli.text.terminal import plural, safe

if TYPE_CHECKING:
    from devs.core import Recovery

_WORDS = {
    "none": ("The recorder is sound", "The record is sound"),
    "brought_back": ("Brought the recorder back from its survivor", "Would bring the recorder back from its survivor"),
    "salvaged": ("Salvaged the recorder", "Would salvage the recorder"),
    "from_backup": ("Put the backup in the recorder's place", "Would put the backup in the recorder's place"),
}


@command("devs recover", "mkdir project && cd project && devs recover", "devs recover --from ~/project-backup.sqlite")
@click.option("--from", "backup", metavar="BACKUP", help="Use this backup, or this survivor's folder, instead.")
@dry_run_option
def recover(context: Context, backup: str | None, dry_run: bool) -> None:
    """Finish an interrupted restore, salvage a damaged recorder, or bring back a deleted one.

    A file that is replaced is kept in .devs/. The exit status is 3 if anything was lost.
    """
    path = None if backup is None else context.path(backup)
    result = core.recover(context.cwd, backup=path, dry_run=dry_run, origin="cli", progress=context.progress)
    context.exit_status = 0 if result.is_whole else PARTIAL
    context.render(result, lambda done: _lines(done, dry_run))


def _lines(result: Recovery, dry_run: bool) -> Iterator[str]:
    if result.cause:
        yield f"Damaged: {safe(result.cause)}"
    yield _WORDS[result.action][dry_run] + (f": {plural(result.events, 'event')}." if result.events else ".")
    if result.rebuilt:
        yield f"{'Would rebuild' if dry_run else 'Rebuilt'} from the record: {', '.join(result.rebuilt)}."
    if result.lost_events:
        yield f"Lost: at least {plural(result.lost_events, 'event')}, with any file versions that they held."
    if result.altered_events:
        yield f"Kept, but altered or without their text: {plural(result.altered_events, 'event')}."
        yield "File versions that they held may be lost."
    if result.lost_versions:
        yield f"Lost: {plural(result.lost_versions, 'file version')}, of {safe(', '.join(result.lost_paths))}."
    if not result.is_end_checked:
        yield "The latest events may be missing: there is no survivor to say where the record ended."
    elif result.action == "salvaged" and result.is_whole and not dry_run:
        yield "Nothing was lost, as far as the record shows."
    if result.kept:
        yield f"The old file is kept as {safe(result.kept)}"
    for write in result.finished:
        yield from write_lines(write)
    yield from map(safe, result.notes)
    if result.deleted_by:
        yield f"Step {result.deleted_by} deleted files. `devs undo` brings them back."
