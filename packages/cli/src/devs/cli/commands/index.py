from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from devs.cli.context import Context, command
from devs.cli.text.terminal import dim, plural, safe, when

if TYPE_CHECKING:
    from devs.memory import IndexStatus

_LANGUAGES_SHOWN = 8
_NEXT = {
    "off": "devs index turns on search by meaning",
    "interrupted": "devs index carries on",
    "error": "devs index tries again",
}


@command("devs index", "devs index --status")
@click.option("--fresh", is_flag=True, help="Throw the index away and build it again.")
@click.option("--status", "only_status", is_flag=True, help="Say how far it has got, and change nothing.")
def index(context: Context, fresh: bool, only_status: bool) -> None:
    """Turn on search by meaning, and bring its vectors up to date.

    The first run downloads a small model. It is safe to interrupt, and carries on where it stopped.
    """
    from devs.memory import Memory

    if fresh and only_status:
        raise click.UsageError("give --fresh or --status, not both")
    memory = Memory(context.cwd, origin="cli", progress=context.progress, use_processes=True)
    context.render(memory.status() if only_status else memory.index(fresh=fresh), _lines)


def _lines(status: IndexStatus) -> Iterator[str]:
    languages = [f"{name} {count:,}" for name, count in status.languages.items()]
    facts = {
        "State": status.state + (f" ({_NEXT[status.state]})" if status.state in _NEXT else ""),
        "Started": status.started_at and when(status.started_at),
        "Finished": status.finished_at and when(status.finished_at),
        "Text": f"{plural(status.files, 'file')}, {plural(status.steps, 'step')}, {plural(status.chunks, 'chunk')}",
        "Languages": ", ".join(languages[:_LANGUAGES_SHOWN] + ["…"] * (len(languages) > _LANGUAGES_SHOWN)),
        "Vectors": status.state != "off" and f"{status.vectors:,}, from {plural(status.tokens, 'token')}",
        "Waiting": status.state != "off" and status.pending and plural(status.pending, "chunk"),
        "Model": status.model,
        "Last error": status.last_error,
    }
    yield from (f"{dim(f'{name:<10}')} {safe(value)}" for name, value in facts.items() if value)
