from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

import click

from devs.cli.context import Context, command, dry_run_option, group, limit_option, workspace_option
from devs.cli.text.plans import plan_lines, progress
from devs.cli.text.terminal import ago, cut, safe, safe_lines, table

if TYPE_CHECKING:
    from devs.core import Plan, Plans, TodoFile

plan = group("plan", "Make a plan, and keep track of its tasks.", 'devs plan new "Add login" --from plan.md')
plan_option = click.option("--plan", "number", metavar="ID", type=int, help="Another plan than the current one.")
task_argument = click.argument("task", type=int, required=False)
number_argument = click.argument("number", metavar="[ID]", type=int, required=False)
files_option = click.option("--file", "files", metavar="PATH", multiple=True, help="A file that the task is about.")
after_option = click.option(
    "--after", "--depends-on", "after", metavar="TASK", type=int, multiple=True, help="A task that must come first."
)


@command('devs plan new "Add login" --task "Form" --task "Tests"', "devs plan new --from plan.md", parent=plan)
@click.argument("title", required=False)
@click.option("--task", "tasks", metavar="TEXT", multiple=True, help="A task; give it once for each.")
@click.option("--overview", metavar="TEXT", help="What the plan is for.")
@click.option("--from", "source", metavar="FILE", help="A Markdown checklist or JSON; - reads stdin.")
def new(context: Context, title: str | None, tasks: tuple[str, ...], overview: str | None, source: str | None) -> None:
    """Make a plan, as a draft."""
    given = None if source is None else sys.stdin.buffer.read() if source == "-" else context.path(source)
    _report(context, _plans(context).new(title, tasks, overview=overview, source=given))


@command("devs plan show", parent=plan)
@number_argument
def show(context: Context, number: int | None) -> None:
    """A plan with its tasks."""
    context.render(_plans(context).show(number), lambda found: plan_lines(found, details=True))


@command("devs plan list", name="list", parent=plan)
@limit_option()
@workspace_option
def list_(context: Context, limit: int, workspace: str | None) -> None:
    """The plans of this workspace."""
    context.render(context.recorder.plans.list(limit=limit, workspace=workspace), _table)


@command('devs plan add "Write the docs" --after 2', parent=plan)
@click.argument("title")
@click.option("--description", metavar="TEXT", default="", help="More about the task.")
@files_option
@after_option
@plan_option
def add(
    context: Context, title: str, description: str, files: tuple[str, ...], after: tuple[int, ...], number: int | None
) -> None:
    """Add a task at the end."""
    _report(context, _plans(context).add(title, description=description, files=files, depends_on=after, plan=number))


@command('devs plan edit 2 --title "Validate the form"', "devs plan edit 3 --position 1", parent=plan)
@task_argument
@click.option("--title", metavar="TEXT", help="A new title.")
@click.option("--description", "--overview", metavar="TEXT", help="A task's description, or the plan's overview.")
@files_option
@after_option
@click.option("--no-after", is_flag=True, help="Drop its dependencies.")
@click.option("--position", type=int, help="Move the task to this place.")
@click.option("--remove", is_flag=True, help="Take the task out of the plan.")
@plan_option
def edit(
    context: Context,
    task: int | None,
    title: str | None,
    description: str | None,
    files: tuple[str, ...],
    after: tuple[int, ...],
    no_after: bool,
    position: int | None,
    remove: bool,
    number: int | None,
) -> None:
    """Change a task or, with none named, the plan's title or overview."""
    edited = _plans(context).edit(
        task,
        title=title,
        description=description,
        files=files or None,
        depends_on=after if after or no_after else None,
        position=position,
        remove=remove,
        plan=number,
    )
    _report(context, edited)


@command("devs plan approve", parent=plan)
@number_argument
def approve(context: Context, number: int | None) -> None:
    """Let agents work on a draft. Agents may not run this."""
    _report(context, _plans(context).approve(number))


@command("devs plan pause", parent=plan)
@number_argument
def pause(context: Context, number: int | None) -> None:
    """Put a plan aside until a task is started again."""
    _report(context, _plans(context).pause(number))


@command("devs plan discard", parent=plan)
@number_argument
def discard(context: Context, number: int | None) -> None:
    """Give a plan up. Its history stays."""
    _report(context, _plans(context).discard(number))


@command("devs plan start", "devs plan start 2", parent=plan)
@task_argument
@plan_option
def start(context: Context, task: int | None, number: int | None) -> None:
    """Begin a task, by default the next one."""
    _report(context, _plans(context).start(task, plan=number))


@command("devs plan done", parent=plan)
@task_argument
@plan_option
def done(context: Context, task: int | None, number: int | None) -> None:
    """Finish a task, by default the current one, and take a checkpoint."""
    _report(context, _plans(context).done(task, plan=number))


@command("devs plan fail", parent=plan)
@task_argument
@plan_option
def fail(context: Context, task: int | None, number: int | None) -> None:
    """Mark a task as failed. It can be started again."""
    _report(context, _plans(context).fail(task, plan=number))


@command("devs plan skip 3", parent=plan)
@task_argument
@plan_option
def skip(context: Context, task: int | None, number: int | None) -> None:
    """Pass over a task."""
    _report(context, _plans(context).skip(task, plan=number))


@command("devs plan todo", parent=plan)
@dry_run_option
def todo(context: Context, dry_run: bool) -> None:
    """Write the plan to TODO.md, and keep that current."""

    def lines(file: TodoFile) -> list[str]:
        if dry_run:
            return [f"Would write {file.path}:", *safe_lines(file.text)]
        return [f"{file.path} holds the plan, and follows it until you edit or delete the file."]

    context.render(_plans(context).todo(dry_run=dry_run), lines)


def _plans(context: Context) -> Plans:
    context.recorder.sessions.attach()
    return context.recorder.plans


def _report(context: Context, changed: Plan) -> None:
    context.render(changed, plan_lines)
    for warning in changed.warnings:
        context.warn(f"warning: {warning}")


def _table(plans: list[Plan]) -> Iterable[str]:
    rows = [(one.id, cut(safe(one.title), 60), progress(one), ago(one.updated_at)) for one in plans]
    return table(rows) if rows else ["There is no plan yet. `devs plan new TITLE` makes one."]
