import click

from devs.cli.context import Context, command, dry_run_option
from devs.cli.writes import markers_option, report_write


@command("devs merge retry", "devs merge main --theirs")
@click.argument("name")
@click.option("--ours", is_flag=True, help="Where both changed the same lines, keep this workspace's.")
@click.option("--theirs", is_flag=True, help="Where both changed the same lines, take the other's.")
@markers_option
@dry_run_option
def merge(context: Context, name: str, ours: bool, theirs: bool, markers: bool, dry_run: bool) -> None:
    """Bring another workspace's work here.

    NAME is this workspace's parent, or one made from it. On a conflict nothing changes, unless an option says how to
    settle it. `devs undo` takes a merge back.
    """
    ways = [way for way, given in (("ours", ours), ("theirs", theirs), ("markers", markers)) if given]
    if len(ways) > 1:
        raise click.UsageError("give only one of --ours, --theirs and --markers")
    report_write(context, context.recorder.workspaces.merge(name, on_conflict=next(iter(ways), None), dry_run=dry_run))
