from collections.abc import Sequence

import click

from devs.cli.context import PARTIAL, Context, command
from devs.cli.text.imports import import_lines, omissions


@command("devs import", "devs import ~/.codex/sessions old-session.jsonl", name="import")
@click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path(readable=False))
def import_(context: Context, paths: tuple[str, ...]) -> None:
    """Take in past transcripts of Claude Code, Codex and Gemini CLI.

    A PATH is a file or a folder. With none, this project's transcripts are found where the agents keep them.
    It is safe to repeat: only what is new is added.
    """
    run_import(context, context.paths(paths) or None)


def run_import(context: Context, paths: Sequence[str] | None) -> None:
    result = context.recorder.imports.add(paths)
    for omission in omissions(result):
        context.warn(omission)
    context.render(result, import_lines)
    if result.is_partial:
        context.exit_status = PARTIAL
