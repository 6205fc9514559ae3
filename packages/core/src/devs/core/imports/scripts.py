"""The scripts of Codex's code mode. Hooks report the calls that a script makes, and not the script."""

import json
import os
import re

from devs.core.agents.events import AgentEvent
from devs.core.privacy.private_names import is_private_name
from devs.core.store import log
from devs.core.store.store import Store

# A quote or a patch's header before a word shows that it is no JavaScript.
_ESCAPE_OR_WORD = re.compile(r"""\\[^"'`]|(["'`]|File: |Move to: )?([\w.~/-]+)""")
_PROPERTY = re.compile(r"\w+(?:\.\w+)+")
_MAX_LOOK_UPS = 2000


def is_script(event: AgentEvent) -> bool:
    return bool(event.details and event.details.get("script"))


def with_private_paths(store: Store, script: AgentEvent) -> AgentEvent:
    """The script's event with the private files that its code names, so that it is screened like a call."""
    found = [(lead, word) for lead, word in _ESCAPE_OR_WORD.findall(script.input["code"]) if word]
    literals = {word for lead, word in found if lead}
    base = os.path.join(store.root, (script.cwd or "").encode(errors="replace"))
    paths, names = [], set()
    for number, word in enumerate(dict.fromkeys(word for _, word in found)):
        absolute = os.path.normpath(os.path.join(base, word.encode()))
        names.add(name := os.path.basename(word.encode()))
        # `row.key` and `process.env` are more likely code than files.
        is_code = word not in literals and _PROPERTY.fullmatch(word)
        by_name = is_private_name(name) and (not is_code or os.path.lexists(absolute))
        if by_name or (number < _MAX_LOOK_UPS and store.was_private(absolute.removeprefix(store.root + b"/"))):
            paths.append(word)
    # A call may run in any folder, so the last part of a private file's path is enough.
    named = (path for path in store.private_paths() if os.path.basename(path) in names)
    paths += (os.fsdecode(store.root + b"/" + path) for path in named if os.fsdecode(path) not in paths)
    return script._replace(paths=tuple(paths))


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
