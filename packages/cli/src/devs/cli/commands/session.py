from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import click

from devs.cli.context import Context, command, group, limit_option, workspace_option
from devs.cli.text.terminal import ago, bold, cut, dim, plural, safe, table, when

if TYPE_CHECKING:
    from devs.core import Session, Sessions

session = group("session", "List, name and end sessions.", "devs session list")
id_argument = click.argument("chosen", metavar="[ID]", required=False)
description_option = click.option(
    "-m", "--description", metavar="TEXT", help="What it is for; briefings give it as the goal."
)
_MODES = ("chat", "plan", "act")


@command("devs session list", name="list", parent=session)
@limit_option()
@click.option("--subagents", is_flag=True, help="Those of subagents too.")
@workspace_option
def list_(context: Context, limit: int, subagents: bool, workspace: str | None) -> None:
    """The sessions of this workspace."""
    sessions = context.recorder.sessions
    found = sessions.list(limit=limit, workspace=workspace, subagents=subagents)
    left_out = sessions.left_out(limit=limit, workspace=workspace, subagents=subagents)
    context.render(found, lambda _: [*_table(found), *([dim(left_out)] if left_out else [])])


@command("devs session show 3fa9", parent=session)
@id_argument
@click.option("-n", "messages", type=click.IntRange(0), default=20, metavar="N", help="How many of its last messages.")
def show(context: Context, chosen: str | None, messages: int) -> None:
    """A session with its messages; by default yours, or the latest."""
    context.render(_sessions(context).show(chosen, messages=messages), _lines)


@command('devs session start login -m "Add a login form"', parent=session)
@click.argument("name", required=False)
@description_option
@click.option("--mode", type=click.Choice(_MODES), help="Unless set, it follows the plan.")
@click.option("--parent", metavar="ID", help="The session that it carries on from.")
def start(context: Context, name: str | None, description: str | None, mode: str | None, parent: str | None) -> None:
    """Begin a session of your own, for the plans, notes and state that follow."""
    sessions = context.recorder.sessions
    context.render(sessions.start(name, description=description, mode=mode, client="cli", parent=parent), _lines)


@command("devs session end", parent=session)
@id_argument
def end(context: Context, chosen: str | None) -> None:
    """Mark a session as completed, and clear its state."""
    context.render(_sessions(context).end(chosen), _lines)


@command("devs session mode plan", parent=session)
@click.argument("wanted", metavar="[chat|plan|act|auto]", type=click.Choice((*_MODES, "auto")), required=False)
@click.option("--session", "chosen", metavar="ID", help="Another session than yours, or the only active one.")
def mode(context: Context, wanted: str | None, chosen: str | None) -> None:
    """Print or set the mode. With auto, it follows the plan and the agent's permission mode."""
    sessions = _sessions(context)
    if wanted and not chosen and not any(one.status == "active" for one in sessions.list()):
        sessions.current("cli")
    context.render(sessions.update(chosen, mode=wanted), lambda found: [found.mode])


@command('devs session edit 3fa9 --name "login form"', parent=session)
@id_argument
@click.option("--name", metavar="TEXT", help="A new name.")
@description_option
def edit(context: Context, chosen: str | None, name: str | None, description: str | None) -> None:
    """Name or describe a session."""
    context.render(_sessions(context).update(chosen, name=name, description=description), _lines)


def _sessions(context: Context) -> Sessions:
    context.recorder.sessions.attach()
    return context.recorder.sessions


def _table(sessions: list[Session]) -> Iterable[str]:
    rows = [
        (s.id[:8], safe(s.agent), s.status, s.mode, s.steps, ago(s.last_heard), cut(safe(s.title or ""), 60))
        for s in sessions
    ]
    header = ("ID", "Agent", "Status", "Mode", "Steps", "Last heard", "Name")
    return table(rows, header) if rows else ["No session has been recorded here yet."]


def _lines(found: Session) -> Iterator[str]:
    yield f"{bold(f'Session {found.id}')} {safe(found.title or '')}".rstrip()
    fields = (
        ("Agent", found.agent),
        ("Status", f"{found.status}, {found.mode} mode, {plural(found.steps, 'step')}"),
        ("Description", found.description),
        ("Started", when(found.started_at)),
        ("Ended", found.ended_at and when(found.ended_at)),
        ("Parent", found.parent_id),
        ("Plan", found.plan_id),
    )
    yield from (f"  {line}" for line in table([(dim(name), safe(value)) for name, value in fields if value]))
    if found.messages:
        yield ""
        yield from table(
            [(m.step, safe(m.role), cut(safe(" ".join((m.text or "[erased]").split())), 200)) for m in found.messages]
        )
