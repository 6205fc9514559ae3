from __future__ import annotations

import json
import select
import sys
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from typing import TYPE_CHECKING

import click

from devs.cli.context import Context, command, limit_option, workspace_option
from devs.cli.text.steps import FILES_PER_STEP, LogWriter

if TYPE_CHECKING:
    from devs.core import Step


@command("devs log", "devs log src/app.py -n 10", 'devs log --kind tool --since "1 hour ago"')
@click.argument("path", required=False, type=click.Path(readable=False))
@limit_option(30, "The last N steps; 0 for all.")
@click.option("--session", metavar="ID", help="Only this session and its subagents.")
@click.option("--agent", metavar="NAME", help="Only this agent.")
@click.option("--kind", metavar="KIND", help="Only prompt, message, tool, snapshot, outside, undo and so on.")
@click.option("--since", metavar="STEP", help="Only what came after this step or time.")
@click.option("-f", "--follow", is_flag=True, help="Go on showing steps as they come; with --json, one a line.")
@workspace_option
def log(
    context: Context,
    path: str | None,
    limit: int,
    session: str | None,
    agent: str | None,
    kind: str | None,
    since: str | None,
    follow: bool,
    workspace: str | None,
) -> None:
    """The timeline: steps under their prompts, newest last."""
    recorder, where = context.recorder, None if path is None else context.paths([path])[0]
    files = 100 if context.as_json else FILES_PER_STEP
    # Before the list is read, so that no step falls between the two.
    follower = follow and recorder.follow(
        path=where, session=session, agent=agent, kind=kind, workspace=workspace, files=files, stop=_is_reader_gone
    )
    steps = recorder.timeline.log(
        where, limit=limit, session=session, agent=agent, kind=kind, since=since, workspace=workspace, files=files
    )
    writer = LogWriter(recorder.timeline.step, name_workspace=workspace == "all")
    if follower:
        listed = {(step.id, step.end_event_id) for step in steps}
        _follow(context, writer, chain(steps, (s for s in follower if (s.id, s.end_event_id) not in listed)))
        return
    context.render(steps, writer.lines, pager=True)
    if not steps and not context.as_json:
        context.warn("No step fits.")


def _follow(context: Context, writer: LogWriter, steps: Iterable[Step]) -> None:
    with suppress(KeyboardInterrupt):  # the usual way to end it
        for step in steps:
            context.print([json.dumps(step.model_dump(mode="json"))] if context.as_json else writer.lines([step]))


def _is_reader_gone() -> bool:
    """Whether stdout is closed, so that `devs log --follow | head` ends without waiting for one more step."""
    poller = select.poll()
    with suppress(OSError, ValueError):
        poller.register(sys.stdout.fileno(), 0)
    return any(events & (select.POLLERR | select.POLLHUP) for _, events in poller.poll(0))
