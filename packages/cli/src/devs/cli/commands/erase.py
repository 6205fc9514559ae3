from __future__ import annotations

import sys
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import click

from devs.cli.context import PARTIAL, Context, command, dry_run_option
from devs.cli.text.terminal import plural, safe
from devs.core import DevsError

if TYPE_CHECKING:
    from devs.core import Erasure

_MAX_LISTED = 20


@command("devs erase --text - -y < secret.txt", "devs erase --path dump.sql", "devs erase --session 3f9a --yes")
@click.option("--text", metavar="TEXT", help="This text, wherever it is. - reads it from stdin.")
@click.option("--path", metavar="PATH", help="Every version of this file or folder, and the calls that name it.")
@click.option("--session", metavar="ID", help="What was said and run in this session.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
@dry_run_option
def erase(context: Context, text: str | None, path: str | None, session: str | None, yes: bool, dry_run: bool) -> None:
    """Remove something from the recorder for good, leaving a mark."""
    if sum(given is not None for given in (text, path, session)) != 1:
        raise click.UsageError("give exactly one of --text, --path and --session")
    wanted = _read_text() if text == "-" else text
    run = partial(context.recorder.upkeep.erase, text=wanted, path=path and context.path(path), session=session)
    if not (yes or dry_run):
        if not sys.stdin.isatty():
            raise DevsError("erasing cannot be undone, and there is no terminal to ask on", "repeat this with --yes")
        for line in _lines(run(dry_run=True)):
            context.warn(line)
        if not click.confirm("Erase it for good?", err=True):
            raise DevsError("nothing was erased")
    result = run(dry_run=dry_run)
    context.exit_status = PARTIAL if result.omitted and not dry_run else 0
    context.render(result, _lines)


def _read_text() -> str | bytes:
    if sys.stdin.isatty():
        return str(click.prompt("Text to erase", hide_input=True, err=True))
    return sys.stdin.buffer.read()


def _lines(result: Erasure) -> Iterator[str]:
    if result.events or result.versions:
        verb = "Would erase" if result.dry_run else f"Step {result.step}: erased"
        yield f"{verb} text in {plural(result.events, 'event')}, and {plural(result.versions, 'file version')}."
    else:
        yield "Nothing in the record matches."
    yield from _listed("Steps that need those versions can no longer be undone or restored:", result.paths)
    yield from _listed(f"{'Would erase' if result.dry_run else 'Erased'} from the vault:", result.vault_paths)
    yield from _listed(
        "Still on disk, and so recorded again at the next scan. Edit, delete or ignore these, then erase again:",
        result.still_on_disk,
    )
    yield from _listed("These copies were made earlier, and are not touched:", result.copies)
    yield from _listed("Not done:", result.omitted)
    yield from result.notes


def _listed(title: str, items: list[str]) -> Iterator[str]:
    yield from [title] if items else []
    yield from (f"  {safe(item)}" for item in items[:_MAX_LISTED])
    if len(items) > _MAX_LISTED:
        yield f"  and {len(items) - _MAX_LISTED:,} more, which --json lists"
