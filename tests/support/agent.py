"""Plays Claude Code: real payloads to the real hook, each in a process of its own."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from itertools import count

DEVS = os.path.join(os.path.dirname(sys.executable), "devs")


class Agent:
    def __init__(self, project, session):
        self.project = project
        self.session = session
        self.fields = {}  # added to every payload
        self._numbers = count(1)

    def payload(self, event, **fields):
        return {
            "session_id": self.session,
            "cwd": str(self.project.root),
            "hook_event_name": event,
            **self.fields,
            **fields,
        }

    def send(self, raw, name="claude"):
        """Return what the hook printed."""
        environment = {**os.environ, "DEVS_DEBUG": "1"}
        done = subprocess.run(
            [DEVS, "hook", name], input=raw, capture_output=True, cwd=self.project.root, env=environment, check=False
        )
        assert (done.returncode, done.stderr.decode()) == (0, ""), done.stderr.decode()
        return done.stdout.decode()

    def hook(self, event, **fields):
        return self.send(json.dumps(self.payload(event, **fields)).encode())

    def prompt(self, text):
        self.fields["prompt_id"] = f"{self.session}-prompt-{next(self._numbers)}"
        return self.hook("UserPromptSubmit", prompt=text)

    def stop(self, reply="Done."):
        return self.hook("Stop", last_assistant_message=reply)

    def start(self, tool, **input):
        """Begin a call, and return what `end` needs."""
        call = {"tool_name": tool, "tool_input": input, "tool_use_id": f"toolu_{os.urandom(6).hex()}"}
        self.hook("PreToolUse", **call)
        return call

    def end(self, call, output="", error=None):
        if error is not None:
            return self.hook("PostToolUseFailure", **call, error=error)
        return self.hook("PostToolUse", **call, tool_response=output)

    @contextmanager
    def call(self, tool="Bash", **input):
        call = self.start(tool, **(input or {"command": "work"}))
        yield
        self.end(call)

    def shell(self, command):
        """Really run a command, as one step, and return the step's number."""
        call = self.start("Bash", command=command)
        done = subprocess.run(["sh", "-c", command], cwd=self.project.root, capture_output=True, text=True, check=False)
        error = f"Exit code {done.returncode}\n{done.stdout}{done.stderr}" if done.returncode else None
        self.end(call, {"stdout": done.stdout, "stderr": done.stderr}, error)
        return self.step_of(call)

    def write(self, path, content):
        """Write a file with the edit tool, and return the step's number."""
        text = content if isinstance(content, str) else "(binary)"
        call = self.start("Write", file_path=str(self.project.root / path), content=text)
        self.project.write({path: content})
        self.end(call, {"type": "update"})
        return self.step_of(call)

    def step_of(self, call):
        """None if the recorder cannot say, because it is gone or locked."""
        query = f"SELECT step_id FROM tool_calls WHERE call_id = '{call['tool_use_id']}'"
        found = self.project.devs("sql", query, "--json", status=None)
        return next((row["step_id"] for row in json.loads(found.out)), None) if found.status == 0 else None
