"""Starting an agent with its conversation as it was at an earlier step."""

import os
from collections.abc import Callable
from pathlib import Path

from devs.core.agents import LAUNCHABLE
from devs.core.agents.forks import CannotForkError, Cut, Fork
from devs.core.base.models import Result
from devs.core.store import log, queries
from devs.core.store.queries import StepRow
from devs.core.store.store import Store
from devs.core.work.briefing import launches
from devs.core.work.models import Briefing


class Launch(Result):
    """An agent that is ready to be started, from this process, at an earlier step."""

    agent: str
    step: int
    command: list[str]
    folder: str  # in which to run it
    from_session: str | None
    forked: bool  # False if its first prompt is the briefing of that moment instead
    note: str  # which of the two it is, and why


def prepare(
    store: Store, step: StepRow, agent: str | None, *, before: bool, dry_run: bool, brief: Callable[[], Briefing]
) -> Launch:
    last = queries.first_step_where(
        store,
        "id <= ? AND +workspace_id = ? AND NOT imported AND +kind IN ('prompt', 'tool', 'message')"
        " AND +agent NOT IN ('cli', 'run') ORDER BY id DESC LIMIT 1",
        step.id - (before and step.kind not in ("prompt", "tool", "message")),
        step.workspace_id,
    )
    session = queries.top_session(store, last.session_id) if last else None
    agent = agent or (session.agent if session and session.agent in LAUNCHABLE else store.settings.preferred_agent)
    command, root, fork = launches.command(agent), os.fsdecode(store.root), None
    spec, moment = LAUNCHABLE[agent or ""], f"{'just before ' if before else ''}step {step.id}"
    try:
        if not (last and session and session.external_id and session.agent == spec.name):
            raise CannotForkError("the conversation was not its own")
        if not spec.can_fork:
            raise CannotForkError("it cannot cut a conversation")
        # A subagent's step lies inside a call of its parent's, which cannot be kept in part.
        is_before = (before and last.id == step.id) or last.session_id != session.id
        payload = log.payload_of(store, last.id) if last.session_id == session.id else {}
        prompt = str(payload.get("text", "")) if payload and last.kind == "prompt" else None
        cut = Cut(command[0], Path(root), session.external_id, last.at, payload.get("call_id"), prompt, is_before)
        fork = Fork("", []) if dry_run else _fork(spec.fork, cut)
        note = f"{spec.title} goes on in a fork of its conversation, cut at {moment}. The original stays whole."
    except CannotForkError as why:
        note = f"{spec.title} starts anew with the briefing of {moment}, because {why}."
    briefing = brief()
    if fork and fork.ends_early:
        note = f"{spec.title} goes on in a fork that ends before that turn, with the briefing of {moment}."
    if not dry_run:
        with store.transaction():
            plan = briefing.plan.id if briefing.plan else None
            launches.record(store, spec.name, session.id if session else None, plan)
    opening = [command[0], *fork.arguments] if fork else command
    return Launch(
        agent=spec.name,
        step=step.id,
        command=opening if fork and not fork.ends_early else [*opening, briefing.text],
        folder=fork.folder if fork and fork.folder and os.path.isdir(fork.folder) else root,
        from_session=session.id if session else None,
        forked=fork is not None,
        note=note,
    )


def _fork(fork: Callable[[Cut], Fork], cut: Cut) -> Fork:
    try:
        return fork(cut)
    except (OSError, ValueError, LookupError, TypeError) as error:  # an agent's formats change with its releases
        raise CannotForkError(f"forking failed: {error}") from error
