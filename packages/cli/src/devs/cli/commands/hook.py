import os

import click

from devs.cli.context import Context, command
from devs.core.hook.entry import run


@command("devs hook claude < payload.json", reports=False)
@click.argument("agent")
def hook(context: Context, agent: str) -> None:
    """What agents call, with a payload on stdin.

    AGENT is claude, codex, gemini, cursor or generic. It always exits 0; failures show in `devs status`.
    """
    os.chdir(context.cwd)
    run(agent)
