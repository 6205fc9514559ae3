"""Codex's rollouts: what the model saw (`response_item`) interleaved with what the user saw (`event_msg`)."""

import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from devs.core.agents.codex import hooks as codex
from devs.core.agents.codex.calls import Outcome, finished_operation, reported_outcome, requested_call
from devs.core.agents.events import AgentEvent, Effect
from devs.core.agents.fields import as_count, whole_number
from devs.core.agents.install import home
from devs.core.agents.transcripts.folders import files_under
from devs.core.agents.transcripts.reader import (
    IMAGE_PLACEHOLDER,
    Candidate,
    Reader,
    Record,
    as_record,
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
TIME_ORDERED_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7")
SECONDS_TO_COPY_A_PARENT = 2


class CodexReader(Reader):
    agent = "codex"

    def __init__(self, path: str, state: Record | None = None) -> None:
        super().__init__(path, state)
        self._unconfirmed: AgentEvent | None = None  # a user-role message that may or may not have been typed
        self._last_prompt = ""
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
        elif self._is_copied_from_parent(record, payload):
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
            first_own_ordinal=as_count(meta.get("subagent_history_start_ordinal")),
        )

    def _is_copied_from_parent(self, record: Record, payload: Record) -> bool:
        """A fork or subagent opens with its parent's history, stamped with the time of the copy."""
        state = self.state
        if not state["is_fork"]:
            return False
        if state["first_own_ordinal"] and (ordinal := whole_number(record.get("ordinal"))) is not None:
            return bool(ordinal < state["first_own_ordinal"])
        turn = as_text(payload.get("turn_id"))
        if TIME_ORDERED_ID.match(turn) and TIME_ORDERED_ID.match(state["thread"]):
            # These ids begin with their time, and a turn older than the thread cannot be its own.
            state["copying"] = turn[:13] < state["thread"][:13]
            state["has_turn_ids"] = True
        elif state.get("copying") and not state.get("has_turn_ids") and state["began"]:
            elapsed = datetime.fromisoformat(state["at"]) - datetime.fromisoformat(state["began"])
            state["copying"] = elapsed.total_seconds() < SECONDS_TO_COPY_A_PARENT
        return bool(state.get("copying"))

    def _read_event(self, payload: Record) -> None:
        kind = as_text(payload.get("type"))
        if kind == "item_completed":
            payload = as_record(payload.get("item"))
            kind = as_text(payload.get("type"))
        if kind in ("user_message", "UserMessage"):
            self._unconfirmed = None
            self._last_prompt = text_of(payload.get("message", payload.get("content")))
            text = self._last_prompt or (IMAGE_PLACEHOLDER if payload.get("images") else "")
            self.say(text, self._record_id(), typed=not self.state["is_automatic"])
        elif kind in OPERATIONS:
            self._read_operation(kind, payload)
        elif kind == "token_count":
            total = _running_total(payload)
            if total and total != self.state.get("total") and not self.state.get("has_usage_records"):
                self._count_tokens("", payload["info"].get("last_token_usage"))
            self.state["total"] = total or self.state.get("total")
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
        elif item.get("role") == "user" and text.strip() and not text.startswith(BOILERPLATE):
            self._unconfirmed = self.event("prompt", id=self._record_id(), text=text)

    def _settle_unconfirmed(self) -> None:
        """Classify a message that no event marked as typed. In a rollout without events, only its text can tell."""
        message, self._unconfirmed = self._unconfirmed, None
        if message is None or not message.text or (self._last_prompt and message.text.startswith(self._last_prompt)):
            return
        is_marked_up = message.text.startswith("<") and not message.text.startswith("<image")
        if self.state.get("has_events") or self.state["is_automatic"] or is_marked_up:
            message = message._replace(kind="message", role="system")
        self.add(message)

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

    def _count_tokens(self, response_id: str, usage: Any) -> None:
        fields = ("input_tokens", "cached_input_tokens", "output_tokens")
        counts = [self.tokens(as_record(usage), field) for field in fields]
        if any(counts):
            # A response's id must be unique across sessions.
            response_id = response_id or f"{self.state['thread']}/{self._record_id()}"
            self.add(self.usage(response_id, self.state.get("model"), *counts))


def _running_total(payload: Record) -> list[int] | None:
    total = as_record(as_record(payload.get("info")).get("total_token_usage"))
    return [as_count(total.get("input_tokens")), as_count(total.get("output_tokens"))] if total else None
