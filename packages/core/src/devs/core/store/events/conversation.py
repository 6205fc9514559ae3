"""What people and agents say, and the tools that agents call."""

from collections.abc import Sequence
from typing import Literal

from devs.core.base.paths import escape
from devs.core.privacy.patterns import pattern
from devs.core.store.events import NewEvent, present
from devs.core.store.rows import Json

Role = Literal["user", "assistant", "system"]
Mark = Literal["compaction", "turn_end"]
CallStatus = Literal["ok", "error", "denied", "interrupted"]

# An env file often names the model too. Masked, its responses could never be priced.
_PUBLIC_MODEL = r"(?:[a-z-]{1,12}[/.]){0,2}(?:claude|gpt|gemini|qwen|deepseek)[a-z\d]{0,3}(?:[-.:@][a-z\d]{1,9}){0,8}"


def text(
    role: Role,
    words: str,
    *,
    turn: str | None = None,
    permission_mode: str | None = None,
    model: str | None = None,
    git_branch: str | None = None,
    author: str | None = None,
    marks: Mark | None = None,
) -> NewEvent:
    """A `prompt` if the user typed it, or else a `message`."""
    payload = present(
        text=words, turn=turn, permission_mode=permission_mode, model=model, git_branch=git_branch, author=author
    )
    if role == "user":
        return NewEvent("prompt", payload)
    return NewEvent("message", payload, {"role": role, marks: True} if marks else {"role": role})


def answering(event: NewEvent, prompt: int) -> NewEvent:
    """The first event of a subagent's step, with the prompt under which the subagent was started."""
    return event._replace(facts={**(event.facts or {}), "answers": prompt})


def turn_end(error: object, words: str | None) -> NewEvent:
    """The end of a turn that failed or had no reply."""
    return NewEvent("turn.end", present(error=error, text=words))


def usage(
    model: str | None, response: str, tokens: Sequence[int], cache_writes: Sequence[int] | None, *, is_total: bool
) -> NewEvent:
    """`tokens` counts the input, the cached input and the output; `cache_writes` all, and those kept for an hour."""
    facts = {"response": response, "tokens": tokens} | present(cache_writes=cache_writes, total=is_total or None)
    is_public = bool(model and pattern(_PUBLIC_MODEL).fullmatch(model))
    return NewEvent("usage", present(model=model), facts, verbatim=is_public)


def call_start(
    tool: str,
    effect: str,
    *,
    call_id: str | None = None,
    pairing: str | None = None,
    paths: Sequence[bytes] = (),
    command: str | None = None,
    cwd: str | None = None,
    permission_mode: str | None = None,
    model: str | None = None,
    git_branch: str | None = None,
    author: str | None = None,
    input: object = None,
) -> NewEvent:
    payload = present(
        tool=tool,
        call_id=call_id,
        pairing=pairing,
        paths=[escape(path) for path in paths] or None,
        command=command,
        cwd=cwd,
        permission_mode=permission_mode,
        model=model,
        git_branch=git_branch,
        author=author,
        input=input,
    )
    return NewEvent("tool.start", payload, {"status": "running", "effect": effect})


def mcp_call_start(tool: str, call_id: str | None, arguments: object) -> NewEvent:
    """A call to one of devs' own MCP tools, which no hook reported."""
    payload = {"tool": tool, "call_id": call_id, "input": arguments}
    return NewEvent("tool.start", payload, {"status": "running", "effect": "read"})


def call_end(
    status: CallStatus,
    output: object = None,
    *,
    gap: bool = False,
    lost: Sequence[bytes] = (),
    elsewhere: Sequence[bytes] = (),
) -> NewEvent:
    """`lost` names unrecorded files that the call deleted, and `elsewhere` those that it edited outside the project."""
    payload = present(
        output=output,
        lost=[escape(path) for path in lost] or None,
        elsewhere=[escape(path) for path in elsewhere] or None,
    )
    return NewEvent("tool.end", payload, present(status=status, gap=gap or None, elsewhere=bool(elsewhere) or None))


def imported_call_end(status: CallStatus, output: object, earlier: Json | None = None) -> NewEvent:
    """A call's result as its transcript gives it. It keeps the rest of the `earlier` result's payload."""
    return NewEvent("tool.end", {**(earlier or {}), "output": output}, {"status": status})
