from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from devs.cli.context import PARTIAL, Context, command, group
from devs.cli.text.branching import closing_lines
from devs.cli.text.terminal import bold, dim, plural, safe

if TYPE_CHECKING:
    from devs.core import GitExport

_MAX_LISTED = 20

git = group("git", "Turn recorded steps into git commits.", "devs git export --by turn")


@command("devs git export", "devs git export --by turn --branch fix-login", parent=git)
@click.option("--branch", metavar="NAME", help="The branch to add to; by default devs/WORKSPACE.")
@click.option(
    "--by",
    type=click.Choice(["step", "turn", "snapshot"]),
    default="step",
    show_default=True,
    help="What makes one commit.",
)
@click.option("--workspace", metavar="NAME", help="Export another workspace, even a removed one.")
def export(context: Context, branch: str | None, by: str, workspace: str | None) -> None:
    """Write this workspace's history as commits on a branch of their own.

    Run it again to add what is new. HEAD, the index and your files are not touched, and private and ignored files are
    left out.
    """
    result = context.recorder.workspaces.export_to_git(branch=branch, by=by, workspace=workspace)
    context.exit_status = PARTIAL if result.omitted else 0
    context.render(result, _lines)


def _lines(result: GitExport) -> Iterator[str]:
    branch, commits = bold(safe(result.branch)), result.commits
    if commits:
        yield f"Exported {plural(len(commits), 'commit')} to {branch}"
        if len(commits) > _MAX_LISTED:
            yield dim(f"  … {len(commits) - _MAX_LISTED:,} earlier ones")
        yield from (f"  {one.commit[:10]}  step {one.step}  {safe(one.subject)}" for one in commits[-_MAX_LISTED:])
    else:
        yield f"Nothing new to export to {branch}."
    yield from closing_lines(result.omitted, result.notes)
