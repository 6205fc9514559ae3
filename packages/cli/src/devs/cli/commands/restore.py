import click

from devs.cli.context import Context, command, dry_run_option
from devs.cli.launching import become
from devs.cli.text.terminal import safe
from devs.cli.writes import report_write


@command("devs restore before-refactor", "devs restore 42 src/app.py --before", "devs restore 42 --launch")
@click.argument("step")
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(readable=False))
@click.option("--before", is_flag=True, help="As they were just before the step.")
@click.option("--files-only", is_flag=True, help="Leave the plan and the workspace's state as they are.")
@click.option("--force", is_flag=True, help="Use a step that lies in a gap.")
@click.option(
    "--launch",
    metavar="[AGENT]",
    is_flag=False,
    flag_value="",
    help="Then start the agent, in a fork of its conversation cut at that step. Another agent gets a briefing.",
)
@dry_run_option
def restore(
    context: Context,
    step: str,
    paths: tuple[str, ...],
    before: bool,
    files_only: bool,
    force: bool,
    launch: str | None,
    dry_run: bool,
) -> None:
    """Put the files back exactly as they were at STEP.

    Without paths, the plan and the workspace's state go back too.
    """
    if launch is not None and (paths or context.as_json):
        raise click.UsageError("--launch cannot go with paths or --json")
    recorder, agent = context.recorder, None
    if launch is not None:  # an agent that cannot be started is refused before any file changes
        agent = recorder.briefing.prepare_launch_at(step, launch, before=before, dry_run=True)
    result = recorder.history.restore(
        step, context.paths(paths), before=before, files_only=files_only, force=force, dry_run=dry_run
    )
    report_write(context, result if agent is None else result.model_copy(update={"briefing": None}))
    if agent is None:
        return
    if not dry_run:
        agent = recorder.briefing.prepare_launch_at(agent.step, agent.agent, before=before)
    click.echo(safe(agent.note))
    if not dry_run:
        become(context, agent.command, agent.folder)
