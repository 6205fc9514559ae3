"""What every transcript reader shares: its place in the conversation, and the calls that await a result."""

import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, ClassVar

from devs.core.agents.events import AgentEvent, Effect, EventKind
from devs.core.agents.fields import present, whole_number

Record = dict[str, Any]
# A file that may be a transcript, and the directory in which its session began if the records do not say.
Candidate = tuple[Path, str | None]

IMAGE_PLACEHOLDER = "[image]"
PLAUSIBLE_YEARS = range(2000, 2200)  # any other is a placeholder, and the extremes have no local time


class Reader:
    """Turns the records of one transcript into events, which gather until `take` is called.

    `state` is all that a later reader needs to carry on from the next line, provided that this one is `settled`.
    It is stored as it is, so it holds ids and numbers and never any of the conversation.
    """

    agent: ClassVar[str]
    # If a session can be one indented JSON document: a key that only this agent would put in it.
    document_key: ClassVar[str | None] = None

    def __init__(self, path: str, state: Record | None = None) -> None:
        self.path = path
        self.state: Record = state or {}
        self.unknown_types: Counter[str] = Counter()
        self.open_calls: dict[str, AgentEvent] = {}
        # Given a record's id and its session: whether it is a fork's copy of a record that another session has.
        self.is_copy: Callable[[str, str], bool] = lambda record_id, session: False
        # Given a record's id: whether any transcript has asked `is_copy` about it.
        self.is_known: Callable[[str], bool] = lambda record_id: False
        # Given a subagent's id and the parent that its file's place suggests: the session to file it under, if any.
        self.parent_of: Callable[[str, str | None], str | None] = lambda subagent, presumed: presumed
        self._events: list[AgentEvent] = []

    @staticmethod
    def recognises(record: Record) -> bool:
        """Whether only this agent would write such a record."""
        raise NotImplementedError

    @staticmethod
    def candidates(root: Path) -> Iterator[Candidate]:
        """The agent's files that may be transcripts of the project in `root`."""
        raise NotImplementedError

    @staticmethod
    def directory_in(record: Record) -> str:
        """The working directory that the record names, if any."""
        return as_text(record.get("cwd"))

    def read(self, record: Record) -> None:
        raise NotImplementedError

    def describe_call(self, tool: str, tool_input: Any, /) -> tuple[Effect, tuple[str, ...], str | None]:
        raise NotImplementedError

    def finish(self) -> None:
        """Emit the events that were waiting for a next line."""

    @property
    def settled(self) -> bool:
        return not self.open_calls

    def take(self) -> list[AgentEvent]:
        events, self._events = self._events, []
        return events

    def event(self, kind: EventKind, **fields: Any) -> AgentEvent:
        known = self.state.get
        if known("git_branch"):
            fields.setdefault("details", {"git_branch": known("git_branch")})
        return AgentEvent(
            kind, self.agent, known("session", ""), known("subagent"), known("at"), cwd=known("cwd"), **fields
        )

    def add(self, *events: AgentEvent) -> None:
        self._events.extend(events)

    def emit(self, kind: EventKind, **fields: Any) -> None:
        self._events.append(self.event(kind, **fields))

    def note_time(self, value: Any) -> None:
        """A record with no usable time happened when the one before it did."""
        if at := as_time(value):
            self.state["at"] = at

    def say(self, text: str, message_id: str | None, *, typed: bool) -> None:
        """Text on the user's side of the conversation: a prompt if a person typed it, else injected."""
        if not text.strip():
            return
        if typed:
            self.emit("prompt", id=message_id, text=text, turn=self.state.get("turn"))
        else:
            self.emit("message", id=message_id, text=text, role="system")

    def reply(self, text: str, message_id: str | None, model: str | None) -> None:
        if text.strip():
            self.emit("message", id=message_id, text=text, model=model, turn=self.state.get("turn"))

    def name_session(self, title: str) -> None:
        title_id = f"{zlib.crc32(title.encode(errors='replace')):08x}"
        self.add(self.event("session_title", id=title_id, text=title)._replace(subagent=None))

    def tokens(self, usage: Record, field: str) -> int:
        """A count that is there but is no count is taken as 0, and reported."""
        value = usage.get(field)
        count = 0 if value is None else whole_number(value)
        if count is None or count < 0:
            self.unknown_types["unreadable token count"] += 1
            return 0
        return count

    def readable_usage(self, usage: object, *fields: str) -> Record:
        """The usage, if it has any of those fields. One that says something else is reported."""
        if isinstance(usage, dict) and any(field in usage for field in fields):
            return usage
        if usage:
            self.unknown_types["unreadable token usage"] += 1
        return {}

    def usage(
        self,
        response_id: str,
        model: str | None,
        all_input: int,
        cached: int,
        output: int,
        cache_writes: int = 0,
        *,
        for_an_hour: int = 0,
        is_total: bool = False,
    ) -> AgentEvent:
        """`for_an_hour` is the dearer part of the cache writes. `is_total` marks the sum of a whole session."""
        counts = {"input_tokens": all_input, "cached_tokens": cached, "output_tokens": output}
        counts["cache_write_tokens"] = cache_writes
        rare = present(cache_write_1h_tokens=for_an_hour, is_total=is_total)
        return self.event("usage", id=response_id, model=model, details=counts | rare)

    def start_call(self, call_id: str, tool: str, tool_input: Any, model: str | None) -> None:
        effect, paths, command = self.describe_call(tool, tool_input)
        start = self.open_calls[call_id] = self.event(
            "call_start",
            id=call_id,
            turn=self.state.get("turn"),
            tool=tool,
            input=tool_input,
            effect=effect,
            paths=paths,
            command=command,
            permission_mode=self.state.get("permission_mode"),
            model=model,
        )
        self._events.append(start)

    def end_call(self, call_id: str, status: Any, output: Any, details: Record | None = None) -> None:
        if start := self.open_calls.pop(call_id, None):
            at = self.state.get("at")
            self.add(start._replace(kind="call_end", at=at, status=status, output=output, details=details))

    def abandon_calls(self) -> None:
        """End the open calls as interrupted, once the conversation has moved past them."""
        for call_id, start in list(self.open_calls.items()):
            if start.subagent == self.state.get("subagent"):
                self.end_call(call_id, "interrupted", None)


# Transcripts have no schema and change with every release, so a field of another type reads as absent.


def as_record(value: Any) -> Record:
    return value if isinstance(value, dict) else {}


def as_records(value: Any) -> list[Record]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def as_time(value: Any) -> str | None:
    if not isinstance(value, str):
        return None
    try:
        moment = datetime.fromisoformat(value)
        if moment.year not in PLAUSIBLE_YEARS:
            return None
        if len(value) == 24 and value[7] + value[10] + value[19] + value[23] == "-T.Z":
            return value
        if moment.tzinfo:
            moment = moment.astimezone(UTC).replace(tzinfo=None)
    except (ValueError, OverflowError):
        return None
    return moment.isoformat(timespec="milliseconds") + "Z"


def text_of(content: Any) -> str:
    """The words in a string, a block or a list of blocks, with a placeholder for each image."""
    if isinstance(content, str):
        return content
    if isinstance(content, list):
        return "\n".join(filter(None, map(text_of, content)))
    block = as_record(content)
    if block.get("type") in ("image", "input_image", "local_image") or "inlineData" in block:
        return IMAGE_PLACEHOLDER
    return "" if block.get("thought") else as_text(block.get("text"))
