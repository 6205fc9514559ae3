import click

from devs.cli.context import Context, command, workspace_option
from devs.cli.text.steps import FILES_PER_STEP, LogWriter


@command("devs log", "devs log src/app.py -n 10", 'devs log --kind tool --since "1 hour ago"')
@click.argument("path", required=False, type=click.Path(readable=False))
@click.option(
    "-n",
    "--limit",
    type=click.IntRange(0, 2**31),
    default=30,
    show_default=True,
    metavar="N",
    help="The last N steps; 0 for all.",
)
@click.option("--session", metavar="ID", help="Only this session and its subagents.")
@click.option("--agent", metavar="NAME", help="Only this agent.")
@click.option("--kind", metavar="KIND", help="Only prompt, message, tool, snapshot, outside, undo and so on.")
@click.option("--since", metavar="STEP", help="Only what came after this step or time.")
@workspace_option
def log(
    context: Context,
    path: str | None,
    limit: int,
    session: str | None,
    agent: str | None,
    kind: str | None,
    since: str | None,
    workspace: str | None,
) -> None:
    """The timeline: steps under their prompts, newest last."""
    timeline = context.recorder.timeline
    steps = timeline.log(
        context.path(path) if path else None,
        limit=limit,
        session=session,
        agent=agent,
        kind=kind,
        since=since,
        workspace=workspace,
        files=100 if context.as_json else FILES_PER_STEP,
    )
    writer = LogWriter(timeline.step, name_workspace=workspace == "all")
    context.render(steps, writer.lines, pager=True)
    if not steps and not context.as_json:
        context.warn("No step fits.")
