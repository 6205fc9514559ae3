import click

from devs.cli.context import Context, command, dry_run_option
from devs.cli.writes import markers_option, report_write


@command("devs redo")
@click.option("--force", is_flag=True, help="Go on although the branch has changed.")
@markers_option
@dry_run_option
def redo(context: Context, force: bool, markers: bool, dry_run: bool) -> None:
    """Reverse the last undo or restore."""
    report_write(context, context.recorder.history.redo(force=force, markers=markers, dry_run=dry_run))
