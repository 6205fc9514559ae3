import shlex
import sys
from collections.abc import Iterator

import click

from devs.cli.commands.import_ import run_import
from devs.cli.context import PARTIAL, Context, command, dry_run_option
from devs.cli.text.connections import connection_lines
from devs.cli.text.terminal import plural, safe
from devs.core import Recorder, Setup


@command("devs init", "devs init --agent claude --agent codex")
@click.option("--agent", "agents", multiple=True, metavar="NAME", help="Connect this agent, instead of those found.")
@click.option("--no-hooks", is_flag=True, help="Connect no agent.")
@dry_run_option
def init(context: Context, agents: tuple[str, ...], no_hooks: bool, dry_run: bool) -> None:
    """Start recording this project.

    Makes .devs/, connects the agents that are found, and takes the first snapshot. It is safe to repeat.
    """
    if agents and no_hooks:
        raise click.UsageError("--agent and --no-hooks contradict each other")
    chosen = () if no_hooks else agents or None
    setup = Recorder.init(context.cwd, agents=chosen, dry_run=dry_run, origin="cli", progress=context.progress)
    context.render(setup, _lines)
    if agents and any(connection.skipped for connection in setup.connections):
        context.exit_status = PARTIAL
    if setup.created and not (context.as_json or dry_run):
        _offer_import(context)


def _offer_import(context: Context) -> None:
    if found := len(context.recorder.imports.find()):
        offer = f"Found {plural(found, 'transcript')} of earlier sessions in this project."
        if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
            context.print([f"{offer} `devs import` adds them to the timeline."])
        elif click.confirm(f"{offer} Import now?", default=True):
            run_import(context, None)


def _lines(setup: Setup) -> Iterator[str]:
    if setup.snapshot is None:
        yield f"{'Would record' if setup.created else 'Already recording'} {safe(setup.root)}"
        yield from connection_lines(setup.connections, "Would connect")
        return
    verb = "Recording" if setup.created else "Already recording"
    yield f"{verb} {safe(setup.root)}: {plural(setup.snapshot.files, 'file')}"
    yield from map(safe, setup.warnings)
    if setup.exposure:
        yield click.style(safe(setup.exposure), fg="red")
    yield safe(setup.coverage or "")
    for survivor in setup.earlier:
        hint = f"devs recover --from {safe(shlex.quote(survivor))}"
        yield f"An earlier recorder here has a survivor. To go back to it: {hint}"
    yield from connection_lines(setup.connections, "Connected")
    if setup.connections:
        yield "Start a new agent session here, then see `devs log`. `devs undo` takes a step back."
    else:
        yield "No agent was connected. Use `devs connect claude`, or record any command with `devs run -- COMMAND`."
