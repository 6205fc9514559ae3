from __future__ import annotations

import shlex
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from devs.cli.context import PARTIAL, Context, command, dry_run_option, group
from devs.cli.text.branching import closing_lines
from devs.cli.text.connections import connection_lines
from devs.cli.text.terminal import bold, dim, plural, safe, table

if TYPE_CHECKING:
    from devs.core import CreatedWorkspace, RemovedWorkspace, Workspace

workspace = group("workspace", "Other directories on the same recorder.", "devs workspace create retry ../app-retry")


@command("devs workspace create retry ../app-retry --from 42", parent=workspace)
@click.argument("name")
@click.argument("folder", metavar="DIR")
@click.option("--from", "start", metavar="STEP", help="Start from the files of this step, not from those here now.")
@click.option("--private", is_flag=True, help="Also copy private files, such as .env.")
@click.option("--no-hooks", is_flag=True, help="Do not connect the agents that are connected here.")
@dry_run_option
def create(
    context: Context, name: str, folder: str, start: str | None, private: bool, no_hooks: bool, dry_run: bool
) -> None:
    """Make a new directory with the files of a step."""
    result = context.recorder.workspaces.create(
        name, context.path(folder), start=start, private=private, connect=not no_hooks, dry_run=dry_run
    )
    context.exit_status = PARTIAL if result.omitted else 0
    context.render(result, _created)


@command("devs workspace list", name="list", parent=workspace)
@click.option("--all", "removed", is_flag=True, help="Also those that were removed.")
def list_(context: Context, removed: bool) -> None:
    """Each workspace, where it began and its last step."""
    context.render(context.recorder.workspaces.list(removed=removed), _table)


@command("devs workspace remove retry", parent=workspace)
@click.argument("name")
@click.option("--keep-files", is_flag=True, help="Stop recording the directory, and leave its files.")
@dry_run_option
def remove(context: Context, name: str, keep_files: bool, dry_run: bool) -> None:
    """Record a workspace's unsaved work, then delete its files.

    Its history stays. Whatever the recorder does not hold, such as ignored files, is left on disk and named.
    """
    result = context.recorder.workspaces.remove(name, keep_files=keep_files, dry_run=dry_run)
    context.exit_status = PARTIAL if result.omitted else 0
    context.render(result, _removed)


def _created(result: CreatedWorkspace) -> Iterator[str]:
    verb, files = "Would create" if result.dry_run else "Created", plural(result.files, "file")
    yield f"{verb} workspace {bold(safe(result.name))} at {safe(result.path)}: {files} from step {result.base_step_id}"
    if left := result.private_left:
        yield f"Private files are copied only with --private: {safe(', '.join(left[:5]))}{', …' if left[5:] else ''}"
    yield from connection_lines(result.connections, "Connected")
    yield from closing_lines(result.omitted, result.notes)
    if not result.dry_run:
        yield dim(f"To bring its work back: devs merge {safe(result.name)}")


def _table(workspaces: list[Workspace]) -> Iterator[str]:
    rows = []
    for one in workspaces:
        base = f"step {one.base_step_id}" if one.base_step_id else (one.base_commit or "")[:12]
        remarks = [word for word in ("git worktree" * one.is_worktree, one.state) if word not in ("", "present")]
        rows.append(
            (
                f"{'*' if one.current else ' '} {safe(one.name)}",
                safe(f"{one.parent} at {base}" if base else one.parent or ""),
                one.last_step_id or "",
                safe(one.path) + (dim(f"  ({', '.join(remarks)})") if remarks else ""),
            )
        )
    return table(rows, ("  name", "from", "last step", "path"))


def _removed(result: RemovedWorkspace) -> Iterator[str]:
    verb, files = "Would remove" if result.dry_run else "Removed", plural(result.files_deleted, "file")
    yield f"{verb} workspace {bold(safe(result.name))} at {safe(result.path)}, deleting {files}"
    yield from closing_lines(result.omitted, result.notes)
    if result.last_step_id and not result.dry_run:
        yield dim(f"Its history stays. To bring its work here: devs merge {safe(shlex.quote(result.name))}")
