import shlex

import click

from devs.cli.context import Context, command


@command(
    "devs run -- make format",
    "devs run --trace -- claude",
    reports=False,
    context_settings={"allow_interspersed_args": False},
)
@click.option("--trace", is_flag=True, help="On Linux, first save every file that it destroys, anywhere.")
@click.argument("words", metavar="-- COMMAND...", nargs=-1, required=True, type=click.UNPROCESSED)
def run(context: Context, trace: bool, words: tuple[str, ...]) -> None:
    """Run any command, and record it as a step.

    The command gets this terminal, and its exit status is passed on.
    """
    ran = context.recorder.run(words, cwd=context.cwd, trace=trace)
    for warning in ran.warnings:
        context.warn(f"warning: {warning}")
    if ran.error:
        context.warn(f"error: {ran.error}")
        context.warn(f"hint: command -v {shlex.quote(words[0])}")
    context.exit_status = ran.exit_status
