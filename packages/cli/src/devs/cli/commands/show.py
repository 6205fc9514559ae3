import sys
from base64 import b64encode

import click

from devs import core
from devs.cli.context import Context, command
from devs.cli.text.steps import LogWriter, detail_lines
from devs.cli.text.terminal import safe_lines
from devs.core import NotFoundError, parse_time


@command("devs show 42", "devs show 42:src/app.py > old.py", "devs show HEAD")
@click.argument("target", metavar="STEP[:PATH] | COMMIT")
@click.option("--private", is_flag=True, help="Include private files in the diff.")
def show(context: Context, target: str, private: bool) -> None:
    """A step with its diff, a file as of a step, or the steps behind a git commit.

    A prompt comes with the net change of its turn, and a file as its exact bytes.
    """
    step, path = _split(target)
    if path is None:
        try:
            context.render(context.recorder.timeline.show(step, private=private), detail_lines, pager=True)
        except NotFoundError as no_step:
            _show_commit(context, step, no_step)
        return
    timeline, where = context.recorder.timeline, context.path(path)
    data = timeline.read(step, where)
    if context.as_json:
        named = {"step": timeline.step(step, files=0).id, "path": timeline.path(where)}
        context.render({**named, "size": len(data), "base64": b64encode(data).decode()}, lambda _: ())
    elif sys.stdout.isatty():
        context.print(safe_lines(core.decode(data, "backslashreplace", keep_line_ends=True)), pager=True)
    else:
        context.write(data)


def _show_commit(context: Context, commit: str, no_step: NotFoundError) -> None:
    from devs.cli.text.reviews import review_lines

    try:
        found = context.recorder.review(commit)
    except NotFoundError:
        raise no_step from None
    timeline = context.recorder.timeline
    steps = LogWriter(timeline.step).lines(timeline.log(among=found.steps, workspace="all", limit=None))
    context.render(found, lambda _: [*review_lines(found), *([""] if found.steps else []), *steps], pager=True)


def _split(target: str) -> tuple[str, str | None]:
    """A time holds colons of its own."""
    parts = target.split(":")
    taken = next((n for n in range(len(parts), 1, -1) if parse_time(":".join(parts[:n]))), 1)
    return ":".join(parts[:taken]), ":".join(parts[taken:]) if taken < len(parts) else None
