from collections.abc import Iterator

import click

from devs.cli.context import Context, command
from devs.cli.text.terminal import bold, plural, safe
from devs.core import Snapshot


@command('devs snapshot before-refactor -m "tests pass"')
@click.argument("name", required=False)
@click.option("-m", "--message", metavar="TEXT", help="Say what this state is.")
def snapshot(context: Context, name: str | None, message: str | None) -> None:
    """Make a save point. A named one is never pruned."""
    context.render(context.recorder.history.snapshot(name, message), _lines)


def _lines(saved: Snapshot) -> Iterator[str]:
    name = f"{safe(saved.name)} " if saved.name else ""
    yield f"{bold(f'Step {saved.step}')}: snapshot {name}of {plural(saved.files, 'file')}"
