from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from devs.cli.context import Context, command
from devs.cli.text.terminal import plural, safe

if TYPE_CHECKING:
    from devs.core import Exported, ExportFormat


@command(
    "devs export ~/history.db",
    "devs export /shared/agents --format parquet --since yesterday",
    "devs export ~/traces.jsonl --format otlp",
)
@click.argument("path", type=click.Path(readable=False))
@click.option(
    "--format",
    type=click.Choice(["sqlite", "jsonl", "parquet", "atif", "otlp"]),
    help="By default from PATH's suffix, else sqlite. atif is trajectories, and otlp is OpenTelemetry traces.",
)
@click.option(
    "--since",
    metavar="STEP",
    help="Only what came after this step or time. Parquet takes whole days, atif and otlp whole sessions.",
)
@click.option("--session", metavar="ID", help="For atif and otlp: only this session and its subagents.")
@click.option("--project", metavar="NAME", help="For Parquet and otlp. By default, the project's folder name.")
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
def export(
    context: Context,
    path: str,
    format: ExportFormat | None,
    since: str | None,
    session: str | None,
    project: str | None,
    force: bool,
) -> None:
    """A copy to analyse with Datasette, DuckDB, Spark or a tracing tool, without file contents."""
    if path == "-":
        raise click.UsageError("an export cannot go to standard output; name a file, or use devs sql --json")
    insight, target = context.recorder.insight, context.path(path)
    result = insight.export(target, format, since=since, project=project, force=force, session=session)
    context.render(result, _lines)
    if result.path.startswith(context.recorder.root + "/"):
        context.warn("It is inside the project. Ignore it or move it, or it will be recorded and may be committed.")


def _lines(result: Exported) -> Iterator[str]:
    counts = ", ".join(plural(result.rows[f"{noun}s"], noun) for noun in ("session", "step"))
    yield f"Exported {counts} to {safe(result.path)} ({result.format})."
    if not result.files_written:
        yield "Nothing was new."
