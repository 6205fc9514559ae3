"""Traces in OpenTelemetry's GenAI conventions, as lines of OTLP JSON: a trace for each session."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from hashlib import sha256
from typing import Any, TextIO

from devs.core.base.version import VERSION
from devs.core.insight.export.conversations import ERASED, Conversations, Delegation, Entry, Response, Session, as_text
from devs.core.store.events import present
from devs.core.store.rows import Json

# A collector's file receiver reads lines of up to 1 MiB, and escaping can make a text 13 times as long.
_MAX_TEXT_LENGTH = 16_000
_MAX_NAME_LENGTH = 200
_BATCH_BYTES = 256 * 1024
_INTERNAL, _CLIENT = 1, 3
_ERROR = 2
_FAILURES = ("error", "denied", "interrupted")
# Where the conventions name a provider differently from the price list.
_PROVIDERS = {"google": "gcp.gen_ai", "aws": "aws.bedrock", "x-ai": "x_ai", "mistral": "mistral_ai"}


@dataclass
class _Span:
    key: str  # what its id is made from
    parent: str | None
    name: str
    start: str
    end: str
    attributes: Json = field(default_factory=dict)
    kind: int = _INTERNAL
    failure: str | None = None


def write_traces(file: TextIO, record: Conversations, project: str) -> None:
    resource = {"service.name": "devs", "devs.project": project, "devs.recorder.id": record.recorder_id}
    scoped = {"scope": {"name": "devs", "version": VERSION}, "spans": []}
    empty = json.dumps({"resourceSpans": [{"resource": {"attributes": _attributes(resource)}, "scopeSpans": [scoped]}]})
    opening, _, closing = empty.rpartition("[]")
    for session in record.sessions():
        trace, size = f"{record.recorder_id} {session.id}", 0
        for span in _spans(record, session, None):
            text = json.dumps(_encoded(span, trace))
            file.write((", " if size else f"{opening}[") + text)
            size += len(text)
            if size >= _BATCH_BYTES or span.parent is None:  # the session's own span comes last
                file.write(f"]{closing}\n")
                size = 0


def _spans(record: Conversations, session: Session, parent: str | None) -> Iterator[_Span]:
    """Each span comes after those within it."""
    common = {"gen_ai.conversation.id": session.id, "gen_ai.agent.name": session.agent}
    invoking = {"gen_ai.operation.name": "invoke_agent", "gen_ai.provider.name": "unknown"} | common
    name, ending = f"invoke_agent {session.agent}", session.ended_at or session.started_at
    whole = _Span(
        f"session {session.id}", parent, name if parent else f"session {session.agent}", session.started_at, ending
    )
    whole.attributes = (invoking if parent else common) | {"session.id": session.id, "devs.status": session.status}
    turn = whole
    for entry in record.entries(session):
        inner: Iterator[_Span] = iter(())
        if isinstance(entry, Response):
            span = _response(entry, turn.key, common)
            if "gen_ai.provider.name" in turn.attributes:
                turn.attributes["gen_ai.provider.name"] = span.attributes["gen_ai.provider.name"]
            inner = iter([span])
        elif isinstance(entry, Delegation):
            inner = _spans(record, entry.session, turn.key)
        elif entry.kind == "tool":
            inner = _call(record, entry, turn.key, common)
        elif entry.kind == "prompt":
            if turn is not whole:
                yield turn
            turn = _Span(f"step {entry.step}", whole.key, name, entry.at, entry.at, invoking | _place(entry))
            turn.attributes["gen_ai.input.messages"] = _message(entry, role="user")
        elif entry.kind == "assistant":
            turn.attributes["gen_ai.output.messages"] = _message(entry, role="assistant", finish_reason="stop")
        turn.end = max(turn.end, entry.at)
        for span in inner:
            turn.end = max(turn.end, span.end)
            yield span
        whole.start, whole.end = min(whole.start, entry.at), max(whole.end, turn.end)
    if turn is not whole:
        yield turn
    yield whole


def _call(record: Conversations, call: Entry, parent: str, common: Json) -> Iterator[_Span]:
    key, tool = f"step {call.step}", call.payload.get("tool", ERASED)
    for subagent in call.subagents:
        yield from _spans(record, subagent, key)
    attributes = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": _short(tool),
        "gen_ai.tool.call.id": _short(call.payload.get("call_id")),
        "gen_ai.tool.call.arguments": _short(call.payload.get("input") or call.payload.get("command")),
        "gen_ai.tool.call.result": _short(call.output),
        "devs.status": call.status,
    }
    end, failure = max(call.at, call.ended_at or call.at), call.status if call.status in _FAILURES else None
    yield _Span(key, parent, f"execute_tool {tool}", call.at, end, attributes | common | _place(call), failure=failure)


def _response(response: Response, parent: str, common: Json) -> _Span:
    """Only these spans have tokens, so that a sum counts each once. The record has no duration for them."""
    usage, provider = response.usage, response.provider or "unknown"
    attributes = {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": _PROVIDERS.get(provider, provider),
        "gen_ai.request.model": _short(usage.model),
        "gen_ai.usage.input_tokens": usage.input_tokens,
        "gen_ai.usage.cache_read.input_tokens": usage.cached_tokens,
        "gen_ai.usage.cache_creation.input_tokens": usage.cache_write_tokens,
        "gen_ai.usage.output_tokens": usage.output_tokens,
        "devs.cost_usd": response.cost,
    }
    name = f"chat {usage.model or ''}".strip()
    return _Span(f"response {response.event}", parent, name, usage.at, usage.at, attributes | common, _CLIENT)


def _place(entry: Entry) -> Json:
    return {"devs.step": entry.step, "vcs.ref.head.name": _short(entry.branch)}


def _message(entry: Entry, **fields: str) -> str:
    parts = [{"type": "text", "content": _short(entry.payload.get("text", ERASED))}]
    return as_text([{**fields, "parts": parts}])


def _short(value: Any) -> str | None:
    text = "" if value is None else as_text(value)
    return (text if len(text) <= _MAX_TEXT_LENGTH else text[:_MAX_TEXT_LENGTH] + "…") or None


def _encoded(span: _Span, trace: str) -> Json:
    """OTLP's JSON differs from protobuf's: ids are hex, and enums are numbers."""
    return present(
        traceId=_id(trace, 16),
        spanId=_id(f"{trace} {span.key}", 8),
        parentSpanId=span.parent and _id(f"{trace} {span.parent}", 8),
        name=span.name[:_MAX_NAME_LENGTH],
        kind=span.kind,
        startTimeUnixNano=_nanoseconds(span.start),
        endTimeUnixNano=_nanoseconds(span.end),
        attributes=_attributes(span.attributes | {"error.type": span.failure}),
        status=span.failure and {"code": _ERROR},
    )


def _id(key: str, size: int) -> str:
    return sha256(key.encode()).digest()[:size].hex()


def _nanoseconds(at: str) -> str:
    return str(max(round(datetime.fromisoformat(at).timestamp() * 1000), 0) * 1_000_000)


def _attributes(values: Json) -> list[Json]:
    return [{"key": key, "value": _value(value)} for key, value in values.items() if value is not None]


def _value(value: object) -> Json:
    if isinstance(value, int):
        return {"intValue": str(value)}
    return {"doubleValue": value} if isinstance(value, float) else {"stringValue": value}
