from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from devs.cli.context import Context, command

if TYPE_CHECKING:
    from devs.core import Allowance


@command("devs allow 42")
@click.argument("step", required=False)
def allow(context: Context, step: str | None) -> None:
    """Let a stopped call run once.

    devs stops a call that would destroy what it cannot save. This lets the same call through, if the agent tries it
    again within an hour. By default STEP is the last one that was stopped. It is for people: agents are denied it.
    """
    context.render(context.recorder.allow(step), _lines)


def _lines(result: Allowance) -> Iterator[str]:
    yield f"The call of step {result.step} may run once: {result.call}"
    yield from (f"  {reason}" for reason in result.reasons)
    yield "Tell the agent to try it again."
