"""What must hold for each agent, with payloads in its own shape."""

import copy
import json

import pytest

from devs.core.agents import NAMES, adapter, sender
from support.hooks import deliver

TIME = "2026-01-02T03:04:05.006Z"


def claude_like(**common):
    def payloads(cwd, tool, input):
        start = {"session_id": "s", "cwd": cwd, "tool_name": tool, "tool_input": input, **common}
        result = {"tool_result": {"text_result_for_llm": "said"}} if common == {"timestamp": TIME} else {}
        end = {**start, **(result or {"tool_response": "said"})}
        return {**start, "hook_event_name": "PreToolUse"}, {**end, "hook_event_name": "PostToolUse"}

    return payloads


def opencode(cwd, tool, input):
    call = {"tool": tool, "sessionID": "s", "callID": "c"}
    start = {"input": call, "output": {"args": input}}
    end = {"input": {**call, "args": input}, "output": {"output": "said", "metadata": {"exit": 0}}}
    return [
        {"event": f"tool.execute.{name}", "payload": body, "cwd": cwd}
        for name, body in (("before", start), ("after", end))
    ]


def pi(cwd, tool, input):
    call = {"toolName": tool, "toolCallId": "c", "input": input, "content": [{"type": "text", "text": "said"}]}
    return [
        {"event": name, "payload": call, "cwd": cwd, "ctx": {"sessionId": "s"}} for name in ("tool_call", "tool_result")
    ]


def cline(cwd, tool, input):
    call = {"id": "c", "name": tool, "input": input, "output": [{"result": "said", "success": True}]}
    common = {"sessionContext": {"rootSessionId": "s"}, "workspaceRoots": [cwd], "iteration": 1}
    return [{**common, "hookName": name, name: call} for name in ("tool_call", "tool_result")]


VSCODE = {"timestamp": TIME, "tool_use_id": "c", "transcript_path": "/x/GitHub.copilot-chat/transcripts/s.jsonl"}
# Its payloads, its tool that writes a file with the field for the path, its shell, and whether it can ask.
AGENTS = {
    "opencode": (opencode, "write", "filePath", "bash", False),
    "kilo": (opencode, "write", "filePath", "bash", False),
    "copilot": (claude_like(timestamp=TIME), "Write", "path", "Bash", True),
    "vscode": (claude_like(**VSCODE), "create_file", "filePath", "run_in_terminal", True),
    "qwen": (claude_like(tool_call_id="c"), "write_file", "file_path", "run_shell_command", True),
    "pi": (pi, "write", "path", "bash", True),
    "cline": (cline, "editor", "path", "run_commands", False),
    "droid": (claude_like(), "Create", "file_path", "Execute", False),
}
# The hooks that each payload is sent to.
ROUTES = [(agent, [agent]) for agent in AGENTS] + [
    ("copilot", ["claude"]),
    ("copilot", ["claude", "copilot"]),
    ("vscode", ["claude"]),
    ("vscode", ["claude", "copilot", "vscode"]),
]


def write(project, agent, path, text="x"):
    payloads, tool, key, _, _ = AGENTS[agent]
    return payloads(str(project.root), tool, {key: str(project / path), "content": text})


def shell(project, agent, command):
    payloads, _, _, tool, _ = AGENTS[agent]
    return payloads(
        str(project.root), tool, {"commands": ["cd /", command]} if agent == "cline" else {"command": command}
    )


def send(project, hooks, payload):
    return [deliver(project, hook, payload) for hook in hooks]


@pytest.mark.parametrize(("agent", "hooks"), ROUTES)
def test_a_call_is_stored_once_with_its_agent_output_and_changes(project, agent, hooks):
    start, end = shell(project, agent, "touch a")
    assert set(send(project, hooks, start)) <= {"", "{}"}
    project.write({"a": ""})
    send(project, hooks, end)
    assert project.sql("SELECT status, output FROM tool_calls") == [("ok", "said")]
    assert project.sql("SELECT agent, path, certain FROM file_changes JOIN steps ON id = step_id") == [(agent, "a", 1)]


@pytest.mark.parametrize(("agent", "hooks"), ROUTES)
@pytest.mark.parametrize("is_shell", [False, True])
def test_the_guard_sees_its_paths_and_commands(project, agent, hooks, is_shell):
    start, _ = shell(project, agent, "rm -r .devs") if is_shell else write(project, agent, ".devs/x")
    for reply in send(project, hooks, start):
        assert json.loads(reply).get("cancel") if agent == "cline" else '"deny"' in reply
    assert project.sql("SELECT status FROM tool_calls") == [("denied",)]


@pytest.mark.parametrize(("agent", "hooks"), ROUTES)
def test_what_it_writes_to_a_private_file_is_not_kept(project, agent, hooks):
    for payload in write(project, agent, ".env", "walnut ferry"):
        send(project, hooks, payload)
    [(given,)] = project.sql("SELECT input FROM tool_calls")
    assert "walnut" not in given and ".env" in given


@pytest.mark.parametrize("agent", AGENTS)
def test_it_is_asked_only_if_it_would_wait_for_the_answer(bare, agent):
    start, _ = shell(bare, agent, "true")
    reply = adapter(agent, start).ask(start, "why")
    assert ('"ask"' in reply and "why" in reply) if AGENTS[agent][-1] else reply is None


def damaged(payload, path=()):
    """The payload with each of its values in turn replaced by others of every type."""
    container = payload
    for key in path:
        container = container[key]
    for key, value in container.items() if isinstance(container, dict) else enumerate(container):
        for other in (None, 7, "", "text", [None], {"a": []}):
            changed = inner = copy.deepcopy(payload)
            for step in path:
                inner = inner[step]
            inner[key] = other
            yield changed
        if isinstance(value, dict | list):
            yield from damaged(payload, (*path, key))


@pytest.mark.parametrize("agent", AGENTS)
def test_a_field_of_another_type_reads_as_absent(bare, agent):
    for whole in (*shell(bare, agent, "ls"), *write(bare, agent, "a")):
        for payload in damaged(whole):
            try:
                events = adapter(agent, payload).events(payload)
            except ValueError as error:
                assert "the payload has no" in str(error)
            else:
                assert all(isinstance(path, str) for event in events for path in event.paths)


@pytest.mark.parametrize("agent", NAMES)
def test_a_payload_that_is_not_understood_is_reported_and_blocks_nothing(project, agent):
    reply = deliver(project, agent, {"tool": ["rm"], "hook": "before"})
    assert reply in ("", "{}") or json.loads(reply)["permission"] == "allow"
    assert len(project.json("status", status=None)["failures"]) == 1


@pytest.mark.parametrize("marks", [{}, {"timestamp": TIME, "permission_mode": "default"}])
def test_claude_code_stays_itself_when_copilot_started_it(monkeypatch, marks):
    monkeypatch.setenv("COPILOT_CLI", "1")
    assert sender("claude", {"session_id": "s", "hook_event_name": "Stop", **marks}).name == "claude"
