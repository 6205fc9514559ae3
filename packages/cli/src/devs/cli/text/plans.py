"""Plans and their tasks."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from click import style

from devs.cli.text.terminal import bold, dim, safe, safe_lines

if TYPE_CHECKING:
    from devs.core import Plan

_MARKS = {
    "pending": (" ", None),
    "running": (">", "cyan"),
    "done": ("x", "green"),
    "failed": ("!", "red"),
    "skipped": ("-", None),
}


def progress(plan: Plan) -> str:
    return f"{plan.status}, {sum(task.status == 'done' for task in plan.tasks)} of {len(plan.tasks)} done"


def plan_lines(plan: Plan, *, details: bool = False) -> Iterator[str]:
    yield f"{bold(f'Plan {plan.id}')}: {safe(plan.title)} {dim(f'({progress(plan)})')}"
    if details and plan.overview:
        yield from (*(f"  {line}".rstrip() for line in safe_lines(plan.overview)), "")
    for task in plan.tasks:
        mark, color = _MARKS[task.status]
        remarks = [] if task.status in ("pending", "done") else [task.status]
        remarks += [f"after {', '.join(map(str, task.depends_on))}"] if task.depends_on else []
        remarks += [f"checkpoint: step {task.step}"] if task.step else []
        remark = dim(f"  ({'; '.join(remarks)})") if remarks else ""
        yield f"  {style(f'[{mark}]', fg=color)} {task.number}. {safe(task.title)}{remark}"
        if details and task.description:
            yield from (f"         {line}".rstrip() for line in safe_lines(task.description))
        if details and task.files:
            yield dim(f"         files: {safe(', '.join(task.files))}")
