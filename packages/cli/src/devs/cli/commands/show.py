import sys
from base64 import b64encode

import click

from devs import core
from devs.cli.context import Context, command
from devs.cli.text.steps import detail_lines
from devs.cli.text.terminal import safe_lines
from devs.core import parse_time


@command("devs show 42", "devs show 42:src/app.py > old.py")
@click.argument("target", metavar="STEP[:PATH]")
@click.option("--private", is_flag=True, help="Include private files in the diff.")
def show(context: Context, target: str, private: bool) -> None:
    """A step with its diff, or a file's exact bytes as of a step."""
    step, path = _split(target)
    if path is None:
        context.render(context.recorder.timeline.show(step, private=private), detail_lines, pager=True)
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


def _split(target: str) -> tuple[str, str | None]:
    """A time holds colons of its own."""
    parts = target.split(":")
    taken = next((n for n in range(len(parts), 1, -1) if parse_time(":".join(parts[:n]))), 1)
    return ":".join(parts[:taken]), ":".join(parts[taken:]) if taken < len(parts) else None
