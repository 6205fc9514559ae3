from __future__ import annotations

import signal
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from devs.cli.context import PARTIAL, Context, command
from devs.cli.text.changes import change_lines, patch_lines
from devs.cli.text.terminal import bold, cut, dim, plural, safe, safe_lines, when, width

if TYPE_CHECKING:
    from devs.core import Bisection, Trial

_OUTPUT_LINES = 12


@command(
    "devs bisect -- pytest -x tests/test_login.py",
    "devs bisect --good before-refactor --link node_modules -- npm test",
    context_settings={"allow_interspersed_args": False},
)
@click.option("--good", metavar="STEP", help="A step at which it passes. By default, one is looked for.")
@click.option("--bad", metavar="STEP", help="A step at which it fails. By default, now.")
@click.option("--link", "links", metavar="PATH", multiple=True, help="Lend the copy this ignored folder; repeatable.")
@click.option(
    "--timeout",
    type=click.IntRange(1, 10**6),
    default=600,
    show_default=True,
    metavar="SECONDS",
    help="A run that takes longer has failed.",
)
@click.argument("words", metavar="-- COMMAND", nargs=-1, required=True, type=click.UNPROCESSED)
def bisect(
    context: Context, good: str | None, bad: str | None, links: tuple[str, ...], timeout: int, words: tuple[str, ...]
) -> None:
    """Find the step that broke a command, in a scratch copy.

    Exit status 0 from COMMAND means good, 125 means that the state cannot be tested, and any other means bad.
    """

    def tell(trial: Trial) -> None:
        context.warn(f"step {trial.step}: {trial.verdict}{f' ({trial.note})' if trial.note else ''}")

    # Being told to stop must still end the command and remove the copy.
    usual = {number: signal.signal(number, signal.default_int_handler) for number in (signal.SIGTERM, signal.SIGHUP)}
    try:
        result = context.recorder.insight.bisect(
            words, good=good, bad=bad, cwd=context.cwd, links=context.paths(links), timeout=timeout, on_trial=tell
        )
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
    context.render(result, _lines)
    if result.step is None:
        context.exit_status = PARTIAL


def _lines(result: Bisection) -> Iterator[str]:
    step = result.culprit
    if step is None:
        yield f"It is one of steps {', '.join(map(str, result.suspects))}: the states between them cannot be tested."
    else:
        yield f"{click.style(f'Step {step.id}', fg='yellow', bold=True)} broke it: {bold(safe(step.summary))}"
        yield dim(f"{safe(step.agent or step.author or 'user')}  {when(step.at)}  {plural(len(result.trials), 'run')}")
        if result.prompt:
            yield click.style("❯ ", fg="green", bold=True) + cut(safe(" ".join(result.prompt.split())), width() - 3)
    if result.output.strip():
        yield from ("", *(dim("│ ") + line for line in safe_lines(result.output)[-_OUTPUT_LINES:]))
    if step:
        yield from ("", *change_lines(step.files, step.file_count), "", *patch_lines(step.patch))
    yield from map(safe, result.notes)
    if result.undo:
        yield from ("", f"To take it back: {bold(result.undo)}")
