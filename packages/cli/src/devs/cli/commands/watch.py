import click

from devs.cli.context import Context, command
from devs.cli.text.terminal import safe


@command("devs watch", "devs watch --stop", reports=False)
@click.option("--stop", is_flag=True, help="End the resident recorder. The next hook starts another.")
def watch(context: Context, stop: bool) -> None:
    """The resident recorder, in the foreground.

    It records edits made outside any agent once they settle, and makes hooks quick. Hooks start one by themselves;
    this one takes its place, and stays until you end it.
    """
    from devs.core import Resident

    resident = Resident(context.cwd)
    if stop:
        context.print(["Stopped the resident recorder." if resident.stop() else "No resident recorder is running."])
        return
    reason = resident.run(
        lambda: context.print([f"Recording {safe(resident.root)}. `devs log --follow` shows it; Ctrl-C ends it."])
    )
    context.warn(f"The resident recorder has ended: {reason}.")
