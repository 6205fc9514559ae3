import json
import os

import pytest

from support.quick import QuickAgent


class Caller(QuickAgent):
    """An agent that looks at the hook's reply."""

    def propose(self, command, **input):
        """Send a command to the hook as text, without running it. Returns the decision, its reason and the call."""
        call = {"tool_name": "Bash", "tool_input": {"command": command, **input}, "tool_use_id": os.urandom(6).hex()}
        reply = json.loads(self.hook("PreToolUse", **call) or "{}").get("hookSpecificOutput", {})
        return reply.get("permissionDecision"), reply.get("permissionDecisionReason"), call


@pytest.fixture
def home(home, tmp_path, monkeypatch):
    """Beside the project, so that one folder holds all that a test can touch."""
    (folder := tmp_path.resolve() / "home").mkdir()
    monkeypatch.setenv("HOME", str(folder))
    return folder


@pytest.fixture
def caller(bare, home):
    bare.init({"app.py": "print(1)\n", ".gitignore": "data/\n"})
    agent = Caller(bare, "session-1")
    agent.prompt("work")
    return agent
