"""pi's transcripts: a header, then a tree of entries. Every branch of it happened, so all are read in order."""

from collections.abc import Iterator
from pathlib import Path

from devs.core.agents.fields import string
from devs.core.agents.install import home
from devs.core.agents.pi import hooks
from devs.core.agents.transcripts.folders import files_by_slug
from devs.core.agents.transcripts.reader import Candidate, Reader, Record, as_record, as_records, as_text, text_of

_BOOKKEEPING = ("model_change", "thinking_level_change", "custom", "custom_message", "label", "context_edit", "usage")


class PiReader(Reader):
    agent = "pi"
    describe_call = staticmethod(hooks.describe_call)

    @staticmethod
    def recognises(record: Record) -> bool:
        return record.get("type") == "session" and {"id", "cwd", "timestamp"} <= record.keys()

    @staticmethod
    def candidates(root: Path) -> Iterator[Candidate]:
        return ((path, None) for path in files_by_slug(home("PI_CODING_AGENT_DIR", ".pi/agent") + "/sessions", root))

    def read(self, record: Record) -> None:
        kind = as_text(record.get("type"))
        self.note_time(record.get("timestamp"))
        if kind == "session":
            self.state.update(session=as_text(record.get("id")), cwd=self.directory_in(record))
        if not self.state.get("session"):
            raise ValueError("the record comes before the one that names the session")
        # An entry's id is unique only within its file.
        entry_id = f"{as_text(record.get('id'))} {as_text(record.get('timestamp'))}"
        if kind == "session" or self.is_copy(entry_id, self.state["session"]):
            return
        message = as_record(record.get("message"))
        if kind == "message":
            self._read_message(message, entry_id)
        elif kind == "compaction":
            self.emit("compaction", id=entry_id, text=string(record, "summary"))
        elif kind == "branch_summary":
            self.say(as_text(record.get("summary")), entry_id, typed=False)
        elif kind == "session_info":
            if name := string(record, "name"):
                self.name_session(name)
        elif kind not in _BOOKKEEPING:
            self.unknown_types[kind] += 1
        self._count(message or record, entry_id)

    def _read_message(self, message: Record, entry_id: str) -> None:
        text, model = text_of(message.get("content")), string(message, "model")
        match message.get("role"):
            case "user":
                self.abandon_calls()
                self.say(text, entry_id, typed=True)
            case "assistant":
                self.state["is_timed"] = "durationMs" in message
                self.reply(text, entry_id, model)
                for block in as_records(message.get("content")):
                    if block.get("type") == "toolCall" and (call_id := string(block, "id")):
                        self.start_call(call_id, string(block, "name") or "unknown", block.get("arguments"), model)
            case "toolResult":
                # In the versions that time things, only a call that was blocked has no duration.
                has_run = "durationMs" in message or not self.state.get("is_timed")
                self.end_call(as_text(message.get("toolCallId")), hooks.status_of(message, text, has_run=has_run), text)

    def _count(self, source: Record, entry_id: str) -> None:
        usage = self.readable_usage(source.get("usage"), "input", "output")
        given, read, output, written = (
            self.tokens(usage, key) for key in ("input", "cacheRead", "output", "cacheWrite")
        )
        if given or read or output or written:
            self.add(self.usage(entry_id, string(source, "model"), given + read + written, read, output, written))
