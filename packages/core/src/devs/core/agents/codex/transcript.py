"""Codex's rollouts: what the model saw (`response_item`) interleaved with what the user saw (`event_msg`)."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from devs.core.agents.authorship import typed_part
from devs.core.agents.codex import hooks as codex
from devs.core.agents.codex.calls import Outcome, finished_operation, reported_outcome, requested_call
from devs.core.agents.codex.copied_history import is_copied_from_parent
from devs.core.agents.events import AgentEvent, Effect
from devs.core.agents.fields import as_count
from devs.core.agents.install import home
from devs.core.agents.transcripts.folders import files_under
from devs.core.agents.transcripts.reader import (
    IMAGE_PLACEHOLDER,
    Candidate,
    Reader,
    Record,
    as_record,
    as_records,
    as_text,
    text_of,
)

CALLS = frozenset({"function_call", "custom_tool_call", "local_shell_call", "tool_search_call", "web_search_call"})
OUTPUTS = frozenset({"function_call_output", "custom_tool_call_output", "tool_search_output"})
OPERATIONS = frozenset(
    {"CommandExecution", "FileChange", "McpToolCall", "exec_command_end", "patch_apply_end", "mcp_tool_call_end"}
)
BOOKKEEPING = frozenset(
    {"additional_tools", "ghost_snapshot", "inter_agent_communication_metadata", "reasoning", "world_state"}
)
BOILERPLATE = ("<environment_context>", "<user_instructions>", "# AGENTS.md instructions")
USAGE_FIELDS = ("input_tokens", "cached_input_tokens", "output_tokens", "cache_write_input_tokens")


class CodexReader(Reader):
    agent = "codex"

    def __init__(self, path: str, state: Record | None = None) -> None:
        super().__init__(path, state)
        self._unconfirmed: AgentEvent | None = None  # a user-role message that may or may not have been typed
        self._last_prompt = ""
        self._last_usage: object = None
        self._scripts: dict[str, AgentEvent] = {}  # code-mode scripts that have not ended
        self._fruitful_scripts: set[str] = set()  # those of them that have run an operation

    @staticmethod
    def recognises(record: Record) -> bool:
        is_first_format = "type" not in record and {"id", "timestamp", "instructions"} <= record.keys()
        return is_first_format or (record.get("type") == "session_meta" and isinstance(record.get("payload"), dict))

    @staticmethod
    def candidates(root: Path) -> Iterator[Candidate]:
        for name in ("sessions", "archived_sessions"):
            yield from ((path, None) for path in files_under(Path(home("CODEX_HOME", ".codex"), name)))

    @staticmethod
    def directory_in(record: Record) -> str:
        return as_text(as_record(record.get("payload", record)).get("cwd"))

    def describe_call(self, tool: str, tool_input: Any) -> tuple[Effect, tuple[str, ...], str | None]:
        return codex.describe_call(tool, tool_input)

    @property
    def settled(self) -> bool:
        return not (self.open_calls or self._scripts or self._unconfirmed)

    def read(self, record: Record) -> None:
        state = self.state
        state["records"] = state.get("records", 0) + 1
        self.note_time(record.get("timestamp"))
        kind = as_text(record.get("type"))
        payload = as_record(record.get("payload", record))  # the first releases wrote items with no envelope
        if kind == "session_meta" or (not kind and self.recognises(record)):
            self._read_meta(payload)
        elif not state.get("session"):
            raise ValueError("the record comes before the one that names the session")
        elif is_copied_from_parent(self, record, payload):
            state["total"] = _running_total(payload) or state.get("total")
        elif kind == "event_msg":
            state["has_events"] = True
            self._read_event(payload)
        elif kind == "turn_context":
            for field, name in (("cwd", "cwd"), ("model", "model"), ("turn_id", "turn")):
                state[name] = as_text(payload.get(field)) or state.get(name)
        elif kind == "token_usage_record":
            state["has_usage_records"] = True
            self._count_tokens(as_text(payload.get("response_id")), payload.get("usage"))
        elif kind == "compacted":
            self.emit("compaction", id=self._record_id(), text=as_text(payload.get("message")) or None)
        elif kind == "response_item" or (payload is record and "record_type" not in record):
            self._read_item(payload)
        elif kind not in BOOKKEEPING and "record_type" not in record:
            self.unknown_types[kind] += 1

    def finish(self) -> None:
        if not self.state.get("has_events"):
            self._settle_unconfirmed()

    def _record_id(self) -> str:
        return f"record-{self.state['records']}"

    def _read_meta(self, meta: Record) -> None:
        state = self.state
        if state.get("session"):
            state["copying"] = state.get("is_fork") and meta.get("id") != state["thread"]
            if state["copying"] and not state.get("copied_from"):
                state["copied_from"] = as_text(meta.get("id"))
            return
        thread = as_text(meta.get("id"))
        if not thread:
            raise ValueError("the record names no session")
        spawn = as_record(as_record(as_record(meta.get("source")).get("subagent")).get("thread_spawn"))
        parent = as_text(spawn.get("parent_thread_id")) or as_text(meta.get("parent_thread_id"))
        # Hooks name the root session however deep the subagent is.
        if parent and as_text(meta.get("session_id")) not in ("", thread):
            parent = meta["session_id"]
        state.update(
            thread=thread,
            session=parent or thread,
            subagent=thread if parent else None,
            is_automatic=bool(parent) or "subagent" in as_record(meta.get("source")),
            cwd=as_text(meta.get("cwd")) or None,
            git_branch=as_text(as_record(meta.get("git")).get("branch")),
            began=state.get("at"),
            is_fork=bool(parent or meta.get("forked_from_id")),
            copied_from=as_text(meta.get("forked_from_id")),
            first_own_ordinal=as_count(meta.get("subagent_history_start_ordinal")),
        )

    def _read_event(self, payload: Record) -> None:
        kind = as_text(payload.get("type"))
        if kind == "item_completed":
            payload = as_record(payload.get("item"))
            kind = as_text(payload.get("type"))
        if kind in ("user_message", "UserMessage"):
            self._unconfirmed = None
            self._last_prompt = text_of(payload.get("message", payload.get("content")))
            text = self._last_prompt or (IMAGE_PLACEHOLDER if payload.get("images") else "")
            typed = "" if self.state["is_automatic"] else typed_part(text, is_marked_typed=True)
            self.say(typed or text, self._record_id(), typed=bool(typed))
        elif kind in OPERATIONS:
            self._read_operation(kind, payload)
        elif kind == "token_count":
            self._read_token_count(payload)
        elif kind in ("task_started", "task_complete", "turn_aborted"):
            self._settle_unconfirmed()
            for call_id in list(self._scripts):
                self._end_script(call_id, Outcome("interrupted", None))
            self.abandon_calls()
            self.state["turn"] = as_text(payload.get("turn_id")) or None
        elif kind == "thread_name_updated" and (name := as_text(payload.get("thread_name"))):
            self.emit("session_title", id=self._record_id(), text=name)
        elif kind == "error":
            self.say(as_text(payload.get("message")), self._record_id(), typed=False)

    def _read_item(self, item: Record) -> None:
        self._settle_unconfirmed()
        kind = as_text(item.get("type"))
        call_id = as_text(item.get("call_id"))
        if kind == "message":
            self._read_message(item)
        elif kind == "agent_message":  # from another agent
            self.say(text_of(item.get("content")), self._record_id(), typed=False)
        elif kind == "custom_tool_call" and item.get("name") == "exec":
            # Hooks see only the operations that a script runs, so those are the calls, if it reports any.
            script, details = {"code": as_text(item.get("input"))}, {"script": True, "began": self.state.get("at")}
            self._scripts[call_id] = self.event("call_start", id=call_id, tool="exec", input=script, details=details)
        elif kind in CALLS:
            self.start_call(call_id or self._record_id(), *requested_call(item), self.state.get("model"))
            if not call_id:  # the provider ran it, and no result follows
                self.end_call(self._record_id(), "ok", None)
        elif kind in OUTPUTS and call_id in self._scripts:
            self._end_script(call_id, reported_outcome(item.get("output")))
        elif kind in OUTPUTS:
            if call_id in self.open_calls:
                self._end(call_id, reported_outcome(item.get("output")))
        elif kind not in BOOKKEEPING:
            self.unknown_types[kind] += 1

    def _read_message(self, item: Record) -> None:
        text = text_of(item.get("content"))
        if item.get("role") == "assistant":
            self.reply(text, self._record_id(), self.state.get("model"))
        elif item.get("role") == "user":
            blocks = [text_of(block) for block in as_records(item.get("content"))] or [text]
            text = "\n".join(block for block in blocks if block and not _is_boilerplate(block))
            if text.strip():
                self._unconfirmed = self.event("prompt", id=self._record_id(), text=text)

    def _settle_unconfirmed(self) -> None:
        """Classify a message that no event marked as typed. In a rollout without events, only its text can tell."""
        message, self._unconfirmed = self._unconfirmed, None
        if message is None or not message.text or (self._last_prompt and message.text.startswith(self._last_prompt)):
            return
        typed = "" if self.state.get("has_events") or self.state["is_automatic"] else typed_part(message.text)
        self.add(message._replace(text=typed) if typed else message._replace(kind="message", role="system"))

    def _read_operation(self, kind: str, item: Record) -> None:
        call_id = as_text(item.get("call_id")) or as_text(item.get("id")) or self._record_id()
        tool, tool_input, outcome = finished_operation(kind, item)
        if call_id not in self.open_calls:
            self._fruitful_scripts.update(self._scripts)
            self.start_call(call_id, tool, tool_input, self.state.get("model"))
        self._end(call_id, outcome)

    def _end(self, call_id: str, outcome: Outcome) -> None:
        details = None if outcome.exit_code is None else {"exit_code": outcome.exit_code}
        self.end_call(call_id, outcome.status, outcome.output, details)

    def _end_script(self, call_id: str, outcome: Outcome) -> None:
        start = self._scripts.pop(call_id)
        # A denied call leaves no operation, so the script is all that shows it.
        if call_id not in self._fruitful_scripts or outcome.status == "denied":
            self.open_calls[call_id] = start
            self.add(start)
            self.end_call(call_id, outcome.status, outcome.output, start.details)
        self._fruitful_scripts.discard(call_id)

    def _read_token_count(self, event: Record) -> None:
        """These events repeat. Most give the last response's usage and a running total, and some only one."""
        state = self.state
        total, before = _running_total(event), state.get("total")
        state["total"] = total or before
        # A bookmark of the first release holds only the input and the output.
        if state.get("has_usage_records") or (total and before and total[:2] == before[:2]):
            return
        info = self.readable_usage(event.get("info"), "last_token_usage", "total_token_usage", "model_context_window")
        if last := info.get("last_token_usage") or (event if "input_tokens" in event else None):
            if total or last != self._last_usage:
                self._count_tokens("", last)
            self._last_usage = last
        elif total:
            # A total that fell has begun again from nothing.
            base = before if before and total[0] >= before[0] and total[1] >= before[1] else [0, 0, 0]
            gained = [max(now - then, 0) for now, then in zip(total, base, strict=False)]
            fields = ("input_tokens", "output_tokens", "cached_input_tokens")
            self._count_tokens("", dict(zip(fields, gained, strict=False)))
        else:
            self.readable_usage(info.get("total_token_usage"), *USAGE_FIELDS)

    def _count_tokens(self, response_id: str, usage: Any) -> None:
        usage = self.readable_usage(usage, *USAGE_FIELDS)
        counts = [self.tokens(usage, field) for field in USAGE_FIELDS]
        if any(counts):
            # A response's id must be unique across sessions.
            response_id = response_id or f"{self.state['thread']}/{self._record_id()}"
            self.add(self.usage(response_id, self.state.get("model"), *counts))


def _running_total(payload: Record) -> list[int] | None:
    total = as_record(as_record(payload.get("info")).get("total_token_usage"))
    fields = ("input_tokens", "output_tokens", "cached_input_tokens")
    return [as_count(total.get(field)) for field in fields] if any(field in total for field in fields) else None


def _is_boilerplate(text: str) -> bool:
    return text.startswith(BOILERPLATE[-1]) or (text.startswith(BOILERPLATE) and not typed_part(text))
