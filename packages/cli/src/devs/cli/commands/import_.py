from collections.abc import Sequence

import click

from devs.cli.context import PARTIAL, Context, command
from devs.cli.text.imports import import_lines, omissions
from devs.core import IMPORTABLE, in_words

_STEPS_WORTH_INDEXING = 1000  # the first search takes in fewer within a second
_HELP = f"""Take in the agents' past transcripts.

It reads those of {in_words(IMPORTABLE, "and")}. A PATH is a file or a folder. With none, this project's transcripts
are found where the agents keep them. It is safe to repeat: only what is new is added.
"""


@command("devs import", "devs import ~/.codex/sessions old-session.jsonl", name="import", help=_HELP)
@click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path(readable=False))
def import_(context: Context, paths: tuple[str, ...]) -> None:
    run_import(context, context.paths(paths) or None)


def run_import(context: Context, paths: Sequence[str] | None) -> None:
    result = context.recorder.imports.add(paths)
    if result.steps >= _STEPS_WORTH_INDEXING:
        from devs.memory import Memory

        Memory(context.cwd, origin="cli").index_in_background()
    for omission in omissions(result):
        context.warn(omission)
    context.render(result, import_lines)
    if result.is_partial:
        context.exit_status = PARTIAL
