from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from devs.cli.context import Context, command, workspace_option
from devs.cli.text.spreadsheet import as_csv
from devs.cli.text.terminal import bold, cut, dim, safe, table, width
from devs.core import dollars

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
    "cached_tokens": "cached",
    "output_tokens": "out",
    "cost_usd": "cost",
}


@command("devs stats", "devs stats --by model", 'devs stats --by tool --since "1 week ago"')
@click.option(
    "--by",
    type=click.Choice(["session", "agent", "tool", "day", "model", "branch", "prompt"]),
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
    """Calls, failures, time, files, tokens and estimated cost."""
    from devs.core import StatsRow

    rows = context.recorder.insight.stats(by, since=since, session=session, agent=agent, workspace=workspace)
    left_out = None if session else context.recorder.sessions.left_out(workspace=workspace)
    if csv and not context.as_json:
        context.write(as_csv([list(StatsRow.model_fields), *map(_csv_cells, rows)]))
    elif rows or context.as_json:
        total = context.recorder.insight.total(rows)
        notes = [dim(safe(note)) for note in (*_cost_notes(total), left_out) if note]
        context.render(rows, lambda _: [*_lines(rows, total, by), *notes], pager=True)
        return
    else:
        context.warn("No agent's work fits. `devs import` brings in past sessions.")
    if left_out:
        context.warn(left_out)


def _csv_cells(row: StatsRow) -> list[object]:
    return [" ".join(value) if isinstance(value, list) else value for value in row.model_dump().values()]


def _cost_notes(total: StatsRow) -> Iterator[str | None]:
    if total.cost_usd is not None:
        yield "Cost is an estimate at list prices, or at your own where you set them."
    yield total.cost_note
    if total.unpriced_models:
        yield "To price a model, add `MODEL input=3 output=15` to the setting `prices`."


def _lines(rows: list[StatsRow], total: StatsRow, by: str) -> Iterator[str]:
    cells = [[safe(row.key[:8] if by == "session" else row.key)] for row in rows] + [[bold("total")]]
    header, rows = [by], [*rows, total]
    has_titles = by in ("session", "prompt")
    if has_titles:
        header.append("agent")
        for line, row in zip(cells, rows, strict=True):
            line.append(safe(row.agent or ""))
    for field, title in _COLUMNS.items():
        is_always_shown = total.responses if field == "cost_usd" else field in ("calls", "failures") and by != "model"
        if is_always_shown or any(getattr(row, field) for row in rows):
            texts = ["" if field == "files" and row is total else _cell(row, field) for row in rows]
            room = max(map(len, [title, *texts]))
            header.append(title.rjust(room))
            for line, text in zip(cells, texts, strict=True):
                line.append(text.rjust(room))
    if has_titles:
        room = width() - len(click.unstyle(next(table(cells, header)))) - 3
        header.append("about")
        for line, row in zip(cells, rows, strict=True):
            line.append(cut(safe(row.title or ""), min(max(room, 20), 60)))
    return table(cells if len(cells) > 2 else cells[:-1], header)


def _cell(row: StatsRow, field: str) -> str:
    value = getattr(row, field)
    if field != "cost_usd":
        return _duration(value) if field == "seconds" else _tokens(value) if field.endswith("tokens") else f"{value:,}"
    if value is None:
        return "not priced" if row.unpriced_models else ""
    return dollars(value) + ("+" if row.unpriced_models else "")


def _duration(seconds: float) -> str:
    whole = round(seconds)
    if whole < 60:
        return f"{seconds:.1f}s"
    return f"{whole // 60}m{whole % 60:02}s" if whole < 3600 else f"{whole // 3600}h{whole // 60 % 60:02}m"


def _tokens(count: int) -> str:
    return f"{count / 1e6:.1f}M" if count >= 999_500 else f"{count / 1e3:.0f}k" if count >= 10_000 else f"{count:,}"
