import json

import pytest

from devs.core.imports.stream import Transcript
from support.transcripts import ClaudeLines, CodexLines, GeminiLines, read_events


@pytest.fixture
def read(tmp_path):
    return lambda lines, name="transcript.jsonl": read_events(lines.write(tmp_path / name))


def said(events):
    return [("user" if e.kind == "prompt" else e.role, e.text) for e in events if e.kind in ("prompt", "message")]


def calls(events):
    return [(event.id, event.tool, event.status) for event in events if event.kind == "call_end"]


def tokens(events):
    return [tuple(event.details.values())[:3] for event in events if event.kind == "usage"]


def test_claude_counts_a_response_once_at_its_largest(read):
    lines = ClaudeLines().reply("Looking.", response="r1", output_tokens=2).call("c1", response="r1", output_tokens=50)
    lines.result("c1").call("c2", response="r1", output_tokens=7).reply("Done.", response="r2", output_tokens=5)
    assert tokens(read(lines)) == [(123, 100, 50), (123, 100, 5)]


def test_claude_tells_prompts_from_injected_text(read):
    lines = ClaudeLines()
    lines.user("<local-command-caveat>Ignore this</local-command-caveat>", isMeta=True)
    lines.user("<command-name>/clear</command-name><command-args></command-args>")
    lines.user("<command-message>x</command-message><command-name>/fix</command-name><command-args>it</command-args>")
    lines.user("Fix whatever is named.", isMeta=True)
    opened = {"type": "text", "text": "<ide_opened_file>a.py</ide_opened_file>"}
    lines.user([opened, {"type": "image", "source": {"data": "AAAA"}}, {"type": "text", "text": "<div> is broken"}])
    lines.record("attachment", attachment={"type": "queued_command", "prompt": "and the footer"})
    lines.user("The build ended.", origin={"kind": "task-notification"})
    lines.user("So far, a fix.", isCompactSummary=True)
    events = read(lines)
    assert said(events) == [
        ("system", "/clear"),
        ("user", "/fix it"),
        ("system", "Fix whatever is named."),
        ("user", "[image]\n<div> is broken"),
        ("user", "and the footer"),
        ("system", "The build ended."),
    ]
    assert (events[-1].kind, events[-1].text) == ("compaction", "So far, a fix.")


def test_claude_gives_each_call_its_outcome(read):
    lines = ClaudeLines().call("ok").result("ok").call("failed").result("failed", "Exit code 2", is_error=True)
    lines.call("refused").result("refused", "The user doesn't want to proceed with this tool use.", is_error=True)
    lines.call("cut").user("[Request interrupted by user]").call("lost").user("Are you there?")
    assert [status for _, _, status in calls(read(lines))] == ["ok", "error", "denied", "interrupted", "interrupted"]


def test_claude_separates_interleaved_inline_subagents(read):
    lines = ClaudeLines().user("One", isSidechain=True, uuid="a").user("Two", isSidechain=True, uuid="b")
    lines.reply("First", isSidechain=True, parentUuid="a").reply("Second", isSidechain=True, parentUuid="b")
    messages = [(e.subagent, e.role, e.text) for e in read(lines) if e.text]
    assert messages == [
        ("a", "system", "One"),
        ("b", "system", "Two"),
        ("a", "assistant", "First"),
        ("b", "assistant", "Second"),
    ]


def test_claude_takes_no_title_from_another_session_or_over_the_users_own(read):
    lines = ClaudeLines().add({"type": "summary", "summary": "Elsewhere", "leafUuid": "other"})
    lines.add({"type": "summary", "summary": "Here", "leafUuid": "mine"}).user("Hello", uuid="mine")
    lines.record("custom-title", customTitle="Named").record("ai-title", aiTitle="Guessed")
    assert [event.text for event in read(lines) if event.kind == "session_title"] == ["Here", "Named"]


def test_codex_takes_each_prompt_once_and_no_injected_text_for_one(read):
    lines = CodexLines().message("developer", "Rules").message("user", "<environment_context>x</environment_context>")
    lines.prompt("List files").message("user", "Warning: too many processes")
    lines.event("agent_message", message="Two.").message("assistant", "Two.")
    assert said(read(lines)) == [
        ("user", "List files"),
        ("system", "Warning: too many processes"),
        ("assistant", "Two."),
    ]


def test_codex_finds_prompts_in_a_rollout_with_no_envelope(tmp_path):
    path = tmp_path / "rollout.jsonl"
    header = {"id": "old", "timestamp": "2025-06-01T12:00:00+02:00", "instructions": None}
    message = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Hello"}]}
    path.write_text(f"{json.dumps(header)}\n{json.dumps(message)}\n")
    [prompt] = read_events(path)
    assert (prompt.kind, prompt.session, prompt.at) == ("prompt", "old", "2025-06-01T10:00:00.000Z")


def test_codex_reads_the_exit_code_from_the_header_alone(read):
    events = read(CodexLines().command("a", "false", exit_code=1).command("b", output="Process exited with code 9"))
    assert calls(events) == [("a", "Bash", "error"), ("b", "Bash", "ok")]
    assert (events[1].input, events[1].details) == ({"command": "false"}, {"exit_code": 1})


def test_codex_skips_repeated_token_counts_and_follows_a_restarted_total(read):
    lines = CodexLines().tokens(10, 10).tokens(10, 10).event("token_count", info=None).tokens(30, 20).tokens(5, 5)
    assert tokens(read(lines)) == [(100, 40, 10), (100, 40, 20), (100, 40, 5)]


def test_codex_code_mode_gives_the_operations_and_keeps_a_script_that_has_none(read):
    lines = CodexLines().item("custom_tool_call", name="exec", call_id="s1", input="tools.exec_command()")
    command = {"type": "CommandExecution", "id": "exec-1", "command": ["bash", "-lc", "ls x"], "exit_code": 2}
    lines.event("item_completed", item=command).item("custom_tool_call_output", call_id="s1", output="Script completed")
    lines.item("custom_tool_call", name="exec", call_id="s2", input="tools.update_plan()")
    lines.item("custom_tool_call_output", call_id="s2", output="Script completed")
    assert calls(read(lines)) == [("exec-1", "Bash", "error"), ("s2", "exec", "ok")]


@pytest.mark.parametrize("what", ["Command", "Tool call"])
def test_codex_tells_a_denial_from_a_script_that_only_printed_one(read, what):
    denial = f"{what} blocked by PreToolUse hook: no"
    lines = (
        CodexLines()
        .item("function_call", name="ping", call_id="c")
        .item("function_call_output", call_id="c", output=denial)
    )
    lines.script("s1", "", ran=["exec-1"], error=denial).script("s2", "", printed=denial, error="TypeError")
    assert [(call_id, status) for call_id, _, status in calls(read(lines))] == [
        ("c", "denied"),
        ("exec-1", "ok"),
        ("s1", "denied"),
        ("s2", "error"),
    ]


def with_count(agent, count):
    """A transcript of one response with that many output tokens, and 123 of input."""
    if agent == "claude":
        return ClaudeLines().reply("Hi", output_tokens=count)
    if agent == "codex":
        return CodexLines().record("token_usage_record", usage={"input_tokens": 123, "output_tokens": count})
    return GeminiLines().message("gemini", "m", "Hi", tokens={"input": 123, "output": count})


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini"])
@pytest.mark.parametrize(
    ("written", "count", "unreadable"),
    [
        *((five, 5, 0) for five in (5, 5.0, "5", "5.0")),
        (None, 0, 0),
        *((bad, 0, 1) for bad in (True, -5, 5.5, "many", "nan", float("inf"), 10**400, [5])),
    ],
    ids=lambda value: repr(value)[:10],
)
def test_a_token_count_is_read_however_it_is_written_or_else_reported(tmp_path, agent, written, count, unreadable):
    with Transcript(str(with_count(agent, written).write(tmp_path / "a.jsonl"))) as transcript:
        [(all_input, _, output)] = tokens(transcript.events())
    assert (all_input, output, type(output)) == (123, count, int)
    assert transcript.reader.unknown_types["unreadable token count"] == unreadable


def test_codex_reads_totals_exit_codes_and_ordinals_however_they_are_written(read):
    assert tokens(read(CodexLines().tokens("5", 5.0).tokens(5.0, "5").tokens("12", "7"))) == [
        (100, 40, 5),
        (100, 40, 7),
    ]
    lines = CodexLines(forked_from_id="parent", subagent_history_start_ordinal="2")
    for ordinal in (1.0, "2"):
        lines.event("exec_command_end", call_id=f"c{ordinal}", exit_code="2").records[-1]["ordinal"] = ordinal
    assert [(e.id, e.status, e.details) for e in read(lines) if e.kind == "call_end"] == [
        ("c2", "error", {"exit_code": 2})
    ]


def test_codex_subagent_leaves_out_the_copy_of_its_parent(read):
    child = "019e03b2-11a2-7320-9098-000000000000"
    lines = CodexLines(child, source={"subagent": {"thread_spawn": {"parent_thread_id": "parent"}}})
    lines.record("session_meta", id="parent").prompt("Tidy up", "019e03b1-6438-7b43-804d-000000000000").tokens(10, 10)
    lines.prompt("Count words", "019e03b2-11b2-71c2-a3c4-000000000000").tokens(10, 10).tokens(14, 4)
    events = read(lines)
    assert (said(events), tokens(events)) == ([("system", "Count words")], [(100, 40, 4)])
    assert {(event.session, event.subagent) for event in events} == {("parent", child)}


def test_gemini_takes_a_rewritten_message_once(read):
    lines = GeminiLines().prompt("<session_context>x</session_context>").prompt("<hook_context>x</hook_context>\n\nGo")
    events = read(lines.command("c1", output="Output: no\nExit Code: 2", text="Trying.").add({"$rewindTo": "m2"}))
    assert said(events) == [("user", "Go"), ("assistant", "Trying.")]
    assert (calls(events), tokens(events)) == ([("c1", "run_shell_command", "error")], [(100, 40, 10)])


@pytest.mark.parametrize("indent", [2, None])
def test_gemini_document_reads_as_its_log_does(read, tmp_path, indent):
    lines = GeminiLines().prompt("Go").command("c1").reply("Done.")
    path = tmp_path / "session.json"
    path.write_text(json.dumps({**lines.records[0], "messages": lines.records[1:]}, indent=indent))
    assert read_events(path) == read(lines)


def test_gemini_subagent_belongs_to_the_session_that_its_folder_names(read):
    [task] = read(GeminiLines("child", kind="subagent").prompt("Count"), "chats/parent/child.jsonl")
    assert (task.session, task.subagent, task.role) == ("parent", "child", "system")
