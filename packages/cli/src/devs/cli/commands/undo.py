import sys

import click

from devs.cli.context import Context, command, dry_run_option
from devs.cli.selection import prompt_option
from devs.cli.text.hunks import ask_for_hunks
from devs.cli.writes import markers_option, report_write


@command(
    "devs undo",
    "devs undo 42 57",
    "devs undo --git",
    "devs undo --turn -- src/",
    "devs undo --turn --lines app.py:10-14",
    'devs undo --since "10 minutes ago"',
    dashes=True,
)
@click.argument("steps", metavar="[STEP]... [-- PATH...]", nargs=-1)
@click.option("--since", metavar="STEP", help="All agent steps after this one.")
@click.option("--turn", is_flag=True, help="All agent steps since the last prompt.")
@prompt_option
@click.option("--session", metavar="ID", help="All steps of this session; it also narrows the other options.")
@click.option("--last", is_flag=True, help="With --session, only its last step.")
@click.option("--task", metavar="N", type=int, help="The steps of this task of the plan, which is reopened.")
@click.option("--lines", metavar="PATH:START-END", multiple=True, help="Only the hunks that touch these lines on disk.")
@click.option("-p", "--patch", is_flag=True, help="Choose hunk by hunk.")
@click.option("--git", is_flag=True, help="Also move git's refs, HEAD and the index back.")
@click.option("--force", is_flag=True, help="Go on past a gap, a change of branch, or doubt over whose change it is.")
@markers_option
@dry_run_option
def undo(
    context: Context,
    steps: tuple[str, ...],
    since: str | None,
    turn: bool,
    prompt: str | None,
    session: str | None,
    last: bool,
    task: int | None,
    lines: tuple[str, ...],
    patch: bool,
    git: bool,
    force: bool,
    markers: bool,
    dry_run: bool,
) -> None:
    """Take back an agent's last step, or the steps named.

    Run it again to go further back. All other work, yours included, is kept by three-way merge.
    """
    if patch and not sys.stdin.isatty():
        from devs.core import DevsError

        raise DevsError("-p needs a terminal; --lines does the same without one", "devs review --hunks")
    result = context.recorder.history.undo(
        *steps,
        since=since,
        turn=turn,
        prompt=prompt,
        session=session,
        last=last,
        task=task,
        paths=context.paths(context.after_dashes),
        lines=context.paths(lines),
        choose=ask_for_hunks if patch else None,
        git=git,
        force=force,
        markers=markers,
        dry_run=dry_run,
    )
    report_write(context, result)
