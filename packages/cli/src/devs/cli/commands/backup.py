from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from devs.cli.context import Context, command
from devs.cli.text.terminal import plural, safe, size

if TYPE_CHECKING:
    from devs.core import Backup


@command("devs backup ~/project-backup.sqlite")
@click.argument("path")
@click.option("--force", is_flag=True, help="Replace a file that is already at PATH.")
def backup(context: Context, path: str, force: bool) -> None:
    """Write a whole, verified copy of the recorder.

    Recording goes on meanwhile. The copy holds private files such as .env. `devs recover --from PATH` puts it back.
    """
    context.render(context.recorder.upkeep.backup(context.path(path), force=force), _lines)


def _lines(result: Backup) -> Iterator[str]:
    yield f"Wrote and verified {safe(result.path)}: {plural(result.events, 'event')}, {size(result.size)}"
    yield f"Head: {result.head}"
