from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from devs.cli.context import Context, command, workspace_option
from devs.cli.text.spreadsheet import as_csv
from devs.cli.text.terminal import bold, cut, dim, safe, table, width

if TYPE_CHECKING:
    from devs.core import Grouping, StatsRow

_COLUMNS = {
    "prompts": "prompts",
    "calls": "calls",
    "failures": "failed",
    "denied": "denied",
    "seconds": "time",
    "files": "files",
    "input_tokens": "tokens in",
    "output_tokens": "out",
}


@command("devs stats", 'devs stats --by tool --since "1 week ago"')
@click.option(
    "--by",
    type=click.Choice(["session", "agent", "tool", "day"]),
    default="session",
    show_default=True,
    help="What each row stands for.",
)
@click.option("--since", metavar="STEP", help="Only what came after this step or time.")
@click.option("--session", metavar="ID", help="Only this session and its subagents.")
@click.option("--agent", metavar="NAME", help="Only this agent.")
@click.option("--csv", "csv", is_flag=True, help="Print CSV.")
@workspace_option
def stats(
    context: Context,
    by: Grouping,
    since: str | None,
    session: str | None,
    agent: str | None,
    csv: bool,
    workspace: str | None,
) -> None:
    """Calls, failures, time, files and tokens."""
    from devs.core import StatsRow

    rows = context.recorder.insight.stats(by, since=since, session=session, agent=agent, workspace=workspace)
    left_out = None if session else context.recorder.sessions.left_out(workspace=workspace)
    if csv and not context.as_json:
        context.write(as_csv([list(StatsRow.model_fields), *(row.model_dump().values() for row in rows)]))
    elif rows or context.as_json:
        context.render(rows, lambda _: [*_lines(rows, by), *([dim(left_out)] if left_out else [])], pager=True)
        return
    else:
        context.warn("No agent's work fits. `devs import` brings in past sessions.")
    if left_out:
        context.warn(left_out)


def _lines(rows: list[StatsRow], by: str) -> Iterator[str]:
    cells = [[safe(row.key[:8] if by == "session" else row.key)] for row in rows] + [[bold("total")]]
    header = [by]
    if by == "session":
        header.append("agent")
        for line, agent in zip(cells, [*(row.agent for row in rows), ""], strict=True):
            line.append(safe(agent))
    for field, title in _COLUMNS.items():
        values = [getattr(row, field) for row in rows]
        if any(values) or field in ("calls", "failures"):
            show = _duration if field == "seconds" else _tokens if field.endswith("tokens") else "{:,}".format
            # One file can count in several rows, so that column has no total.
            texts = [*map(show, values), "" if field == "files" else show(sum(values))]
            room = max(map(len, [title, *texts]))
            header.append(title.rjust(room))
            for line, text in zip(cells, texts, strict=True):
                line.append(text.rjust(room))
    if by == "session":
        room = width() - len(click.unstyle(next(table(cells, header)))) - 3
        header.append("about")
        for line, about in zip(cells, [*(row.title for row in rows), ""], strict=True):
            line.append(cut(safe(about or ""), min(room, 60)))
    return table(cells if len(rows) > 1 else cells[:-1], header)


def _duration(seconds: float) -> str:
    whole = round(seconds)
    if whole < 60:
        return f"{seconds:.1f}s"
    return f"{whole // 60}m{whole % 60:02}s" if whole < 3600 else f"{whole // 3600}h{whole // 60 % 60:02}m"


def _tokens(count: int) -> str:
    return f"{count / 1e6:.1f}M" if count >= 999_500 else f"{count / 1e3:.0f}k" if count >= 10_000 else f"{count:,}"
