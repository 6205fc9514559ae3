"""What plugin.js sends: {event, payload, cwd, top}, where `top` is the session at the root of any subagents."""

import json
from typing import Any, Literal

from devs.core.agents.events import AgentEvent
from devs.core.agents.fields import (
    Description,
    Payload,
    as_count,
    identifier,
    items,
    member,
    plain_text,
    present,
    string,
)
from devs.core.agents.generic import hooks as generic
from devs.core.agents.tool_table import ToolTable

TOOLS = ToolTable(
    shells=("bash",),
    editors=("write", "edit", "multiedit"),
    readers=(
        *("read", "grep", "glob", "list", "lsp", "webfetch", "websearch", "codesearch", "question", "skill"),
        *("todowrite", "todoread", "task"),
    ),
    path_keys=("filePath", "path"),
    patchers=("apply_patch", "patch"),
    folder_key="workdir",
)
_DENIALS = ("The user rejected permission", "The user has specified a rule")


class Hooks:
    deny = staticmethod(generic.deny)
    ask = staticmethod(generic.ask)  # a plugin has no way to ask

    def __init__(self, agent: str) -> None:
        self._agent = agent

    def events(self, payload: Payload) -> list[AgentEvent]:
        name, body = string(payload, "event"), payload.get("payload")
        if name is None:
            raise ValueError("the payload has no event")
        properties = member(body, "properties")
        sources = (body, member(body, "input"), properties, member(properties, "part"), member(properties, "info"))
        session = next(filter(None, (identifier(source, "sessionID") for source in sources)), None)
        if name == "event:session.created":
            session = session or identifier(member(properties, "info"), "id")
        if session is None:
            if name.startswith(("tool.", "chat.")):
                raise ValueError("the payload has no sessionID")
            return []
        top = identifier(payload, "top") or session
        event = AgentEvent("message", self._agent, top, None if top == session else session, cwd=string(payload, "cwd"))
        if name.startswith("event:"):
            return _bus_events(event, name.removeprefix("event:"), properties)
        return _hook_events(event, name, member(body, "input"), member(body, "output"))

    def inject(self, payload: Payload, text: str) -> str | None:
        is_read = payload.get("event") in ("event:session.created", "resume", "chat.message", "tool.execute.after")
        return json.dumps({"context": text}) if is_read else None

    def describe_call(self, tool: str, input: Any) -> Description:
        return TOOLS.describe(tool, input)

    def trim_output(self, tool: str, output: Any) -> Any:
        """Only the text is kept, and the copies of files are in the metadata."""
        return output


def _hook_events(event: AgentEvent, name: str, given: Any, output: Any) -> list[AgentEvent]:
    call_id, tool = identifier(given, "callID"), string(given, "tool")
    match name:
        case "resume":
            return [event._replace(kind="session_start", details={"source": "resume"})]
        case "dispose":
            return [event._replace(kind="session_end")]
        case "chat.message" if text := typed_words(items(output, "parts")):
            event = event._replace(id=identifier(member(output, "message"), "id"), text=text)
            return [event._replace(role="system") if event.subagent else event._replace(kind="prompt")]
        case "tool.execute.before":
            return [TOOLS.call_start(event, call_id, tool, member(output, "args"))]
        case "tool.execute.after":
            call = TOOLS.call_start(event, call_id, tool, member(given, "args"))
            text = string(output, "output") or plain_text(member(output, "content"))
            return [call._replace(kind="call_end", output=text, status=status_of(output))]
    return []


def _bus_events(event: AgentEvent, name: str, properties: Any) -> list[AgentEvent]:
    part, info = member(properties, "part"), member(properties, "info")
    state = member(part, "state")
    match name:
        case "session.created":
            return [event._replace(kind="session_start", details={"source": "startup"})]
        case "session.idle":
            return [event._replace(kind="session_end" if event.subagent else "turn_end")]
        case "session.error":
            error = string(member(properties, "error"), "name") or "unknown"
            details = present(interrupted=True) if error == "MessageAbortedError" else present(error=error)
            return [event._replace(kind="turn_end", details=details)]
        case "session.compacted":
            return [event._replace(kind="compaction")]
        case "message.updated" if member(member(info, "time"), "completed") and (counts := token_counts(info)):
            model = string(info, "modelID")
            return [event._replace(kind="usage", id=identifier(info, "id"), model=model, details=counts)]
        case "message.part.updated" if member(state, "status") == "error":
            call = TOOLS.call_start(event, identifier(part, "callID"), string(part, "tool"), member(state, "input"))
            return [call._replace(kind="call_end", output=string(state, "error"), status=status_of(state))]
        case "message.part.updated" if member(member(part, "time"), "end") and (text := spoken_words(part)):
            return [event._replace(id=identifier(part, "id"), text=text)]
    return []


def spoken_words(part: Any) -> str:
    """The text of a part, unless the client or a plugin made it up."""
    is_spoken = member(part, "type") == "text" and not member(part, "synthetic") and not member(part, "ignored")
    text = string(part, "text") or ""
    return text if is_spoken and text.strip() else ""


def typed_words(parts: list[Any]) -> str:
    text = "\n".join(filter(None, map(spoken_words, parts)))
    # `opencode run` puts quotes around an argument that has a space in it.
    inner = text[1:-1]
    if " " in inner and text[0] == text[-1] == '"' and '"' not in inner.replace('\\"', ""):
        return inner.replace('\\"', '"')
    return text


def status_of(result: Any) -> Literal["ok", "error", "denied", "interrupted"]:
    """`result` is a hook's output, or the state of a tool's part."""
    if member(result, "status") != "error":
        return "error" if member(member(result, "metadata"), "exit") or member(result, "isError") is True else "ok"
    error = string(result, "error") or ""
    if error == "Tool execution aborted":
        return "interrupted"
    return "denied" if any(phrase in error[:100] for phrase in _DENIALS) else "error"


def token_counts(message: Any) -> dict[str, int] | None:
    """opencode counts the cache apart from the input, and reasoning apart from the output."""
    tokens = member(message, "tokens")
    read, written = (as_count(member(member(tokens, "cache"), key)) for key in ("read", "write"))
    counts = {
        "input_tokens": as_count(member(tokens, "input")) + read + written,
        "cached_tokens": read,
        "cache_write_tokens": written,
        "output_tokens": as_count(member(tokens, "output")) + as_count(member(tokens, "reasoning")),
    }
    return counts if any(counts.values()) else None
