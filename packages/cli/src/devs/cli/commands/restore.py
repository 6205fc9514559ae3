import click

from devs.cli.context import Context, command, dry_run_option
from devs.cli.writes import report_write


@command("devs restore before-refactor", "devs restore 42 src/app.py --before")
@click.argument("step")
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(readable=False))
@click.option("--before", is_flag=True, help="As they were just before the step.")
@click.option("--files-only", is_flag=True, help="Leave the plan and the workspace's state as they are.")
@click.option("--force", is_flag=True, help="Use a step that lies in a gap.")
@dry_run_option
def restore(
    context: Context, step: str, paths: tuple[str, ...], before: bool, files_only: bool, force: bool, dry_run: bool
) -> None:
    """Put the files back exactly as they were at STEP.

    Without paths, the plan and the workspace's state go back too.
    """
    history = context.recorder.history
    report_write(
        context,
        history.restore(step, context.paths(paths), before=before, files_only=files_only, force=force, dry_run=dry_run),
    )
