from collections.abc import Iterator

import click

from devs.cli.context import Context, command
from devs.cli.text.terminal import plural, safe
from devs.core import Verification


@command("devs verify", "devs verify --expect 3f9a…")
@click.option("--expect", metavar="HASH", help="A head noted earlier, which must still be in the chain.")
def verify(context: Context, expect: str | None) -> None:
    """Check the database, the hash chain and every stored file."""
    result = context.recorder.upkeep.verify(expect=expect)
    context.render(result, _lines)
    context.exit_status = 0 if result.ok else 1


def _lines(result: Verification) -> Iterator[str]:
    for problem in result.problems:
        yield f"{problem.check}: {f'step {problem.step}: ' if problem.step else ''}{safe(problem.message)}"
    yield from map(safe, result.notes)
    sound = "No fault found, apart from the above" if result.notes else "Sound"
    verdict = sound if result.ok else f"NOT sound, {plural(len(result.problems), 'problem')}"
    yield f"{verdict}: {plural(result.events, 'event')}, {plural(result.contents, 'stored content')}"
    yield f"Head: {result.head}"
    if any(problem.check != "expect" for problem in result.problems):
        yield "`devs recover` mends what it can, and keeps the damaged file."
