"""Droid's transcripts, and the file beside each that has its token totals."""

from collections.abc import Iterator
from pathlib import Path

from devs.core.agents.droid import hooks, records
from devs.core.agents.fields import decoded, string
from devs.core.agents.install import home
from devs.core.agents.transcripts.folders import files_by_slug
from devs.core.agents.transcripts.reader import Candidate, Reader, Record, as_record, as_text, text_of

_BOOKKEEPING = ("agent_turn_outcome", "todo_state", "session_end")


class DroidReader(Reader):
    agent = "droid"
    describe_call = staticmethod(hooks.describe_call)

    def __init__(self, path: str, state: Record | None = None) -> None:
        super().__init__(path, state)
        self._denied: set[str | None] = set()

    @staticmethod
    def recognises(record: Record) -> bool:
        return record.get("type") == "session_start" and "id" in record and ("owner" in record or "title" in record)

    @staticmethod
    def candidates(root: Path) -> Iterator[Candidate]:
        found = files_by_slug(home("FACTORY_HOME_OVERRIDE") + "/.factory/sessions", root)
        return ((path, None) for path in found if path.suffix == ".jsonl")

    def read(self, record: Record) -> None:
        kind, record_id = as_text(record.get("type")), as_text(record.get("id"))
        self.note_time(record.get("timestamp"))
        if kind == "session_start":
            is_subagent = bool(record.get("callingSessionId"))
            self.state.update(session=record_id, cwd=self.directory_in(record), is_automatic=is_subagent)
        elif not self.state.get("session"):
            raise ValueError("the record comes before the one that names the session")
        elif kind not in ("message", "compaction_state"):
            if kind not in _BOOKKEEPING:
                self.unknown_types[kind] += 1
        elif not record_id:
            raise ValueError("the record has no id")
        elif not self.is_copy(record_id, self.state["session"]):
            if kind == "message":
                self._read_message(as_record(record.get("message")), record_id)
            else:
                self.emit("compaction", id=record_id, text=string(record, "summaryText"))

    def _read_message(self, message: Record, record_id: str) -> None:
        model = string(message, "modelId")
        self._denied.add(records.denied_call(message))
        if message.get("role") == "assistant":
            self.reply(text_of(message.get("content")), record_id, model)
        elif prompt := records.typed_words(message):
            self.say(prompt, record_id, typed=not self.state["is_automatic"])
        for call in records.blocks(message, "tool_use"):
            if call_id := string(call, "id"):
                self.start_call(call_id, string(call, "name") or "unknown", call.get("input"), model)
        for result in records.blocks(message, "tool_result"):
            call_id, text = as_text(result.get("tool_use_id")), text_of(result.get("content"))
            failure = records.failure_status(text, is_denied=call_id in self._denied)
            self.end_call(call_id, failure if result.get("is_error") is True else "ok", text)

    def finish(self) -> None:
        """The totals count as one response, which grows."""
        try:
            text = Path(self.path).with_suffix(".settings.json").read_text(encoding="utf-8-sig", errors="replace")
        except OSError:
            return
        settings = as_record(decoded(text))
        usage = self.readable_usage(settings.get("tokenUsage") if settings else text, "inputTokens", "outputTokens")
        fields = ("inputTokens", "cacheReadTokens", "outputTokens", "cacheCreationTokens")
        given, read, output, written = (self.tokens(usage, field) for field in fields)
        if output and self.state.get("session") and self.state.get("at"):
            model = string(settings, "model")
            counts = (given + read + written, read, output, written)
            self.add(self.usage(self.state["session"], model, *counts, is_total=True))
