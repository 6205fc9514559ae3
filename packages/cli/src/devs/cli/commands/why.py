from __future__ import annotations

import os
import re
from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING

import click

from devs.cli.context import Context, command
from devs.cli.text.terminal import bold, cut, dim, safe, safe_lines, when, width

if TYPE_CHECKING:
    from devs.core import Origin, Why

_NAMES = {"user": "user", "git": "git", "initial": "before recording", "unknown": "unknown"}


@command("devs why src/app.py", "devs why src/app.py:42", "devs why src/app.py:40-60 --at 120")
@click.argument("target", metavar="PATH[:LINE[-LINE]]", type=click.Path(readable=False))
@click.option("--at", metavar="STEP", help="The file as it was at this step.")
@click.option("--private", is_flag=True, help="Allow a private file.")
def why(context: Context, target: str, at: str | None, private: bool) -> None:
    """For each line: the step, agent and prompt that wrote it."""
    path, line = target, None
    numbered = re.fullmatch(r"(.+?):([0-9]{1,18})(?:-([0-9]{1,18})|:[0-9]+)?", target, re.DOTALL)
    if numbered and not os.path.lexists(context.path(target)):
        path, line = numbered[1], (int(numbered[2]), int(numbered[3] or numbered[2]))
    context.render(context.recorder.insight.why(context.path(path), line, at=at, private=private), _lines, pager=True)


def _lines(result: Why) -> Iterator[str]:
    origins = {origin.step: origin for origin in result.origins}
    if result.deleted:
        yield dim(f"{safe(result.path)} is deleted. These were its last lines.")
    digits = len(str(result.lines[-1].number)) if result.lines else 1
    runs = groupby(result.lines, lambda line: (line.step, line.exact, line.from_git))
    for count, ((step, exact, from_git), lines) in enumerate(runs):
        yield from [""] if count else []
        if step:
            yield from _heading(origins[step], exact, from_git, result.path)
        else:
            yield dim("on disk, not recorded yet")
        yield from (f"{dim(f'{line.number:>{digits + 2}} │')} {safe_lines(line.text)[0]}".rstrip() for line in lines)


def _heading(origin: Origin, exact: bool, from_git: bool, path: str) -> Iterator[str]:
    if not exact:
        yield f"{click.style(f'at or before step {origin.step}', fg='yellow')}  {dim(when(origin.at))}"
        return
    source = "git" if from_git else origin.source
    who = _NAMES.get(source) or origin.agent or source
    remarks = [when(origin.at)]
    remarks += [origin.summary] * (origin.agent is not None or origin.source == "devs")
    remarks += [origin.author or ""] * (source == "user" and bool(origin.author))
    remarks += [f"then {origin.path}"] * (origin.path != path) + ["uncertain"] * (not origin.certain)
    details = dim(cut(safe("  ".join(remarks)), width() - 24))
    yield f"{click.style(f'step {origin.step}', fg='yellow')}  {click.style(safe(who), fg='cyan')}  {details}"
    if origin.prompt:
        yield click.style("❯ ", fg="green", bold=True) + bold(cut(safe(" ".join(origin.prompt.split())), width() - 3))
