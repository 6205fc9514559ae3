import click

from devs.cli.context import Context, command
from devs.cli.launching import become
from devs.cli.text.terminal import safe_lines
from devs.core import LAUNCHABLE


@command("devs resume", "devs resume --continue --launch codex", "devs resume 3fa9 --depth comprehensive")
@click.argument("session", required=False)
@click.option(
    "--depth",
    type=click.Choice(("minimal", "standard", "comprehensive")),
    default="standard",
    help="At most 1,500, 6,000 or 20,000 characters.",
)
@click.option("--continue", "carry_on", is_flag=True, help="Start the next task, in a session linked to that one.")
@click.option("--discard", is_flag=True, help="Stop offering this work. Its history stays.")
@click.option(
    "--launch",
    metavar="[AGENT]",
    is_flag=False,
    flag_value="",
    help=f"Start an agent with the briefing: {', '.join(LAUNCHABLE)}. By default the preferred_agent setting.",
)
def resume(
    context: Context, session: str | None, depth: str, carry_on: bool, discard: bool, launch: str | None
) -> None:
    """Say where unfinished work stands, and pick it up."""
    if discard and (carry_on or launch is not None):
        raise click.UsageError("--discard cannot go with --continue or --launch")
    if context.as_json and launch is not None:
        raise click.UsageError("--json cannot go with --launch")
    recorder = context.recorder
    recorder.sessions.attach()
    briefings, launcher = recorder.briefing, None
    if launch is None:
        action = briefings.carry_on if carry_on else briefings.discard if discard else briefings.read
        briefing = action(session, depth=depth)
    else:
        launcher, briefing = briefings.prepare_launch(launch, session, depth=depth, carry_on=carry_on)
    for warning in briefing.warnings:
        context.warn(f"warning: {warning}")
    if launcher is None:
        context.render(briefing, lambda found: safe_lines(found.text))
        return
    become(context, launcher, recorder.root)
