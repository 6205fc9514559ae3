"""Whether a briefing is true: with transcripts, sessions side by side, long prompts and launched agents."""

import json
import sys
import time
from datetime import UTC, datetime

import pytest

from support.agent import DEVS
from support.quick import QuickAgent, told
from support.transcripts import ClaudeLines, CodexLines

# Like the real clients, it is a wrapper around the process that calls the hooks.
STAND_IN = f"""#!/bin/sh
{sys.executable} -c '
import json, subprocess, sys
for session in ("launched", "cleared"):
    payload = json.dumps(dict(session_id=session, hook_event_name="SessionStart", source="startup"))
    print(json.dumps(subprocess.run([sys.argv[1], "hook", "codex"], input=payload, text=True, stdout=-1).stdout))
' {DEVS}
exit 0
"""


class LiveClaudeLines(ClaudeLines):
    def now(self):
        at = datetime.now(UTC).isoformat(timespec="milliseconds")
        time.sleep(0.002)  # so that the next step has a later time
        return at


@pytest.fixture
def first(project):
    agent = QuickAgent(project, "first")
    agent.prompt("Add a login form")
    return agent


def with_transcript(agent, lines, tmp_path):
    agent.fields["transcript_path"] = str(lines.write(tmp_path / "transcript.jsonl"))


def test_replies_caught_up_from_a_transcript_keep_their_place(project, first, tmp_path):
    lines = LiveClaudeLines("first", project.root).reply("Let me look")
    first.write("form.py", "1")
    with_transcript(first, lines.reply("The form is in"), tmp_path)
    first.stop("The form is in")
    assert project.sql("SELECT text FROM messages")[-1] == ("Let me look",)

    text = project.json("resume")["text"]
    assert "Last reply: The form is in" in text
    assert text.index("Let me look") < text.index("Write form.py") < text.index("message: The form is in")
    assert [one["text"] for one in project.json("session", "show", "-n", 2)["messages"]] == [
        "Let me look",
        "The form is in",
    ]


def test_a_rate_limit_is_not_hidden_by_the_transcript_or_a_compaction(project, first, tmp_path):
    lines = ClaudeLines("first", project.root)
    for number in range(25):
        lines.reply(f"Thought {number}")
    first.write("form.py", "half")
    with_transcript(first, lines, tmp_path)
    first.hook("StopFailure", error="rate_limit")
    first.hook("PostCompact", trigger="manual")
    briefing = QuickAgent(project, "second", "codex").begin()
    assert "still open" in briefing and "rate_limit" in briefing

    project.devs("resume", "--discard")
    project.devs("import", lines.reply("One more").write(tmp_path / "transcript.jsonl"))
    assert not project.json("resume")["found"]


def test_failures_that_only_the_transcript_of_codex_knows_are_briefed(project, tmp_path):
    agent, lines = QuickAgent(project, "cx", "codex"), CodexLines("cx", project.root).prompt("Test it")
    agent.prompt("Test it")
    for number in range(3):
        call = agent.start("Bash", command="pytest")
        agent.end(call, "1 failed")
        lines.command(call["tool_use_id"], "pytest", 1, "1 failed").message("assistant", f"Try {number}")
    with_transcript(agent, lines, tmp_path)
    agent.stop("I give up")
    briefing = project.json("resume")
    assert (briefing["last_failure"]["call"], briefing["session"]["status"]) == ("pytest", "active")
    assert "3 times running" in told(agent.prompt("Again"))


def test_an_imported_session_names_its_edits_and_is_offered_once_it_goes_on(project, tmp_path):
    lines = ClaudeLines("old", project.root).user("Add a cache")
    lines.call("c1", "Write", {"file_path": str(project / "cache.py")}).result("c1").reply("Added")
    project.devs("import", lines.write(tmp_path / "old.jsonl"))
    assert "cache.py (edited)" in project.devs("resume", "old").out
    assert not project.json("resume")["found"]

    agent = QuickAgent(project, "old")
    agent.begin("resume")
    agent.prompt("Now expire it")
    briefing = project.json("resume")
    assert (briefing["goal"], briefing["latest_request"]) == ("Add a cache", "Now expire it")


def test_the_goal_is_no_greeting_and_requests_keep_both_ends(project):
    agent = QuickAgent(project)
    agent.prompt("hi")
    agent.stop("Hello")
    for prompt in ("This fails:\n" + "a line of the log\n" * 900 + "Mend the parser", "Never touch v1", "go on"):
        agent.prompt(prompt)
    lines = project.json("resume")["text"].splitlines()
    goal = next(line for line in lines if line.startswith("Goal: This fails:"))
    assert goal.endswith("Mend the parser") and len(goal) < 620
    assert "Latest request: go on" in lines and "- Never touch v1" in lines


def test_a_second_handover_without_a_plan_still_gives_the_first_goal(project, first):
    first.hook("StopFailure", error="rate_limit")
    second = QuickAgent(project, "second")
    second.begin()
    second.prompt("go on")
    project.devs("undo", second.write("form.py", "1"))
    briefing = QuickAgent(project, "third").begin()
    assert "Goal of the session before it: Add a login form" in briefing and "Write form.py (undone)" in briefing


def test_a_persons_handoff_comes_with_the_last_session_and_outlasts_a_compaction(project, first):
    first.stop()
    first.hook("SessionEnd", reason="other")
    project.devs("note", "Only the tests are left", "--kind", "handoff")
    assert project.json("resume")["goal"] == "Add a login form"
    second = QuickAgent(project, "second")
    second.begin()
    second.prompt("go on")
    second.write("test_form.py", "1")
    assert "Only the tests are left" in second.begin("compact")


def test_a_refused_call_is_not_in_flight_once_the_agent_has_answered(project, first):
    first.start("Bash", command="git push")
    first.stop("I did not push")
    assert project.json("resume")["in_flight"] == []


def test_a_session_that_ran_beside_another_does_not_hide_it(project, first):
    beside = QuickAgent(project, "beside")
    assert "Add a login form" in beside.begin()
    beside.prompt("What does this regex do?")
    first.start("Bash", command="./migrate.sh")
    beside.stop()
    beside.hook("SessionEnd", reason="other")
    assert project.json("resume")["session"]["id"] == first.id


def test_discarding_an_older_session_spares_a_plan_that_was_never_its_own(project, first):
    QuickAgent(project, "later").prompt("Something else")
    project.devs("plan", "new", "Mine", "--task", "One")
    project.devs("resume", "first", "--discard")
    assert project.sql("SELECT status FROM plans") == [("draft",)]
    assert "and plan 1" in project.devs("resume", "--discard").out


def test_a_persons_own_session_can_be_discarded(project):
    project.devs("session", "start")
    project.devs("plan", "new", "Mine", "--task", "One")
    project.devs("resume", "--discard")
    assert not project.json("resume")["found"]


def test_a_launched_agent_is_briefed_once_and_linked_to_the_session_named(project, first, tmp_path, monkeypatch):
    QuickAgent(project, "later").prompt("Something else")
    stand_in = tmp_path / "codex"
    stand_in.write_text("not a program")
    stand_in.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "cannot start" in project.spawn("resume", "--launch", "codex", status=1).err

    stand_in.write_text(STAND_IN)
    printed = project.spawn("resume", "first", "--launch", "codex").out
    launched, cleared = (told(json.loads(line)) for line in printed.splitlines())
    assert launched == "" and "Something else" in cleared
    assert project.json("session", "show", "launched")["parent_id"] == first.id
