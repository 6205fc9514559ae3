import os

import click

from devs.cli.context import Context, command
from devs.core import NAMES
from devs.core.hook.entry import run

_HELP = f"""What agents call, with a payload on stdin.

AGENT is one of {", ".join(NAMES)}. It always exits 0; failures show in `devs status`.
"""


@command("devs hook claude < payload.json", help=_HELP, reports=False)
@click.argument("agent")
def hook(context: Context, agent: str) -> None:
    os.chdir(context.cwd)
    run(agent)
