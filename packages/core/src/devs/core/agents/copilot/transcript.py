"""Copilot CLI's transcripts: a log of the session's events."""

from collections.abc import Iterator
from pathlib import Path

from devs.core.agents.authorship import typed_part
from devs.core.agents.copilot import hooks
from devs.core.agents.fields import member, string
from devs.core.agents.install import home
from devs.core.agents.transcripts.reader import Candidate, Reader, Record, as_record, as_text

_BOOKKEEPING = ("hook.", "session.", "assistant.", "system.", "tool.", "permission.", "subagent.", "skill.", "model.")


class CopilotReader(Reader):
    agent = "copilot"
    describe_call = staticmethod(hooks.describe_call)

    @staticmethod
    def recognises(record: Record) -> bool:
        # VS Code writes the same events, with other tools and no results.
        data = as_record(record.get("data"))
        return record.get("type") == "session.start" and "sessionId" in data and "vscodeVersion" not in data

    @staticmethod
    def candidates(root: Path) -> Iterator[Candidate]:
        return ((path, None) for path in Path(home("COPILOT_HOME", ".copilot")).glob("session-state/*/events.jsonl"))

    @staticmethod
    def directory_in(record: Record) -> str:
        return string(member(record.get("data"), "context"), "cwd") or ""

    def read(self, record: Record) -> None:
        kind, data, record_id = as_text(record.get("type")), as_record(record.get("data")), as_text(record.get("id"))
        self.note_time(record.get("timestamp"))
        if kind == "session.start" and not self.state.get("session"):
            branch = string(data.get("context"), "branch")
            self.state.update(session=as_text(data.get("sessionId")), cwd=self.directory_in(record), git_branch=branch)
        if not self.state.get("session"):
            raise ValueError("the record comes before the one that names the session")
        if kind == "session.usage_record":
            self.state["has_usage"] = True
        if not kind.startswith("hook.") and not (record_id and self.is_copy(record_id, self.state["session"])):
            self._read_event(kind, data, record_id or None, is_subagents=bool(record.get("agentId")))

    def _read_event(self, kind: str, data: Record, record_id: str | None, *, is_subagents: bool) -> None:
        model, text = string(data, "model"), as_text(data.get("content"))
        match kind:
            case "user.message":
                is_injected = is_subagents or data.get("source") not in (None, "user")
                typed = "" if is_injected else typed_part(text, is_marked_typed=True)
                self.say(typed or text, record_id, typed=bool(typed))
            case "assistant.message":
                self.reply(text, record_id, model)
            case "tool.execution_start" if call_id := string(data, "toolCallId"):
                self.start_call(call_id, *hooks.named_call(string(data, "toolName"), data.get("arguments")), model)
            case "tool.execution_complete" if start := self.open_calls.get(as_text(data.get("toolCallId"))):
                self._end(data["toolCallId"], start.tool, data)
            case "session.usage_record" if record_id:
                self._count(record_id, string(data.get("usage"), "model"), data.get("usage"))
            case "session.shutdown" if record_id and not self.state.get("has_usage"):  # older versions have only totals
                for name, metrics in as_record(data.get("modelMetrics")).items():
                    self._count(f"{record_id} {name}", name, member(metrics, "usage"), is_total=True)
            case "session.compaction_complete" if data.get("success") is not False:
                self.emit("compaction", id=record_id, text=string(data, "summaryContent"))
            case "abort":
                self.abandon_calls()
            case _ if not kind.startswith(_BOOKKEEPING):
                self.unknown_types[kind] += 1

    def _end(self, call_id: str, tool: str | None, data: Record) -> None:
        if data.get("success") is False:
            error = data.get("error")
            self.end_call(call_id, hooks.status_of(tool, string(error, "code") or "", ""), string(error, "message"))
            return
        text = string(data.get("result"), "content") or ""
        has_failed = member(data.get("shellExecution"), "exitCode")
        self.end_call(call_id, "error" if has_failed else hooks.status_of(tool, "success", text), text)

    def _count(self, response_id: str, model: str | None, given: object, *, is_total: bool = False) -> None:
        if usage := self.readable_usage(given, "inputTokens", "outputTokens"):
            fields = ("inputTokens", "cacheReadTokens", "outputTokens", "cacheWriteTokens")
            self.add(
                self.usage(response_id, model, *(self.tokens(usage, field) for field in fields), is_total=is_total)
            )
