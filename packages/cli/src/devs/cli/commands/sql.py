import sys
from collections.abc import Iterator

import click

from devs.cli.context import Context, command
from devs.cli.text import spreadsheet
from devs.cli.text.terminal import cut, safe, table
from devs.core import QueryResult


@command('devs sql "SELECT tool, count(*) FROM tool_calls GROUP BY tool"')
@click.argument("query")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV. A cell that a spreadsheet would run gets a leading '.")
def sql(context: Context, query: str, as_csv: bool) -> None:
    """Query the recorder, read-only."""
    result = context.recorder.sql(query)
    if as_csv and not context.as_json:
        context.write(spreadsheet.as_csv([result.columns, *result.rows]))
    else:
        names = [name if name not in result.columns[:i] else f"{name}:{i}" for i, name in enumerate(result.columns)]
        context.render(
            [dict(zip(names, row, strict=True)) for row in result.rows], lambda _: _lines(result), pager=True
        )


def _lines(result: QueryResult) -> Iterator[str]:
    longest = 100 if sys.stdout.isatty() and len(result.columns) > 1 else sys.maxsize
    rows = [["" if value is None else cut(safe(value), longest) for value in row] for row in result.rows]
    return table(rows, [safe(name) for name in result.columns])
