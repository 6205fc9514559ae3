"""`restore --launch`, with stand-ins for the agents. tests/clients shows what the real ones then send."""

import json
import os
import re

import pytest

from support.transcripts import ClaudeLines


@pytest.fixture
def launch(project, tmp_path):
    """Runs `restore --launch`, and gives what it printed and the arguments that the agent got."""
    (programs := tmp_path / "programs").mkdir()
    for name in ("claude", "gemini"):
        (programs / name).write_text(f'#!/bin/sh\nprintf "%s\\0" "$@" >{tmp_path}/arguments\n')
        (programs / name).chmod(0o755)

    def launch(*arguments, status=0):
        environment = {**os.environ, "PATH": f"{programs}:/usr/bin:/bin"}
        outcome = project.spawn("restore", *map(str, arguments), status=status, env=environment)
        given = tmp_path / "arguments"
        return outcome.out + outcome.err, given.read_text().split("\0")[:-1] if given.exists() else None

    return launch


@pytest.fixture
def transcript(project, agent, home):
    """Two turns that each write a file."""
    lines = ClaudeLines(agent.session, project.root)
    for name in ("a", "b"):
        agent.prompt(f"Make {name}")
        agent.write(f"{name}.txt", name)
        agent.stop(f"Made {name}.")
        call = project.sql("SELECT call_id FROM tool_calls ORDER BY step_id DESC")[0][0]
        lines.turn(f"Make {name}", call, f"Made {name}.")
    return lines.write(home / ".claude/projects" / re.sub(r"\W", "-", str(project.root)) / f"{agent.session}.jsonl")


def step(project, kind, number):
    return project.sql(f"SELECT id FROM steps WHERE kind = '{kind}' ORDER BY id")[number][0]


@pytest.mark.parametrize(
    ("kind", "number", "flags", "kept"),
    [("tool", 0, [], 3), ("prompt", 1, ["--before"], 4), ("tool", 1, ["--before"], 5)],
)
def test_claude_resumes_a_copy_that_ends_at_the_step(project, launch, transcript, kind, number, flags, kept):
    original = transcript.read_text()
    said, (option, session) = launch(step(project, kind, number), *flags, "--launch")
    assert (option, "in a fork" in said, (project / "b.txt").exists()) == ("--resume", True, False)
    copy = [json.loads(line) for line in transcript.with_name(f"{session}.jsonl").read_text().splitlines()]
    assert copy == [{**json.loads(line), "sessionId": session} for line in original.splitlines()[:kept]]
    assert transcript.read_text() == original


def test_another_agent_gets_the_briefing_of_that_moment(project, launch, transcript):
    said, arguments = launch(step(project, "tool", 0), "--launch", "gemini")
    assert "starts anew with the briefing" in said
    assert ("Make a" in arguments[-1], "Make b" in arguments[-1]) == (True, False)


def test_without_its_transcript_the_agent_gets_the_briefing(project, launch, transcript):
    transcript.unlink()
    said, arguments = launch(step(project, "tool", 0), "--launch")
    assert ("its transcript is gone" in said, "Make a" in arguments[-1]) == (True, True)


@pytest.mark.parametrize(("arguments", "status"), [(["--launch", "codex"], 1), (["--dry-run", "--launch"], 0)])
def test_a_missing_agent_or_a_dry_run_changes_nothing(project, launch, transcript, arguments, status):
    assert launch(step(project, "tool", 0), *arguments, status=status)[1] is None
    assert (project.read("b.txt"), list(transcript.parent.iterdir())) == ("b", [transcript])
