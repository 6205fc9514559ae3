"""Asking a person which hunks to take back."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING

import click

from devs.cli.text.changes import patch_lines
from devs.cli.text.terminal import bold, dim, safe

if TYPE_CHECKING:
    from devs.core import Hunk

_HELP = "y: undo it; n: keep it; a: undo the rest of this file; d: keep the rest of this file; q: keep all the rest"


def ask_for_hunks(hunks: list[Hunk]) -> list[Hunk]:
    """The keys are those of `git add -p`. It writes to stderr, which leaves stdout to the result."""
    chosen: list[Hunk] = []
    for_file: dict[str, str] = {}
    for number, hunk in enumerate(hunks, 1):
        answer = for_file.get(hunk.path) or _ask(hunk, f"({number}/{len(hunks)})")
        if answer == "q":
            break
        if answer in ("a", "d"):
            for_file[hunk.path] = answer
        if answer in ("y", "a"):
            chosen.append(hunk)
    return chosen


def _ask(hunk: Hunk, position: str) -> str:
    title = f"{safe(hunk.path)}, the whole file" if hunk.whole_file else safe(hunk.lines)
    body = patch_lines(hunk.patch) if hunk.patch else [dim("(no text to show)")]
    click.echo("\n".join(("", bold(title), *body)), err=True, color=False if os.environ.get("NO_COLOR") else None)
    while True:
        click.echo(f"{position} Undo this hunk [y,n,a,d,q,?]? ", nl=False, err=True)
        line = sys.stdin.readline()
        answer = line.strip().lower()[:1] if line else "q"
        if answer in ("y", "n", "a", "d", "q"):
            return answer
        click.echo(_HELP, err=True)
