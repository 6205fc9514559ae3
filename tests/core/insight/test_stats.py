import csv
import io

import pytest

from devs.core.agents.events import AgentEvent
from devs.core.capture import intake


@pytest.fixture
def worked(recorder, session, act):
    session.prompt("Build it")
    act({"a": "1", "d/b": "1"})
    last = act({"a": "2"})
    session.usage("model", 1000, 50, cached_tokens=400)
    with recorder.session("codex") as other:
        for status in ("error", "denied"):
            with other.tool("shell") as call:
                call.status = status
    return last


def pick(rows, *fields):
    return [tuple(row[field] for field in fields) for row in rows]


def test_it_counts_by_session_agent_tool_and_day(project, worked):
    counts = ("prompts", "calls", "failures", "denied", "files", "input_tokens", "cached_tokens", "output_tokens")
    claude, codex = (1, 2, 0, 0, 2, 1000, 400, 50), (0, 2, 1, 1, 0, 0, 0, 0)
    assert pick(project.json("stats"), "agent", *counts) == [("claude", *claude), ("codex", *codex)]
    assert pick(project.json("stats", "--by", "agent"), "key", *counts) == [("claude", *claude), ("codex", *codex)]
    assert pick(project.json("stats", "--by", "tool"), "key", "calls", "files") == [("Bash", 2, 2), ("shell", 2, 0)]
    assert sum(row["calls"] for row in project.json("stats", "--by", "day")) == 4
    assert "Build it" in project.devs("stats").out


def test_it_can_be_narrowed(project, session, worked):
    assert pick(project.json("stats", "--agent", "codex"), "calls") == [(2,)]
    assert pick(project.json("stats", "--session", session.id[:6]), "agent") == [("claude",)]
    assert pick(project.json("stats", "--by", "tool", "--since", worked), "key") == [("shell",)]
    assert project.json("stats", "--since", "2999-01-01") == []


def test_a_subagents_time_counts_for_its_session(project, recorder):
    for kind, at in (("call_start", "2026-03-01T12:00:00.000Z"), ("call_end", "2026-03-01T12:01:30.500Z")):
        intake.take(recorder._store, AgentEvent(kind, "claude", "top", subagent="sub", id="1", tool="Grep", at=at))
    ((top,),) = project.sql("SELECT id FROM sessions WHERE parent_id IS NULL")
    assert pick(project.json("stats"), "key", "seconds") == [(top, 90.5)]


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        ("=1+1", "'=1+1"),
        ("  @SUM(A1)", "'  @SUM(A1)"),
        ("＝1+1", "'＝1+1"),
        ("a;=1+1", "a;'=1+1"),
        ("a\t+1\n-2", "a\t'+1\n'-2"),
        ("\x1b[31mred\r=1", "\\x1b[31mred\\x0d=1"),
        ("a = b - c; d", "a = b - c; d"),
    ],
)
def test_recorded_text_stays_text_in_csv(project, session, text, cell):
    session.prompt(text)
    out = project.devs("sql", "--csv", "SELECT text, -1 FROM messages").out
    assert list(csv.reader(io.StringIO(out)))[1] == [cell, "-1"]


def test_recorded_text_stays_text_in_the_terminal(project, recorder):
    nasty = "=x\x1b]0;title\x07\x1b[2J\x9b\u202e"
    with recorder.session(nasty) as session:
        session.prompt(nasty)
        with session.tool(nasty):
            project.write({nasty: f"{nasty}\n"})
    check = ("sh", "-c", "! cat ./=*")
    for arguments in (("why", nasty), ("stats",), ("stats", "--by", "tool"), ("stats", "--csv"), ("bisect", *check)):
        text = project.devs(*arguments).text
        assert "=x\\x1b]0;title" in text and not set(text) & set("\x1b\x07\x9b\u202e"), arguments
    assert ",=" not in project.devs("stats", "--csv").out
