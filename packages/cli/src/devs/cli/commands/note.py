import click

from devs.cli.context import Context, command
from devs.cli.text.terminal import bold


@command('devs note "Keep the v1 API" --kind decision')
@click.argument("text")
@click.option(
    "--kind",
    type=click.Choice(("note", "decision", "handoff")),
    default="note",
    help="A decision outlasts its session; a handoff is for whoever comes next.",
)
def note(context: Context, text: str, kind: str) -> None:
    """Record something to remember. Briefings pass it on."""
    context.recorder.sessions.attach()
    added = context.recorder.notes.add(text, kind)
    context.render(added, lambda _: [f"{bold(f'Step {added.step}')}: {added.kind} recorded"])
