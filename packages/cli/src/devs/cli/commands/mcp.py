import click

from devs.cli.context import Context, command


@command("devs mcp", reports=False)
@click.option("--text-only", is_flag=True, help="Send no structured results, so that the model reads the shorter text.")
def mcp(context: Context, text_only: bool) -> None:
    """Serve the recorder to an agent, over MCP on stdin and stdout.

    Agents start this themselves, once `devs init` or `devs connect` has told them how.
    """
    from devs.mcp import serve

    serve(context.cwd, follow_roots=context.directory == ".", text_only=text_only)
