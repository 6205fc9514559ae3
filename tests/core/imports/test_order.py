"""Imported steps are numbered when they are read, and shown where they happened."""

from devs.core import Recorder
from devs.core.agents.events import AgentEvent
from devs.core.capture import intake
from support.transcripts import ClaudeLines, CodexLines


def report(project, *events):
    """Each is a second of the minute in which the made-up transcripts begin, a kind and fields."""
    with Recorder.open(project.root, origin="hook") as recorder:
        for second, kind, fields in events:
            at = f"2026-03-01T10:00:{second:06.3f}Z"
            intake.take(recorder._store, AgentEvent(kind, "claude", "claude-1", at=at, **fields))


def call(second, call_id):
    fields = {"id": call_id, "tool": "Bash", "command": call_id}
    return [(second, "call_start", fields), (second + 0.1, "call_end", fields)]


def summaries(steps):
    return [step["summary"] for step in steps]


def test_old_transcripts_go_before_the_work_of_today_in_the_order_of_their_times(project, tmp_path):
    project.devs("snapshot")
    old = ClaudeLines().user("First").reply("Second")
    newer = CodexLines().prompt("Third")
    project.devs("import", newer.write(tmp_path / "newer.jsonl"), old.write(tmp_path / "old.jsonl"))
    steps = project.json("log")
    assert summaries(steps)[:4] == ["First", "Second", "Third", "first snapshot"]
    assert project.json("log", "-n", "1") == steps[-1:]
    assert project.json("status")["last_step"]["id"] == steps[-1]["id"]
    for position, step in enumerate(steps):
        assert project.json("log", "--since", str(step["id"])) == steps[position + 1 :]


def test_pages_leave_out_and_repeat_nothing_even_if_the_clock_ran_backwards(project, tmp_path):
    report(project, *call(1, "a"), *call(4.5, "b"), *call(2.5, "c"), *call(6, "d"))
    lines = ClaudeLines("other")
    for number in range(8):
        lines.user(f"Prompt {number}")
    project.devs("import", lines.write(tmp_path / "a.jsonl"))
    with Recorder.open(project.root) as recorder:
        steps = recorder.timeline.log()
        assert [step.summary for step in steps if step.kind == "tool"] == ["Bash a", "Bash b", "Bash c", "Bash d"]
        for position, step in enumerate(steps):
            assert recorder.timeline.log(before=step.id, limit=3) == steps[:position][-3:]


def test_replies_read_later_go_under_their_own_prompts_and_before_the_last_reply(project, tmp_path):
    lines = ClaudeLines()
    for second, turn in ((0, "1"), (5, "2")):
        lines.user(f"Task {turn}").reply(f"Looking {turn}").call(turn).result(turn).reply(f"Done {turn}")
        ending = (second + 4.5, "turn_end", {"text": f"Done {turn}"})
        report(project, (second, "prompt", {"text": f"Task {turn}"}), *call(second + 2.5, turn), ending)
    project.devs("import", lines.write(tmp_path / "a.jsonl"))
    steps = project.json("log", "--session", "claude-1")
    assert summaries(steps) == [f"{word} {turn}" for turn in "12" for word in ("Task", "Looking", "Bash", "Done")]
    assert [step["prompt_id"] for step in steps] == [steps[0]["id"]] * 4 + [steps[4]["id"]] * 4
    messages = project.json("session", "show", "claude-1")["messages"]
    assert [message["text"] for message in messages[-2:]] == ["Looking 2", "Done 2"]


def test_a_call_after_a_late_read_stays_under_the_prompt_that_is_being_answered(project, tmp_path):
    report(project, (0, "prompt", {"text": "One"}), (2, "turn_end", {}), (3, "prompt", {"text": "Two"}))
    lines = ClaudeLines().user("One").reply("Looking").user("Two")
    project.devs("import", lines.write(tmp_path / "a.jsonl"))
    report(project, *call(4, "a"))
    under = "SELECT s.summary, p.summary FROM steps s JOIN steps p ON p.id = s.prompt_id AND p.id != s.id"
    assert sorted(project.sql(under)) == [("Bash a", "Two"), ("Looking", "One")]


def test_an_imported_subagent_is_shown_under_the_prompt_that_started_it(project, tmp_path):
    parent = ClaudeLines().user("One").reply("Done").user("Two").write(tmp_path / "a.jsonl")
    child = ClaudeLines(isSidechain=True, agentId="helper").reply("Helping").write(tmp_path / "agent.jsonl")
    project.devs("import", parent, child)
    steps = {step["summary"]: step for step in project.json("log")}
    assert steps["Helping"]["prompt_id"] == steps["One"]["id"]
