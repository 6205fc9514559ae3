from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from devs.cli.context import Context, command
from devs.cli.text.terminal import plural, safe

if TYPE_CHECKING:
    from devs.core import Exported, ExportFormat


@command("devs export ~/history.db", "devs export /shared/agents --format parquet --since yesterday")
@click.argument("path", type=click.Path(readable=False))
@click.option(
    "--format", type=click.Choice(["sqlite", "jsonl", "parquet"]), help="By default from PATH's suffix, else sqlite."
)
@click.option("--since", metavar="STEP", help="Only what came after this step or time; whole days for Parquet.")
@click.option("--project", metavar="NAME", help="The Parquet partition. By default, the project's folder name.")
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
def export(
    context: Context, path: str, format: ExportFormat | None, since: str | None, project: str | None, force: bool
) -> None:
    """A copy to analyse with Datasette, jq or DuckDB, without file contents."""
    if path == "-":
        raise click.UsageError("an export cannot go to standard output; name a file, or use devs sql --json")
    result = context.recorder.insight.export(context.path(path), format, since=since, project=project, force=force)
    context.render(result, _lines)
    if result.path.startswith(context.recorder.root + "/"):
        context.warn("It is inside the project. Ignore it or move it, or it will be recorded and may be committed.")


def _lines(result: Exported) -> Iterator[str]:
    counts = ", ".join(plural(result.rows[f"{noun}s"], noun) for noun in ("session", "step"))
    yield f"Exported {counts} to {safe(result.path)} ({result.format})."
