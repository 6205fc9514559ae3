"""Qwen Code's transcripts: records like Claude Code's, around messages like Gemini's."""

from collections.abc import Iterator
from pathlib import Path

from devs.core.agents.authorship import typed_part
from devs.core.agents.fields import member, string
from devs.core.agents.install import home
from devs.core.agents.qwen import hooks
from devs.core.agents.transcripts.folders import files_by_slug
from devs.core.agents.transcripts.reader import Candidate, Reader, Record, as_record, as_records, as_text, text_of


class QwenReader(Reader):
    agent = "qwen"
    describe_call = staticmethod(hooks.describe_call)

    @staticmethod
    def recognises(record: Record) -> bool:
        has_own_fields = "parts" in as_record(record.get("message")) or "systemPayload" in record
        return "sessionId" in record and "uuid" in record and has_own_fields

    @staticmethod
    def candidates(root: Path) -> Iterator[Candidate]:
        found = files_by_slug(home("QWEN_HOME", ".qwen") + "/projects", root)
        return ((path, None) for path in found if path.parent.name == "chats" and path.suffix == ".jsonl")

    def read(self, record: Record) -> None:
        kind, session, record_id = (as_text(record.get(key)) for key in ("type", "sessionId", "uuid"))
        if kind not in ("user", "assistant", "tool_result", "system"):
            self.unknown_types[kind] += 1
            return
        if not (session and record_id):
            raise ValueError("the record has no sessionId or no uuid")
        self.state.update(session=session, cwd=self.directory_in(record), git_branch=string(record, "gitBranch"))
        self.state["subagent"] = string(record, "agentId") if record.get("isSidechain") else None
        self.note_time(record.get("timestamp"))
        if record.get("forkedFrom") or self.is_copy(record_id, session):
            return
        parts = as_records(member(record.get("message"), "parts"))
        if kind == "user":
            self._read_user(record, record_id, parts)
        elif kind == "assistant":
            self._read_reply(record, record_id, parts)
        elif kind == "tool_result":
            self._read_results(as_record(record.get("toolCallResult")), parts)
        elif record.get("subtype") == "chat_compression":
            self.emit("compaction", id=record_id)
        elif title := string(record.get("systemPayload"), "customTitle"):
            self.name_session(title)

    def _read_user(self, record: Record, record_id: str, parts: list[Record]) -> None:
        text = string(record.get("systemPayload"), "displayText") or text_of(parts)
        is_injected = self.state["subagent"] or record.get("provenance") not in (None, "real_user")
        typed = "" if is_injected else typed_part(text, is_marked_typed=True)
        self.say(typed or text, record_id, typed=bool(typed))

    def _read_reply(self, record: Record, record_id: str, parts: list[Record]) -> None:
        model = string(record, "model")
        self.reply(text_of(parts), record_id, model)
        if usage := self.readable_usage(record.get("usageMetadata"), "promptTokenCount", "candidatesTokenCount"):
            given, cached = self.tokens(usage, "promptTokenCount"), self.tokens(usage, "cachedContentTokenCount")
            # Whether the candidates' count includes the thoughts depends on the provider. The total always does.
            output = max(self.tokens(usage, "totalTokenCount") - given, self.tokens(usage, "candidatesTokenCount"))
            self.add(self.usage(record_id, model, given, cached, output))
        for call in (part.get("functionCall") for part in parts):
            if call_id := string(call, "id"):
                self.start_call(call_id, string(call, "name") or "unknown", member(call, "args"), model)

    def _read_results(self, outcome: Record, parts: list[Record]) -> None:
        for result in (part.get("functionResponse") for part in parts):
            response = member(result, "response")
            status = "error" if member(response, "error") else "success"
            status = hooks.status_of(outcome.get("status", status), outcome.get("errorType"))
            output = hooks.trim_output(string(result, "name") or "", string(response, "error", "output"))
            self.end_call(string(result, "id") or "", status, output)
