"""Each prompt, call and token is counted once, wherever a transcript puts it."""

from uuid import uuid4

import pytest

from devs.core import Recorder
from support.transcripts import ClaudeLines, CodexLines, GeminiLines

PROMPTS = "SELECT text FROM messages WHERE role = 'user' ORDER BY text"
TOKENS = "SELECT model, sum(input_tokens), sum(cached_tokens), sum(output_tokens) FROM token_usage GROUP BY 1"
CALLS = "SELECT count(*) FROM tool_calls"


@pytest.fixture
def take(project, tmp_path):
    def take(*transcripts):
        """Import them in this order, and give what was not understood."""
        unknown = {}
        for lines in transcripts:
            path = lines.write(tmp_path / f"{id(lines)}.jsonl") if hasattr(lines, "records") else lines
            with Recorder.open(project.root) as recorder:
                unknown.update(recorder.imports.add([path]).files[0].unknown_records)
        return unknown

    return take


def answer(lines, usage):
    message = {"id": f"m{len(lines.records)}", "model": "small", "content": "ok", "usage": usage}
    return lines.record("assistant", message=message)


def test_claudes_notices_are_no_prompts_and_its_context_hides_none(project, take):
    lines = ClaudeLines().user("<system-reminder>Late.</system-reminder>\nA").user("Operation stopped by hook: no")
    lines.record("attachment", attachment={"type": "queued_command", "prompt": "Stop hook feedback:\nlint"})
    lines.user([{"type": "text", "text": "[Request interrupted by user]"}, {"type": "text", "text": "B"}])
    take(lines.user("<bash-input>ls</bash-input>").user("Stop hook feedback: why?", origin={"kind": "human"}))
    assert project.sql(PROMPTS) == [("!ls",), ("A",), ("B",), ("Stop hook feedback: why?",)]


def test_claudes_requests_that_the_totals_leave_out_are_counted(project, take):
    def request(kind, tokens, **more):
        return {"type": kind, "input_tokens": tokens, "output_tokens": 1, **more}

    lines, totals = ClaudeLines().user("Plan"), {"input_tokens": 100, "output_tokens": 2}
    advice = request("advisor_message", 9000, model="large", cache_read_input_tokens=5)
    answer(lines, {**totals, "iterations": [request("message", 50), advice, request("message", 50)]})
    answer(lines, {**totals, "iterations": [request("compaction", 2000), request("message", 100)]})
    answer(lines, {**totals, "iterations": [request("message", 7, model="shy"), request("fallback_message", 100)]})
    answer(lines, {"input_tokens": 0, "cache_creation": {"ephemeral_5m_input_tokens": 30000}})
    assert take(lines) == {}
    assert project.sql(TOKENS) == [("large", 9005, 5, 1), ("shy", 7, 0, 1), ("small", 32300, 0, 7)]


def totals(lines, *counts):
    for all_input, cached, output in counts:
        total = {"input_tokens": all_input, "cached_input_tokens": cached, "output_tokens": output}
        lines.event("token_count", info={"total_token_usage": total})
    return lines


def test_codexs_running_totals_count_by_their_gain_also_when_they_repeat_or_restart(project, take):
    lines = totals(CodexLines().prompt("Go"), (1000, 0, 50), (1000, 0, 50))
    take(lines)
    take(totals(lines, (3000, 900, 120), (400, 0, 5)))
    assert project.sql(TOKENS) == [(None, 3400, 900, 125)]


def test_codexs_usage_without_a_total_is_counted(project, take):
    lines = CodexLines().prompt("Go").event("token_count", input_tokens=10, output_tokens=1)
    for _ in range(2):
        lines.event("token_count", info={"last_token_usage": {"input_tokens": 200, "output_tokens": 20}})
    take(lines)
    assert project.sql(TOKENS) == [(None, 210, 0, 21)]


def test_usage_that_cannot_be_read_is_reported(take):
    for lines in (
        answer(ClaudeLines(), {"tokens_used": 5}),
        answer(ClaudeLines("other"), "many"),
        CodexLines().event("token_count", info={"usage": {"input_tokens": 5}}),
        CodexLines("other").event("token_count", info={"total_token_usage": {"tokens": 5}}),
        GeminiLines().message("gemini", "m", "ok", tokens=[5]),
    ):
        assert take(lines) == {"unreadable token usage": 1}


def copy_into(child, parent, **fields):
    child.records += [{**record, **fields} for record in parent.records]
    return child


@pytest.mark.parametrize("order", ["parent first", "subagent first", "subagent first, in its place"])
def test_a_claude_subagent_does_not_repeat_its_parents_history(project, take, tmp_path, order):
    own = {"isSidechain": True, "agentId": "a1"}
    parent = ClaudeLines().turn("One", "c1")
    child = copy_into(ClaudeLines(**own), parent, **own).turn("Look", "c2")
    if "place" in order:
        parent, child = parent.write(tmp_path / "s.jsonl"), child.write(tmp_path / "s/subagents/agent-a1.jsonl")
    take(*((parent, child) if order == "parent first" else (child, parent)))
    assert (project.sql(PROMPTS), project.sql(CALLS)) == ([("One",)], [(2,)])
    assert project.sql(TOKENS) == [("opus", 492, 400, 40)]
    if order != "subagent first":
        assert project.sql("SELECT steps FROM sessions") == [(3,), (3,)]


@pytest.mark.parametrize("is_fork_first", [False, True])
@pytest.mark.parametrize("has_parents_header", [False, True])
def test_a_codex_fork_does_not_repeat_its_parents_turns(project, take, is_fork_first, has_parents_header):
    parent = CodexLines("parent").prompt("One", "turn-a").command("c1").tokens(10, 10)
    fork = copy_into(CodexLines("fork", forked_from_id="parent"), parent, timestamp="2026-03-01T10:00:00.000Z")
    if not has_parents_header:
        del fork.records[1]
    fork.prompt("Two", "turn-b").command("c2").tokens(17, 7)
    take(*((fork, parent) if is_fork_first else (parent, fork)))
    assert (project.sql(PROMPTS), project.sql(CALLS)) == ([("One",), ("Two",)], [(2,)])
    assert project.sql(TOKENS) == [(None, 200, 80, 17)]


@pytest.mark.parametrize("times", ["kept", "a long burst"])
def test_a_codex_fork_without_turn_ids_is_told_by_its_times(project, take, times):
    parent = CodexLines("parent")
    for number in range(1, 11):
        parent.prompt("Old", "1").tokens(number, 1)
    fork = copy_into(CodexLines("fork", forked_from_id="parent"), parent)
    for number, record in enumerate(fork.records[1:]):
        kept = "2026-02-01T10:00:00.000Z"
        record["timestamp"] = kept if times == "kept" else f"2026-03-01T10:00:{number / 10:06.3f}Z"
    take(fork.prompt("New", "1").tokens(17, 7))
    assert (project.sql(PROMPTS), project.sql(TOKENS)) == ([("New",)], [(None, 100, 40, 7)])


def test_a_gemini_session_begun_from_anothers_file_adds_only_its_own(project, take):
    parent, fork = GeminiLines("parent").message("user", str(uuid4()), "One"), GeminiLines("fork")
    fork.records += parent.command(str(uuid4())).records[1:]
    take(parent, fork.prompt("Two"))
    assert (project.sql(PROMPTS), project.sql(CALLS)) == ([("One",), ("Two",)], [(1,)])
