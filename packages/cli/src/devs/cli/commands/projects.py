from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from devs import core
from devs.cli.context import Context, command, group
from devs.cli.text.terminal import ago, dim, safe, size, table

if TYPE_CHECKING:
    from devs.core import KnownProject

projects = group("projects", "List every project on this machine, with the disk that it takes.", "devs projects")
projects.invoke_without_command, projects.no_args_is_help = True, False


@click.pass_context
def _list(ctx: click.Context) -> None:
    if ctx.invoked_subcommand is None:
        ctx.ensure_object(Context).render(core.list_projects(), _lines)


projects.callback = _list


@command("devs projects forget shop_3f9a", parent=projects)
@click.argument("project", metavar="ID")
def forget(context: Context, project: str) -> None:
    """Take a project off the list, and delete its survivor and its vault.

    For a project that is gone, that is the last copy of its history.
    """
    context.render(core.forget_project(project), _forgotten)


def _lines(known: list[KnownProject]) -> Iterator[str]:
    rows = []
    for one in known:
        state = "" if one.present else "gone; it has a survivor"
        rows.append((safe(one.id), safe(one.path), ago(one.last_seen), size(one.disk_bytes), state))
        rows += [(dim(f"  {safe(other.name)}"), safe(other.path), "", "", "") for other in one.workspaces[1:]]
    yield from table(rows, ("Project", "Path", "Last seen", "Disk", "")) if rows else ["No project has a recorder."]
    if not all(one.present for one in known):
        yield ""
        yield dim("To bring one back, run `devs recover` at its path. To free its space: devs projects forget ID")


def _forgotten(project: KnownProject) -> Iterator[str]:
    yield f"Forgot {safe(project.path)}, and freed {size(project.survivor_bytes)}."
    if project.present:
        yield "Its recorder is still there, and gets a new survivor when it next records."
