"""Starting an agent with a briefing, and knowing its session when that reports."""

import os

from devs.core.agents import LAUNCHABLE
from devs.core.base import clock
from devs.core.base.errors import DevsError, NotFoundError
from devs.core.platform import processes
from devs.core.store import log
from devs.core.store.events import work as work_events
from devs.core.store.store import Store

_SECONDS_TO_START = 120  # where processes cannot be told apart
_MAX_WAITING = 5


def command(agent: str | None) -> list[str]:
    import shutil

    if not agent:
        raise DevsError("no agent was named", "devs resume --launch claude, or devs config set preferred_agent claude")
    if agent not in LAUNCHABLE:
        raise NotFoundError(f"devs cannot launch {agent!r}", f"name one of {', '.join(LAUNCHABLE)}")
    program, *options = LAUNCHABLE[agent].launch
    if (path := shutil.which(program)) is None:
        raise NotFoundError(f"{program} is not on the PATH", "install it, or paste what `devs resume` prints")
    return [os.path.abspath(path), *options]


def record(store: Store, agent: str, session: str | None, plan: int | None) -> None:
    """This process is about to become the agent, or to start it."""
    log.append(store, work_events.launch(agent, session, plan, processes.identify(os.getpid())), step=log.NEW_STEP)


def claim(store: Store, session: str, agent: str) -> bool:
    """Whether a launch started this new session. If so, it is linked to the work that it was handed."""
    for step, at in store.rows(
        "SELECT id, at FROM step_rows INDEXED BY steps_by_kind WHERE kind = 'resume' AND workspace_id = ?"
        " AND NOT EXISTS (SELECT 1 FROM step_rows WHERE session_id = ? AND kind != 'prompt') ORDER BY id DESC LIMIT ?",
        store.workspace_id,
        session,
        _MAX_WAITING,
    ):
        facts = log.facts_of(store, step)
        if facts.get("launched") != agent:
            continue
        pid = store.value("SELECT pid FROM session_rows WHERE id = ?", session)
        if pid and facts["pid"]:
            is_ours = processes.descends_from(pid, (facts["pid"], facts["process_started"]))
        else:
            is_ours = at >= clock.ago(_SECONDS_TO_START)
        if not is_ours:
            continue
        from devs.core.plans import plan_log
        from devs.core.work.briefing import unfinished

        with store.transaction():
            # Clearing the conversation begins another session in the same process, and that one was handed nothing.
            if claimant := store.value(
                "SELECT session_id FROM notice_rows WHERE about = 'launch' AND step_id = ?", step
            ):
                return bool(claimant == session)
            work = unfinished.Work(facts["from_session"], plan_log.load(store, facts["from_plan"]))
            unfinished.link(store, session, work, on_purpose=True)
            log.append(store, work_events.notice("launch", step), session=session)
        return True
    return False
