from devs.cli.context import Context, command


@command("devs mcp", reports=False)
def mcp(context: Context) -> None:
    """Serve the recorder to an agent, over MCP on stdin and stdout.

    Agents start this themselves, once `devs init` or `devs connect` has told them how.
    """
    from devs.mcp import serve

    serve(context.cwd, follow_roots=context.directory == ".")
