"""Cline's transcripts: one JSON document, which is written anew as the session grows."""

from collections.abc import Iterator
from pathlib import Path

from devs.core.agents.cline import hooks, store
from devs.core.agents.fields import member, string, timestamp
from devs.core.agents.transcripts.reader import Candidate, Reader, Record, as_records, as_text, text_of


class ClineReader(Reader):
    agent = "cline"
    document_key = "updated_at"
    describe_call = staticmethod(hooks.describe_call)

    @staticmethod
    def recognises(record: Record) -> bool:
        return {"sessionId", "updated_at", "agent"} <= record.keys() and isinstance(record.get("messages"), list)

    @staticmethod
    def candidates(root: Path) -> Iterator[Candidate]:
        for path in Path(store.data_folder(), "sessions").glob(f"*/*{store.SUFFIX}"):
            if directory := string(store.summary_beside(str(path)), "cwd"):
                yield path, directory

    @property
    def settled(self) -> bool:
        return False  # there is no place from which to carry on

    def read(self, record: Record) -> None:
        if not (session := as_text(record.get("sessionId"))):
            raise ValueError("the record names no session")
        self.state.update(session=session, cwd=string(store.summary_beside(self.path), "cwd"))
        self.note_time(record.get("updated_at"))
        for number, message in enumerate(as_records(record.get("messages"))):
            message_id = string(message, "id") or f"{session}:{number}"
            self.note_time(timestamp(message, "ts"))
            if not self.is_copy(f"{message_id} {message.get('ts')}", session):
                self._read_message(message, message_id, is_leads=record.get("agent") == "lead")

    def _read_message(self, message: Record, message_id: str, *, is_leads: bool) -> None:
        model = string(message.get("modelInfo"), "id")
        if message.get("role") == "assistant":
            self.reply(text_of(message.get("content")), message_id, model)
        elif prompt := store.typed_words(message):
            self.abandon_calls()
            self.say(prompt, message_id, typed=is_leads)
        for block in as_records(message.get("content")):
            if block.get("type") == "tool_use" and (call_id := string(block, "id")):
                self.start_call(call_id, string(block, "name") or "unknown", block.get("input"), model)
            elif block.get("type") == "tool_result":
                error = "failed" if member(block, "is_error") is True else None
                self.end_call(as_text(block.get("tool_use_id")), *hooks.outcome(block.get("content"), error))
        if usage := self.readable_usage(message.get("metrics"), "inputTokens", "outputTokens"):
            fields = ("inputTokens", "cacheReadTokens", "outputTokens", "cacheWriteTokens")
            response_id = f"{message_id} {message.get('ts')}"
            self.add(self.usage(response_id, model, *(self.tokens(usage, field) for field in fields)))
