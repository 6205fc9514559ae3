from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from devs import core
from devs.cli.context import Context, command, dry_run_option
from devs.cli.text.connections import connection_lines
from devs.cli.text.terminal import safe

if TYPE_CHECKING:
    from devs.core import Removal


@command("devs uninstall", "devs uninstall --purge")
@click.option("--purge", is_flag=True, help="Also delete the recorder, its survivor and its vault, and so all history.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask before purging.")
@dry_run_option
def uninstall(context: Context, purge: bool, yes: bool, dry_run: bool) -> None:
    """Stop recording this project."""
    asks = purge and not (yes or dry_run) and sys.stdin.isatty()
    if asks and not click.confirm("Delete this project's whole history for good?", err=True):
        raise core.DevsError("nothing was changed")
    context.render(core.uninstall(context.cwd, purge=purge, dry_run=dry_run), lambda result: _lines(result, purge))


def _lines(result: Removal, purge: bool) -> Iterator[str]:
    yield from connection_lines(result.connections, "Would disconnect" if result.dry_run else "Disconnected")
    if not result.connections:
        yield "No agent was connected."
    if result.stopped_resident:
        yield f"{'Would stop' if result.dry_run else 'Stopped'} the resident recorder."
    yield from (f"{'Would delete' if result.dry_run else 'Deleted'} {safe(path)}" for path in result.deleted)
    yield from map(safe, result.notes)
    if not purge:
        yield "The history is kept. `devs uninstall --purge` deletes it."
