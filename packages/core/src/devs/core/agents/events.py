"""The few events into which every agent's hooks and transcripts are turned."""

from typing import Any, Literal, NamedTuple

EventKind = Literal[
    "session_start",  # details: source (startup, resume, clear, compact, fork), agent_type, transcript
    "session_end",  # of a subagent too; details: reason, transcript
    "session_title",  # text
    "prompt",  # text that a person typed
    "message",  # any other text; see `role`
    "turn_end",  # text is the last reply, if the agent gave one; details: error, interrupted, transcript
    "compaction",  # text is the summary, if there is one
    "call_start",
    "call_end",  # repeats the tool and input where it can, since the start may never have come
    "usage",  # details: input_tokens, cached_tokens, cache_write_tokens, output_tokens; `id` names the response
]

# What a tool can do to files: nothing, change only the paths it names, or change anything.
Effect = Literal["read", "edit", "any"]


class AgentEvent(NamedTuple):
    """One thing that an agent did. Every field is plain JSON, so that an event can be spooled."""

    kind: EventKind
    agent: str
    session: str  # the agent's own id for it; in a subagent, the parent's
    subagent: str | None = None
    at: str | None = None  # as `clock.stamp` writes it; the hook fills it in
    id: str | None = None  # the agent's own id for this call, message or response
    turn: str | None = None  # the agent's own id for the prompt being answered
    text: str | None = None
    role: Literal["assistant", "system"] = "assistant"  # of a message; injected text is `system`
    tool: str | None = None
    input: Any = None
    output: Any = None
    status: Literal["ok", "error", "denied", "interrupted"] = "ok"
    effect: Effect = "any"
    paths: tuple[str, ...] = ()  # the files that the tool names, absolute or relative to `cwd`
    command: str | None = None  # the text of a shell command
    late: bool = False  # a second report of a call's end or of a prompt, of use only if the first never came
    cwd: str | None = None
    permission_mode: str | None = None
    model: str | None = None
    details: dict[str, Any] | None = None
