from __future__ import annotations

from typing import TYPE_CHECKING, Literal

import click

from devs.cli.context import Context, command, workspace_option
from devs.cli.text.hits import hit_lines

if TYPE_CHECKING:
    from devs.memory import Mode


@command(
    'devs search "where do we retry requests"',
    "devs search parse_config --in code",
    'devs search "migration failed" --in history',
)
@click.argument("words", metavar="QUERY", nargs=-1)
@click.option("--in", "scope", type=click.Choice(["code", "history"]), help="Only one of the two.")
@click.option("--session", metavar="ID", help="Only the history of this session and its subagents.")
@click.option(
    "--mode",
    type=click.Choice(["hybrid", "keyword", "semantic"]),
    help="By default hybrid once `devs index` has run, and keyword until then.",
)
@click.option("-n", "--limit", type=click.IntRange(1, 1000), default=10, show_default=True, metavar="N", help="Hits.")
@click.option("--resume", is_flag=True, help="Repeat the last query that found something.")
@workspace_option
def search(
    context: Context,
    words: tuple[str, ...],
    scope: Literal["code", "history"] | None,
    session: str | None,
    mode: Mode | None,
    limit: int,
    resume: bool,
    workspace: str | None,
) -> None:
    """Search the code and all that happened to it, best hits first."""
    from devs.memory import Memory, SavedQuery

    if not words and not resume:
        raise click.UsageError("give a QUERY, or --resume")
    memory = Memory(context.cwd, origin="cli", progress=context.progress, use_processes=True)
    saved = memory.saved_queries(context.warn)
    query = " ".join(words)
    if resume and not query:
        query = saved.last("search").text
        context.warn(f"Searching again for: {query}" if query else "No query is saved yet.")
    result = memory.search(query, scope=scope, session=session, workspace=workspace, mode=mode, limit=limit)
    if result.hits:
        saved.save("search", SavedQuery(result.query))
    context.render(result.hits, lambda hits: hit_lines(hits, memory.root, context.cwd), pager=True)
    for notice in result.notices if words or query else ():
        context.warn(f"note: {notice}")
    if query and not result.hits and not context.as_json:
        context.warn("Nothing found.")
