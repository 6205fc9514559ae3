import click

from devs.cli.context import Context, command
from devs.cli.demo import run_demo


@command("devs demo", reports=False)
@click.option("--keep", is_flag=True, help="Keep the scratch project, to look around in it.")
def demo(context: Context, keep: bool) -> None:
    """Watch a scripted agent wreck a scratch project, and take that back."""
    run_demo(context, keep)
