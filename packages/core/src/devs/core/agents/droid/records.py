"""The records of Droid's transcripts. Its hooks need them too, for what Droid leaves unreported."""

import os
from typing import Any, Literal, NamedTuple

from devs.core.agents.authorship import typed_part
from devs.core.agents.fields import decoded, items, member, plain_text, string, timestamp

_TAIL_BYTES = 256 << 10


class Failure(NamedTuple):
    tool: str | None
    input: Any
    status: Literal["error", "denied", "interrupted"]
    output: str
    at: str | None


def typed_words(message: Any) -> str:
    if member(message, "role") != "user" or member(message, "visibility") not in (None, "both"):
        return ""
    return typed_part(plain_text(member(message, "content")))


def blocks(message: Any, kind: str) -> list[dict[str, Any]]:
    return [block for block in items(message, "content") if member(block, "type") == kind]


def denied_call(message: Any) -> str | None:
    """The id of the call, if this is the record of a hook that stopped one."""
    for result in items(message, "hookResults") if member(message, "hookEventName") == "PreToolUse" else ():
        decision = member(member(decoded(string(result, "stdout")), "hookSpecificOutput"), "permissionDecision")
        if decision == "deny" or member(result, "exitCode") == 2:
            return string(message, "hookToolCallId")
    return None


def failure_status(text: str, *, is_denied: bool) -> Literal["error", "denied", "interrupted"]:
    return "denied" if is_denied else "interrupted" if "cancelled by user" in text[:100] else "error"


def latest(transcript: str | None) -> tuple[str, list[Failure]]:
    """What the model was last given: a prompt, or else results, of which only the failed ones are returned."""
    prompt, failures = "", list[Failure]()
    calls: dict[str | None, Any] = {}
    denied: set[str | None] = set()
    for record in _tail(transcript):
        message = member(record, "message")
        calls.update((string(call, "id"), call) for call in blocks(message, "tool_use"))
        denied.add(denied_call(message))
        if results := blocks(message, "tool_result"):
            prompt, failures = "", []
        elif words := typed_words(message):
            prompt, failures = words, []
        for result in results:
            call_id, text = string(result, "tool_use_id"), plain_text(result.get("content"))
            if result.get("is_error") is True and call_id and (call := calls.get(call_id)):
                status, at = failure_status(text, is_denied=call_id in denied), timestamp(record, "timestamp")
                failures.append(Failure(string(call, "name"), call.get("input"), status, text, at))
    return prompt, failures


def _tail(path: str | None) -> list[Any]:
    if not (path and os.path.isfile(path)):
        return []
    try:
        with open(path, "rb") as file:
            file.seek(max(0, os.path.getsize(path) - _TAIL_BYTES))
            return [decoded(line.decode(errors="replace")) for line in file]
    except OSError:
        return []
