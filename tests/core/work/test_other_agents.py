"""One view of all agents: other workspaces, shared files and plans that are taken."""

import subprocess

import pytest

from devs.core import Recorder
from support import Project
from support.quick import QuickAgent, told


def edit(agent, path, text):
    call = agent.start("Write", file_path=str(agent.project / path), content=text)
    agent.project.write({path: text})
    return told(agent.end(call))


@pytest.fixture
def other(project, tmp_path):
    project.devs("workspace", "create", "side", tmp_path / "side")
    return Project(tmp_path.resolve() / "side")


def test_status_and_resume_mention_live_and_crashed_sessions_elsewhere(project, other):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process, Recorder.open(other.root) as recorder:
        session = recorder.sessions.current("claude", "crashing", pid=process.pid).id
        recorder.notes.add("Half done")
        assert [(one["id"], one["status"]) for one in project.json("status")["elsewhere"]] == [(session, "live")]
    for command in ("status", "resume"):
        text = project.devs(command).out
        assert "interrupted" in text and f"devs -C {other.root} resume {session[:8]}" in text
    other.devs("resume", session, "--discard")
    assert project.json("status")["elsewhere"] == []


def test_lists_name_a_session_by_its_request_and_say_what_they_leave_out(project, other):
    QuickAgent(other, "there").prompt("Work over there")
    QuickAgent(project).prompt("Mend the login")
    for command in (["session", "list"], ["stats"]):
        text = project.devs(*command).out
        assert "Mend the login" in text and "1 in other workspaces" in text
        assert "left out" not in project.devs(*command, "--workspace", "all").out
    assert "1 older" in project.devs("session", "list", "--workspace", "all", "-n", "1").out
    assert "Work over there" in project.devs("status").out and "Sessions in other" in project.devs("resume").out


def test_two_live_agents_that_edit_one_file_are_each_told_once(project):
    first, second = QuickAgent(project, "first"), QuickAgent(project, "second")
    assert edit(first, "app.py", "1") + edit(second, "other.py", "1") == ""
    assert "app.py" in edit(second, "app.py", "2")
    assert "app.py" in first.use("Read", file_path="x")
    assert edit(first, "app.py", "3") + edit(second, "app.py", "4") + edit(first, "app.py", "5") == ""


def test_a_session_that_has_ended_is_no_rival(project):
    first, second = QuickAgent(project, "first"), QuickAgent(project, "second")
    edit(first, "app.py", "1")
    first.hook("SessionEnd")
    assert edit(second, "app.py", "2") == ""


def test_a_new_agent_is_not_invited_to_a_plan_that_another_is_working_on(project):
    first = QuickAgent(project, "first")
    first.prompt("Build it")
    first.todos(parser="in_progress", printer="pending")
    briefing = QuickAgent(project, "second").begin()
    assert "Leave the plan to it" in briefing and "go on with" not in briefing
    first.hook("SessionEnd")
    assert "go on with task 1" in QuickAgent(project, "third").begin()
