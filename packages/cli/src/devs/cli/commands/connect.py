import click

from devs.cli.context import PARTIAL, Context, command, dry_run_option
from devs.cli.text.connections import connection_lines
from devs.core import CONNECTABLE, open_connections

_HELP = f"""Add the hooks and the MCP server to an agent's settings.

NAME is one of {", ".join(CONNECTABLE)}. `local` stays out of commits; `shared` is for committing, and harmless to a
teammate without devs; `user` covers every project that has a recorder.
"""


@command("devs connect claude", "devs connect codex gemini --scope user", help=_HELP)
@click.argument("names", metavar="NAME...", nargs=-1)
@click.option(
    "--scope",
    type=click.Choice(["local", "shared", "user"]),
    default="local",
    show_default=True,
    help="Whose settings to change.",
)
@click.option("--worktrees", is_flag=True, help="Instead, connect new git worktrees as the main checkout is.")
@dry_run_option
def connect(context: Context, names: tuple[str, ...], scope: str, worktrees: bool, dry_run: bool) -> None:
    if bool(names) == worktrees:
        raise click.UsageError("give either the NAME of an agent or --worktrees")
    found = open_connections(context.cwd, scope=scope)
    if worktrees:
        connections = found.connect_worktrees(dry_run=dry_run)
    else:
        connections = found.connect(names, scope=scope, dry_run=dry_run)
    context.render(connections, lambda found: connection_lines(found, "Would connect" if dry_run else "Connected"))
    if any(connection.skipped for connection in connections):
        context.exit_status = PARTIAL
