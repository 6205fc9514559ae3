"""Gemini CLI's transcripts: one JSON document, or a log in which a message is written again as it changes."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from devs.core.agents.authorship import typed_part
from devs.core.agents.events import Effect
from devs.core.agents.fields import present
from devs.core.agents.gemini import hooks as gemini
from devs.core.agents.install import home
from devs.core.agents.transcripts.folders import files_under, opening
from devs.core.agents.transcripts.reader import Candidate, Reader, Record, as_record, as_records, as_text, text_of

STATUSES = {"success": "ok", "error": "error", "cancelled": "interrupted"}
MIN_UNIQUE_ID_LENGTH = 32
NUDGES = ("System: Please continue", "System: Potential loop detected")
REFERENCED_FILES = "--- Content from referenced files ---"


class GeminiReader(Reader):
    agent = "gemini"
    document_key = "projectHash"

    def __init__(self, path: str, state: Record | None = None) -> None:
        super().__init__(path, state)
        self._seen: set[tuple[str, str]] = set()

    @staticmethod
    def recognises(record: Record) -> bool:
        return "sessionId" in record and "projectHash" in record

    @staticmethod
    def candidates(root: Path) -> Iterator[Candidate]:
        project_hash = hashlib.sha256(os.fsencode(root)).hexdigest().encode()
        for folder in Path(home("GEMINI_CLI_HOME"), ".gemini", "tmp").glob("*"):
            named = os.fsdecode(opening(folder / ".project_root")).strip()
            for path in files_under(folder / "chats"):
                if directory := str(root) if project_hash in opening(path) else named:
                    yield path, directory

    def describe_call(self, tool: str, tool_input: Any) -> tuple[Effect, tuple[str, ...], str | None]:
        return gemini.describe_call(tool, tool_input)

    def read(self, record: Record) -> None:
        if self.recognises(record):
            self._read_header(record)
            self._read_fields(record)
        elif not self.state.get("session"):
            raise ValueError("the record comes before the one that names the session")
        elif "$set" in record:
            self._read_fields(as_record(record["$set"]))
        # A rewind or a patch changes what the model remembers, not what happened.
        elif "$rewindTo" not in record and "$patch" not in record:
            self._read_message(record)

    def _read_header(self, header: Record) -> None:
        session = as_text(header.get("sessionId"))
        if not session:
            raise ValueError("the record names no session")
        self.note_time(header.get("startTime"))
        is_subagent = header.get("kind") == "subagent"
        # A subagent's file does not name its parent, but the client puts it in chats/<parent>/.
        above, folder = os.path.split(os.path.dirname(os.path.abspath(self.path)))
        presumed = folder if os.path.basename(above) == "chats" else None
        if is_subagent and (parent := self.parent_of(session, presumed)):
            self.state.update(session=parent, subagent=session, is_automatic=True)
        else:
            self.state.update(session=session, is_automatic=is_subagent)

    def _read_fields(self, fields: Record) -> None:
        for message in as_records(fields.get("messages")):
            self._read_message(message)
        if (summary := as_text(fields.get("summary"))) and not self.state["is_automatic"]:
            self.name_session(summary)

    def _is_new(self, part: str, its_id: str) -> bool:
        if (part, its_id) in self._seen:
            return False
        self._seen.add((part, its_id))
        return True

    def _read_message(self, message: Record) -> None:
        kind = as_text(message.get("type"))
        if kind not in ("user", "gemini", "info", "warning", "error"):
            self.unknown_types[kind] += 1
            return
        message_id = as_text(message.get("id"))
        if not message_id:
            raise ValueError("the message has no id")
        # A session that was started from another's file has its messages.
        owner = self.state.get("subagent") or self.state["session"]
        if len(message_id) >= MIN_UNIQUE_ID_LENGTH and self.is_copy(message_id, owner):
            return
        self.note_time(message.get("timestamp"))
        text = text_of(message.get("content"))
        is_new_text = bool(text) and self._is_new("text", message_id)
        if kind == "gemini":
            model = as_text(message.get("model")) or None
            if is_new_text:
                self.reply(text, message_id, model)
            self._count_tokens(message_id, model, self.readable_usage(message.get("tokens"), "input", "output"))
            calls = as_records(message.get("toolCalls"))
            self._read_calls(
                {as_text(call.get("id")) or f"{message_id}:{n}": call for n, call in enumerate(calls)}, model
            )
        elif is_new_text and kind == "user":
            self._read_user(message, message_id, text)
        elif is_new_text:
            self.say(text, message_id, typed=False)

    def _read_user(self, message: Record, message_id: str, text: str) -> None:
        is_result = any("functionResponse" in part for part in as_records(message.get("content")))
        if is_result or text.startswith("<session_context>"):
            return
        text = gemini.typed_words(text_of(message.get("displayContent")) or text)
        self.abandon_calls()
        text = text.partition(REFERENCED_FILES)[0].rstrip()
        is_automatic = self.state["is_automatic"] or text.startswith(NUDGES)
        typed = "" if is_automatic else typed_part(text, is_marked_typed=True)
        self.say(typed or text, message_id, typed=bool(typed))

    def _count_tokens(self, message_id: str, model: str | None, tokens: Record) -> None:
        if tokens and self._is_new("tokens", message_id):
            output = self.tokens(tokens, "output") + self.tokens(tokens, "thoughts")
            all_input = self.tokens(tokens, "input") + self.tokens(tokens, "tool")  # what the provider's own tools read
            self.add(self.usage(message_id, model, all_input, self.tokens(tokens, "cached"), output))

    def _read_calls(self, calls: dict[str, Record], model: str | None) -> None:
        for call_id, call in calls.items():
            if self._is_new("call", call_id):
                self.start_call(call_id, as_text(call.get("name")) or "unknown", call.get("args"), model)
        for call_id, call in calls.items():
            if call_id in self.open_calls and as_text(call.get("status")) in STATUSES:
                self.note_time(call.get("timestamp"))
                self._end(call_id, call)

    def _end(self, call_id: str, call: Record) -> None:
        status = STATUSES[call["status"]]
        text = _result_text(call.get("result")) or as_text(call.get("resultDisplay"))
        if status == "error" and text.startswith("Tool execution blocked"):
            status = "denied"
        elif status == "ok":
            # The client calls any command that ran a success, so read its text as the hook would have.
            status = gemini.status_of(as_text(call.get("name")), {"llmContent": text})
        details = present(started_subagent=as_text(call.get("agentId")))
        self.end_call(call_id, status, gemini.trim_output(as_text(call.get("name")), text), details)


def _result_text(result: Any) -> str:
    texts = []
    for part in as_records(result):
        response = as_record(as_record(part.get("functionResponse")).get("response"))
        texts.append(text_of(response.get("error") or response.get("output") or part))
    return "\n".join(filter(None, texts))
