"""The options that choose an agent's work."""

from collections.abc import Callable
from typing import TypeVar

import click

F = TypeVar("F", bound=Callable[..., None])

prompt_option = click.option("--prompt", metavar="STEP", help="The agent steps that answer this prompt.")


def work_options(function: F) -> F:
    options = (
        click.option("--turn", is_flag=True, help="The agent steps that answer the last prompt."),
        prompt_option,
        click.option("--session", metavar="ID", help="This session's steps; it also narrows --turn and --since."),
        click.option("--since", metavar="STEP", help="All agent steps after this one."),
    )
    for option in reversed(options):
        function = option(function)
    return function
