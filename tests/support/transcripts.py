"""Small transcripts in each agent's format, and the public ones where a checkout has them beside it."""

import json
import uuid

import pytest

from devs.core.imports.stream import Transcript
from support.project import SHARED_DATA

needs_shared_data = pytest.mark.skipif(not SHARED_DATA.is_dir(), reason="../shared/data is absent")


def published_counts():
    """Each public transcript with the tool calls and output tokens that its SOURCES.md gives, if any."""
    sources = SHARED_DATA / "transcripts" / "SOURCES.md"
    lines = sources.read_text().splitlines() if sources.exists() else []
    rows = [[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in lines if line.startswith("| `")]
    return [
        pytest.param(sources.parent / row[0], (int(row[-2]), int(row[-1])) if row[-1] else None, id=row[0][-40:])
        for row in rows
        if not row[0].endswith(".meta.json")
    ]


def read_events(path, bookmark=None):
    with Transcript(str(path), bookmark) as transcript:
        return list(transcript.events())


class Lines:
    def __init__(self):
        self.records = []

    def now(self):
        minutes, seconds = divmod(len(self.records), 60)
        return f"2026-03-01T10:{minutes:02d}:{seconds:02d}.000Z"

    def add(self, record):
        self.records.append(record)
        return self

    def text(self):
        return "".join(json.dumps(record) + "\n" for record in self.records)

    def write(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(self.text())
        return path


class ClaudeLines(Lines):
    def __init__(self, session="claude-1", cwd="/project", **common):
        super().__init__()
        self.common = {"sessionId": session, "cwd": str(cwd), **common}

    def record(self, kind, **fields):
        return self.add({"type": kind, "uuid": str(uuid.uuid4()), "timestamp": self.now(), **self.common, **fields})

    def user(self, content, **fields):
        return self.record("user", message={"role": "user", "content": content}, **fields)

    def response(self, block, response=None, output_tokens=10, **fields):
        usage = {"input_tokens": 3, "cache_creation_input_tokens": 20, "cache_read_input_tokens": 100}
        message = {"id": response or f"msg_{uuid.uuid4().hex}", "model": "opus", "content": [block]}
        return self.record(
            "assistant", message={**message, "usage": {**usage, "output_tokens": output_tokens}}, **fields
        )

    def reply(self, text, **fields):
        return self.response({"type": "text", "text": text}, **fields)

    def call(self, call_id, tool="Bash", tool_input=None, **fields):
        block = {"type": "tool_use", "id": call_id, "name": tool, "input": tool_input or {"command": "ls"}}
        return self.response(block, **fields)

    def result(self, call_id, content="a.py", is_error=False, **fields):
        block = {"type": "tool_result", "tool_use_id": call_id, "content": content, "is_error": is_error}
        return self.user([block], **fields)

    def turn(self, prompt, call_id, reply="Done."):
        return self.user(prompt).call(call_id).result(call_id).reply(reply)


class CodexLines(Lines):
    def __init__(self, thread="codex-1", cwd="/project", **meta):
        super().__init__()
        self.record("session_meta", id=thread, cwd=str(cwd), **meta)

    def record(self, kind, /, **payload):
        return self.add({"timestamp": self.now(), "type": kind, "payload": payload})

    def event(self, kind, **fields):
        return self.record("event_msg", type=kind, **fields)

    def item(self, kind, **fields):
        return self.record("response_item", type=kind, **fields)

    def message(self, role, text):
        return self.item("message", role=role, content=[{"type": "input_text", "text": text}])

    def prompt(self, text, turn="turn-1"):
        return self.event("task_started", turn_id=turn).message("user", text).event("user_message", message=text)

    def command(self, call_id, command="ls", exit_code=0, output="a.py"):
        self.item("function_call", name="exec_command", call_id=call_id, arguments=json.dumps({"cmd": command}))
        text = f"Wall time: 0.1 seconds\nProcess exited with code {exit_code}\nOutput:\n{output}"
        return self.item("function_call_output", call_id=call_id, output=text)

    def script(self, call_id, code, *, ran=(), printed="", error=None):
        """In code mode. `ran` gives the ids of the commands that it got as far as running."""
        self.item("custom_tool_call", name="exec", call_id=call_id, input=code)
        for operation in ran:
            self.event("item_completed", item={"type": "CommandExecution", "id": operation, "command": ["ls"]})
        texts = [f"Script {'failed' if error else 'completed'}\nWall time 0.1 seconds\nOutput:\n", printed]
        blocks = [{"type": "input_text", "text": text} for text in (*texts, error and f"Script error:\n{error}")]
        return self.item("custom_tool_call_output", call_id=call_id, output=blocks)

    def tokens(self, total, last):
        usage = {"input_tokens": 100, "cached_input_tokens": 40}
        totals = {"total_token_usage": {"output_tokens": total}, "last_token_usage": {**usage, "output_tokens": last}}
        return self.event("token_count", info=totals)


class GeminiLines(Lines):
    def __init__(self, session="gemini-1", project_hash="ab12", kind="main"):
        super().__init__()
        self.add({"sessionId": session, "projectHash": project_hash, "startTime": self.now(), "kind": kind})

    def message(self, kind, message_id, content, **fields):
        return self.add({"id": message_id, "timestamp": self.now(), "type": kind, "content": content, **fields})

    def prompt(self, text):
        return self.message("user", f"m{len(self.records)}", [{"text": text}])

    def reply(self, text):
        return self.message("gemini", f"m{len(self.records)}", text)

    def delegate(self, subagent):
        call = {"id": f"to-{subagent}", "name": "invoke_agent", "status": "success", "agentId": subagent}
        return self.message("gemini", f"m{len(self.records)}", "", toolCalls=[{**call, "resultDisplay": "Eleven."}])

    def command(self, call_id, command="ls", output="Output: a.py", text=""):
        """Written three times, as the client does: bare, scheduled, and with its result."""
        tokens = {"input": 100, "cached": 40, "output": 8, "thoughts": 2}
        call = {"id": call_id, "name": "run_shell_command", "args": {"command": command}}
        result = [{"functionResponse": {"id": call_id, "response": {"output": output}}}]
        for calls in ([], [{**call, "status": "scheduled"}], [{**call, "status": "success", "result": result}]):
            self.message("gemini", f"of-{call_id}", text, model="pro", tokens=tokens, toolCalls=calls)
        return self.message("user", f"after-{call_id}", result)
