import os
from typing import Any

import click

from devs.cli.context import PARTIAL, Context, command
from devs.cli.selection import work_options
from devs.cli.text import hints
from devs.cli.text.reviews import review_lines


@command("devs review", "devs review --session 3fa9 --hunks", "devs review main..HEAD --markdown")
@click.argument("commits", metavar="[GIT_RANGE]", required=False)
@work_options
@click.option("--hunks", is_flag=True, help="Also show each hunk, with the command that takes it back.")
@click.option("--markdown", is_flag=True, help="Print Markdown, for a pull request.")
def review(context: Context, commits: str | None, hunks: bool, markdown: bool, **work: Any) -> None:
    """What an agent changed, and whether it checked that.

    By default, the last turn that changed something. With a git range, the work behind those commits.
    """
    if markdown and context.as_json:
        raise click.UsageError("--json cannot go with --markdown")
    found = context.recorder.review(commits, hunks=hunks, **work)
    if (root := context.recorder.root) != os.getcwd() and not context.as_json:  # their paths start from the root
        for hunk in (hunk for file in found.files for hunk in file.hunks or ()):
            hunk.command = hints.in_directory(hunk.command or "", root, ["undo"])
    if markdown:
        context.print([found.markdown().rstrip()])
    else:
        context.render(found, review_lines, pager=True)
    if found.omitted:
        context.exit_status = PARTIAL
        context.warn(hints.PRUNED)
