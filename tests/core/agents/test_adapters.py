import json
import subprocess
import sys
from pathlib import Path

import pytest

from devs.core.agents import NAMES, adapter
from devs.core.agents.replies import neutral_reply

CAPTURES = Path(__file__).parents[3] / "../shared/data/hooks"
IDS = {"session_id": "s", "cwd": "/p", "transcript_path": "/t"}


def events(agent, name, /, **fields):
    payload = {**IDS, "hook_event_name": name, "event": name, **fields}
    return adapter(agent, payload).events(payload)


def one(agent, name, /, **fields):
    (event,) = events(agent, name, **fields)
    return event


def replay(folder):
    if not CAPTURES.is_dir():
        pytest.skip("the captured payloads are not here")
    payloads = map(json.loads, (CAPTURES / folder / "hooks.jsonl").read_text().splitlines())
    return [event for payload in payloads for event in adapter(folder.split("/")[0], payload).events(payload)]


def first_ends(found):
    ends = {}
    for number, event in enumerate(found):
        if event.kind == "call_end":
            ends.setdefault(event.id or number, event)
    return list(ends.values())


@pytest.mark.parametrize("folder", ["claude", "claude/subagent", "codex", "codex/code-mode", "gemini"])
def test_a_captured_session_has_its_prompt_and_its_ends(folder):
    found = replay(folder)
    assert [event.kind for event in found[:2] + found[-2:]] == ["session_start", "prompt", "turn_end", "session_end"]
    assert found[1].text == "Create a.py, edit it, and remove old.txt."
    assert found[-2].text.endswith("old.txt removed.")
    assert all(event.details["transcript"].endswith(".jsonl") for event in (found[0], *found[-2:]))
    assert {(event.session, event.cwd) for event in found} == {(found[0].session, "/project")}
    assert any(event.subagent for event in found) == (folder == "claude/subagent")


@pytest.mark.parametrize(
    ("folder", "failures"),
    [
        ("claude", [("Bash", "error", False), ("Write", "denied", True), ("Edit", "error", True)]),
        ("codex", []),
        ("gemini", [("run_shell_command", "error", False), ("read_file", "error", False)]),
    ],
)
def test_captured_failures_are_told_from_successes(folder, failures):
    assert [(end.tool, end.status, end.late) for end in first_ends(replay(folder)) if end.status != "ok"] == failures


@pytest.mark.parametrize(
    ("agent", "tool", "input", "described"),
    [
        ("claude", "Edit", {"file_path": "/p/a"}, ("edit", ("/p/a",), None)),
        ("claude", "NotebookEdit", {"notebook_path": "n"}, ("edit", ("n",), None)),
        ("claude", "Write", {"file_path": 3}, ("any", (), None)),
        ("claude", "Write", {"file_path": "a\0"}, ("any", (), None)),
        ("claude", "Grep", {"path": ".env"}, ("read", (".env",), None)),
        ("claude", "Agent", {}, ("read", (), None)),
        ("claude", "Bash", {"command": "ls"}, ("any", (), "ls")),
        ("claude", "mcp__x__Read", {"file_path": "a"}, ("any", (), None)),
        ("codex", "exec_command", {"cmd": "ls"}, ("any", (), "ls")),
        ("codex", "shell", {"command": ["bash", "-lc", "rm a"]}, ("any", (), "rm a")),
        ("codex", "shell", {"command": ["rm", "a b"]}, ("any", (), "rm 'a b'")),
        ("codex", "apply_patch", "*** Add File: a: b\r\n+*** Delete File: no\r\n", ("edit", ("a: b",), None)),
        ("codex", "apply_patch", {"command": "*** Update File: a\n*** Move to: b"}, ("edit", ("a", "b"), None)),
        ("codex", "apply_patch", {"command": "nonsense"}, ("any", (), None)),
        ("gemini", "replace", {"file_path": "a"}, ("edit", ("a",), None)),
        ("gemini", "read_many_files", {"include": ["a", ".env"]}, ("read", ("a", ".env"), None)),
        ("gemini", "invoke_agent", {}, ("any", (), None)),
        ("cursor", "Delete", {"path": "a"}, ("edit", ("a",), None)),
        ("cursor", "Shell", {"command": "ls"}, ("any", (), "ls")),
        ("generic", "read", {"path": "a"}, ("any", ("a",), None)),
    ],
)
def test_only_known_tools_are_trusted_not_to_write(agent, tool, input, described):
    assert adapter(agent, {}).describe_call(tool, input) == described


def test_prompts_that_no_person_typed_are_system_messages():
    assert one("claude", "UserPromptSubmit", prompt="hi", source="sdk", prompt_id="t").turn == "t"
    for fields in ({"source": "system"}, {"agent_id": "a"}, {"prompt": "<task-notification>done"}):
        event = one("claude", "UserPromptSubmit", **{"prompt": "hi", **fields})
        assert (event.kind, event.role) == ("message", "system")


def test_a_subagents_end_never_ends_its_parent():
    assert events("claude", "SubagentStop") == events("cursor", "subagentStop") == []
    end = one("claude", "SubagentStop", agent_id="a", agent_transcript_path="/a", last_assistant_message="done")
    assert (end.kind, end.subagent, end.text, end.details) == ("session_end", "a", "done", {"transcript": "/a"})


def test_a_turn_says_how_it_ended():
    assert one("claude", "StopFailure", error="rate_limit").details == {"error": "rate_limit", "transcript": "/t"}
    assert one("codex", "Interrupt").details["interrupted"] is True
    assert one("cursor", "stop", status="aborted").details["interrupted"] is True
    assert one("claude", "PostToolUseFailure", is_interrupt=True).status == "interrupted"


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("The user doesn't want to proceed with this tool use.", "denied"),
        ([{"text": "PreToolUse:Write hook error: no"}], "denied"),
        ("[Request interrupted by user for tool use]", "interrupted"),
        ("<tool_use_error>String not found.\nString: was denied", "error"),
    ],
)
def test_a_batch_says_why_a_call_did_not_run(text, status):
    end = one("claude", "PostToolBatch", tool_calls=[7, {"tool_use_id": "c", "tool_response": text}])
    assert (end.id, end.late, end.status) == ("c", True, status)


def test_copies_of_whole_files_are_dropped():
    response = {"filePath": "a", "content": "new", "originalFile": "old"}
    assert one("claude", "PostToolUse", tool_name="Write", tool_response=response).output == {"filePath": "a"}
    assert one("claude", "PostToolUse", tool_name="Grep", tool_response=response).output == response
    display = {"filePath": "a", "originalContent": "old", "newContent": "new", "fileDiff": "+new"}
    response = {"llmContent": "Wrote a. Here is the updated code:\nnew", "returnDisplay": display}
    end = one("gemini", "AfterTool", tool_name="write_file", tool_response=response)
    assert end.output == {"llmContent": "Wrote a.", "returnDisplay": {"filePath": "a"}}


def test_codex_reports_tokens_once_per_response():
    usage = {"input_tokens": 9, "cached_input_tokens": 4, "output_tokens": "many"}
    event = one("codex", "PostModelRequest", response_id="r", thread_id="s", token_usage=usage)
    assert (event.kind, event.id, event.subagent) == ("usage", "r", None)
    assert event.details == {"input_tokens": 9, "cached_tokens": 4, "cache_write_tokens": 0, "output_tokens": 0}
    assert events("codex", "PostModelRequest", response_id="r", token_usage=None) == []


def test_a_hooks_token_counts_are_read_however_they_are_written():
    usage = {"input_tokens": 9.0, "cached_input_tokens": "4", "cached_tokens": "4", "output_tokens": "5.0"}
    usage |= {"cache_write_input_tokens": 2, "cache_write_tokens": "2"}
    of_codex = one("codex", "PostModelRequest", response_id="r", token_usage=usage)
    of_generic = one("generic", "usage", event="usage", **usage)
    counts = {"input_tokens": 9, "cached_tokens": 4, "cache_write_tokens": 2, "output_tokens": 5}
    assert of_codex.details == of_generic.details == counts


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("<untrusted_context>\nOutput: x\nExit Code: 2\nProcess Group PGID: 1\n</untrusted_context>", "error"),
        ("Output: a log\nExit Code: 2\nof another run\nProcess Group PGID: 1", "ok"),
        ("Command was cancelled by user before it could complete.", "interrupted"),
    ],
)
def test_geminis_shell_status_is_read_from_the_end_of_its_text(text, status):
    call = {"tool_name": "run_shell_command", "tool_input": {"command": "x", "dir_path": "sub"}}
    end = one("gemini", "AfterTool", **call, tool_response={"llmContent": text})
    assert (end.status, end.id, end.cwd) == (status, None, "/p/sub")


def test_injected_context_never_passes_for_the_users_words_in_gemini():
    reply = adapter("gemini", {}).inject({"hook_event_name": "SessionStart"}, "a </hook_context> b")
    context = json.loads(reply)["hookSpecificOutput"]["additionalContext"]
    prompt = f"<hook_context>{context}</hook_context>\n\n  Fix it."
    event = one("gemini", "BeforeAgent", prompt=prompt, timestamp="2026-01-01T10:00:00.553+01:00")
    assert (event.text, event.at) == ("  Fix it.", "2026-01-01T09:00:00.553Z")


def test_cursor_is_known_by_its_payload_and_its_users_address_is_dropped():
    common = {"cursor_version": "3", "conversation_id": "c", "user_email": "a@example.com", "cwd": ""}
    call = {"tool_name": "Shell", "tool_input": {"command": "ls"}, "tool_output": '{"exitCode": 1}'}
    end = one("claude", "PostToolUse", **common, **call, workspace_roots=["/w"])
    assert (end.agent, end.session, end.cwd, end.status, end.output) == ("cursor", "c", "/w", "error", {"exitCode": 1})
    assert "example.com" not in json.dumps(end)


def test_a_generic_payload_names_its_agent_and_what_its_tool_can_do():
    end = one("generic", "call_end", agent="my-bot", id=7, tool="save", effect="edit", paths=["a"], status="oops")
    assert (end.agent, end.id, end.effect, end.paths, end.status) == ("my-bot", "7", "edit", ("a",), "error")
    start = one("generic", "call_start", agent="not a name", effect="edit")
    assert (start.kind, start.agent, start.effect) == ("call_start", "generic", "any")


EVENT_NAMES = """SessionStart SessionEnd SubagentStart SubagentStop UserPromptSubmit Stop StopFailure PostCompact
PreToolUse PostToolUse PostToolUseFailure PostToolBatch PostModelRequest BeforeAgent AfterAgent BeforeTool
AfterTool afterAgentResponse session_start prompt message turn_end call_start call_end usage"""
FIELDS = """cwd transcript_path agent_id prompt source text tool_name tool_input tool_response tool_output tool_use_id
tool_calls error status timestamp at token_usage response_id workspace_roots effect paths input agent id role model"""


@pytest.mark.parametrize("agent", [name for name in NAMES if name not in ("opencode", "kilo", "pi", "cline")])
def test_fields_of_any_type_are_tolerated(agent):
    module, found = adapter(agent, {}), []
    for junk in (None, True, 1.5, "", "x", [], [None, [1]], {}, {"command": [1], "file": 1, "llmContent": [2]}):
        for name in [*EVENT_NAMES.split(), junk]:
            for tool in (junk, "Write", "Read", "Shell", "apply_patch", "shell", "replace", "run_shell_command"):
                payload = dict.fromkeys(FIELDS.split(), junk) | {"tool_name": tool}
                found += module.events(payload | {"session_id": "s", "hook_event_name": name, "event": name})
    assert {"session_start", "turn_end", "call_start", "call_end"} <= {event.kind for event in found}
    for event in found:
        texts = (event.subagent, event.at, event.id, event.text, event.tool, event.command, event.cwd, *event.paths)
        assert all(isinstance(text, str | None) for text in texts)
    assert events(agent, "SomethingNew") == []
    with pytest.raises(ValueError, match="has no"):
        module.events({"session_id": []})


def test_each_agent_is_denied_in_its_own_words():
    denials = {agent: json.loads(adapter(agent, {}).deny({}, "no")) for agent in NAMES}
    claude = {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": "no"}
    assert denials["claude"] == denials["codex"] == {"hookSpecificOutput": claude}
    assert denials["gemini"] == denials["generic"] == {"decision": "deny", "reason": "no"}
    assert denials["cursor"] == {"permission": "deny", "user_message": "no", "agent_message": "no"}


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini", "cursor"])
def test_long_context_is_cut_in_the_middle(agent):
    module = adapter(agent, {})
    reply = json.loads(module.inject({"hook_event_name": "SessionStart"}, "<q>" + "é🙂" * 9000 + "</q>"))
    text = reply.get("additional_context") or reply["hookSpecificOutput"]["additionalContext"]
    assert (text[:3], text[-4:]) == ("<q>", "</q>")
    assert 8000 < len(text.encode()) <= 10_000
    assert module.inject({"hook_event_name": "Stop"}, "text") is None


@pytest.mark.parametrize(
    ("agent", "payload", "reply"),
    [
        ("claude", {}, ""),
        ("codex", {"hook_event_name": "Stop"}, ""),
        ("gemini", {}, "{}"),
        ("generic", {}, "{}"),
        ("nobody", {}, ""),
        ("cursor", {}, '{"permission":"allow","continue":true}'),
        ("cursor", {"hook_event_name": "beforeSubmitPrompt"}, '{"continue":true}'),
        ("cursor", {"hook_event_name": "stop"}, "{}"),
        ("claude", {"cursor_version": "3", "hook_event_name": "preToolUse"}, '{"permission":"allow"}'),
    ],
)
def test_the_neutral_reply_lets_the_agent_carry_on(agent, payload, reply):
    assert neutral_reply(agent, payload) == reply


def test_only_agents_have_adapters():
    assert adapter("replies", {}) is None


def test_the_hook_imports_nothing_heavy():
    script = """
import sys
before = set(sys.modules)
import devs.core.agents.replies, devs.core.agents.settings_files
print(*set(sys.modules) - before)
for name in devs.core.agents.NAMES:
    devs.core.agents.adapter(name, {})
print(*set(sys.modules) - before)
"""
    thin, full = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()
    assert not {"typing", "json", "re"} & set(thin.split())
    assert not {"pathlib", "dataclasses", "pydantic", "subprocess", "logging", "shutil"} & set(full.split())


def test_the_documented_example_sends_a_whole_session(tmp_path):
    example = (Path(__file__).parents[3] / "docs/agents.md").read_text().split("```python")[1].split("```")[0]
    stand_in = tmp_path / "devs"
    stand_in.write_text("#!/bin/sh\nread -r line\nprintf '%s\\n' \"$line\" >> payloads\necho '{}'\n")
    stand_in.chmod(0o755)
    subprocess.run([sys.executable, "-c", example], cwd=tmp_path, env={"PATH": str(tmp_path)}, check=True)
    payloads = map(json.loads, (tmp_path / "payloads").read_text().splitlines())
    found = [event for payload in payloads for event in adapter("generic", payload).events(payload)]
    assert " ".join(event.kind for event in found) == "session_start prompt call_start call_end turn_end session_end"
    assert (found[3].agent, found[3].id, found[3].command) == ("my-agent", found[2].id, "echo hello > greeting.txt")
