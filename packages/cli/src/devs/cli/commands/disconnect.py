import click

from devs.cli.context import Context, command, dry_run_option
from devs.cli.text.connections import connection_lines
from devs.core import open_connections


@command("devs disconnect claude", "devs disconnect --scope user")
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option("--scope", type=click.Choice(["local", "shared", "user"]), help="By default, local and shared.")
@dry_run_option
def disconnect(context: Context, names: tuple[str, ...], scope: str | None, dry_run: bool) -> None:
    """Take devs out of an agent's settings, or of every agent's."""
    connections = open_connections(context.cwd, scope=scope).disconnect(names, scope=scope, dry_run=dry_run)
    verb = "Would disconnect" if dry_run else "Disconnected"
    context.render(connections, lambda found: connection_lines(found, verb) if found else ["Nothing was connected."])
