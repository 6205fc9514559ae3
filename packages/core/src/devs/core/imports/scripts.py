"""The scripts of Codex's code mode. Hooks report the calls that a script makes, and not the script."""

import json
import re

from devs.core.agents.events import AgentEvent
from devs.core.store import log
from devs.core.store.store import Store
from devs.core.trust.private_names import is_private_name

_ESCAPE_OR_NAME = re.compile(r"\\.|([\w.-]+)", re.ASCII)


def is_script(event: AgentEvent) -> bool:
    return bool(event.details and event.details.get("script"))


def with_private_paths(script: AgentEvent) -> AgentEvent:
    """Its code holds the bodies of its calls, so it must be screened as they would be."""
    names = dict.fromkeys(_ESCAPE_OR_NAME.findall(script.input["code"]))
    return script._replace(paths=tuple(name for name in names if is_private_name(name.encode())))


def denied_step(store: Store, session: str, end: AgentEvent) -> int | None:
    """The hook's step for the call whose denial ended a script, if only one can be it.

    The transcript has no id for that call. It is the one that never ran, among those that began while the script
    did or, if the clocks show none, among those whose command the script spells out.
    """
    unanswered = store.rows(
        "SELECT s.id, s.at FROM step_rows s WHERE session_id = ? AND kind = 'tool' AND NOT imported"
        " AND (status IN ('running', 'denied') OR (status = 'interrupted'"
        " AND NOT EXISTS (SELECT 1 FROM event_payloads WHERE event_id = s.result_event_id)))",
        session,
    )
    began = (end.details or {}).get("began")
    steps = [step for step, at in unanswered if began and began <= at <= end.at]
    steps = steps or [step for step, _ in unanswered if _spells_out(end, log.payload_of(store, step).get("input"))]
    return steps[0] if len(steps) == 1 else None


def _spells_out(script: AgentEvent, tool_input: object) -> bool:
    command = tool_input.get("command") if isinstance(tool_input, dict) else None
    return isinstance(command, str) and json.dumps(command, ensure_ascii=False) in script.input["code"]
