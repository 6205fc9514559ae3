import sys
from typing import Any

import click

from devs.cli.context import PARTIAL, Context, command
from devs.cli.selection import work_options
from devs.cli.text import hints
from devs.cli.text.changes import change_lines, patch_lines, total_line


@command("devs diff --turn", "devs diff 42 57 --stat", "devs diff before-refactor -- src/", dashes=True)
@click.argument("steps", metavar="[STEP [STEP]] [-- PATH...]", nargs=-1)
@work_options
@click.option("--stat", is_flag=True, help="List the files and their line counts instead.")
@click.option("--private", is_flag=True, help="Include private files such as .env.")
def diff(context: Context, steps: tuple[str, ...], stat: bool, private: bool, **work: Any) -> None:
    """A patch of an agent's turn, between two steps, or from one step to the disk.

    A turn, a prompt or a session gives the net change of its steps, without your edits or other sessions'.

    With no step: what changed since the last one that an agent or a command made. `git apply` takes the patch.
    """
    if len(steps) > 2:
        raise click.UsageError("give at most two steps, and put paths after --")
    is_read = sys.stdout.isatty() and not context.as_json
    found = context.recorder.timeline.diff(
        *steps, paths=context.paths(context.after_dashes), private=private, patch=not stat, binary=not is_read, **work
    )
    if stat:
        context.render(found, lambda _: [*change_lines(found.files), total_line(found.files)], pager=True)
    elif context.as_json or is_read:
        context.render(found, lambda _: patch_lines(found.patch), pager=True)
    else:
        context.write(found.patch_bytes)
    if is_read and not found.files:
        context.warn("No changes. `devs review` shows the last turn that made some.")
    for omission in found.omitted:
        is_private = omission.reason == "private"
        context.warn(
            f"left out {omission.path}: {'it is private; --private shows it' if is_private else omission.reason}"
        )
        context.exit_status = context.exit_status if is_private else PARTIAL
    if any("pruned" in omission.reason for omission in found.omitted):
        context.warn(hints.PRUNED)
