"""Work that goes on after its call has returned: background commands and subagents."""

from devs.core.agents import background
from devs.core.agents.events import AgentEvent
from devs.core.store import chain, log
from devs.core.store.store import Store


def note_start(store: Store, end: AgentEvent, step: int, session: str) -> None:
    """`session` is the top one, since a subagent's command outlives the subagent."""
    if end.effect == "any" and end.status == "ok" and (background.is_started(end) or _detaches(end.command or "")):
        from devs.core.store.events.background import started

        task = background.task_id(end)
        log.append(store, started(step, task and _digest(session, task)), session=session, at=end.at)


def ended_by(store: Store, event: AgentEvent, session: str) -> list[int]:
    """The steps whose commands this event reports as over."""
    select = "SELECT step_id FROM background_rows WHERE workspace_id = ? AND task = ?"
    digests = (_digest(session, task) for task in background.ended_tasks(event))
    steps = [step for digest in digests for step in store.column(select, store.workspace_id, digest)]
    if event.kind == "turn_end" and (event.details or {}).get("is_idle"):
        steps += store.column(
            "SELECT b.step_id FROM background_rows b CROSS JOIN step_rows s ON s.id = b.step_id"
            " WHERE b.workspace_id = ? AND task IS NOT NULL AND s.session_id = ?",
            store.workspace_id,
            session,
        )
    return steps


def note_end(store: Store, steps: list[int], session: str) -> None:
    if steps:
        from devs.core.store.events.background import ended

        log.append(store, ended(steps), session=session)


def starting_prompt(store: Store, subagent: str) -> int | None:
    """The last prompt of a subagent's parent before the subagent was started, or last resumed."""
    prompt: int | None = store.value(
        "SELECT p.id FROM session_rows s CROSS JOIN step_rows p ON p.session_id = s.parent_id"
        " WHERE s.id = ? AND p.kind = 'prompt' AND p.id < s.event_id ORDER BY p.at DESC, p.id DESC LIMIT 1",
        subagent,
    )
    return prompt


def _detaches(command: str) -> bool:
    if "&" not in command.replace("&&", "").replace(">&", ""):
        return False
    from devs.core.capture import commands

    return commands.read(command).detaches


def _digest(session: str, task: str) -> str:
    return chain.key_of("task", session, task).hex()[:16]
