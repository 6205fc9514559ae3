"""An agent's own todo and plan tools, as plans."""

from devs.core import Recorder
from devs.core.agents.events import AgentEvent
from devs.core.base import clock
from devs.core.base.locate import find_recorder
from devs.core.capture import intake, spool
from support.quick import QuickAgent


def tasks(project):
    return project.sql("SELECT plan_id, title, status FROM tasks ORDER BY plan_id, number")


def listing(call_id, status, seconds_ago):
    given = {"todos": [{"content": "a", "status": status}, {"content": "b", "status": "pending"}]}
    at = clock.ago(seconds_ago)
    return AgentEvent("call_end", "claude", "s", at=at, id=call_id, tool="TodoWrite", input=given, effect="read")


def test_a_list_that_is_rewritten_keeps_what_was_done_and_a_new_list_replaces_it(project):
    agent = QuickAgent(project)
    agent.prompt("Tidy up")
    agent.todos(a="completed", b="pending", c="pending")
    project.devs("plan", "todo")
    agent.todos(new="in_progress", c="pending")
    assert tasks(project) == [(1, "a", "done"), (1, "new", "running"), (1, "c", "pending")]
    assert "2. new (running)" in project.read("TODO.md")
    assert "no agent step" in project.devs("undo", status=1).err
    agent.todos(other="pending")
    assert project.sql("SELECT title, status FROM plans") == [("Tidy up", "discarded"), ("Tidy up", "running")]


def test_a_persons_plan_loses_no_task_to_an_agents_list(project):
    project.devs("plan", "new", "Mine", "--task", "a", "--task", "b")
    agent = QuickAgent(project)
    agent.begin()
    agent.todos(a="completed")
    agent.todos(unrelated="pending")
    assert tasks(project) == [(1, "a", "done"), (1, "b", "pending"), (2, "unrelated", "pending")]
    assert project.sql("SELECT status FROM plans") == [("running",), ("running",)]


def test_tasks_that_are_created_and_updated_one_by_one(project):
    agent = QuickAgent(project)
    for number, subject in enumerate("abc", 7):
        agent.use("TaskCreate", {"task": {"id": str(number)}}, subject=subject, description=f"do {subject}")
    agent.use("TaskUpdate", taskId="9", addBlockedBy=["8"])
    agent.use("TaskUpdate", taskId="8", addBlockedBy=["9"], status="completed")
    agent.use("TaskUpdate", taskId="7", status="deleted")
    agent.use("TaskUpdate", taskId="404", status="completed")
    assert project.sql("SELECT title, status, depends_on FROM tasks") == [("b", "done", "[]"), ("c", "pending", "[1]")]


def test_an_accepted_plan_is_approved_and_the_list_that_follows_fills_it_in(project):
    agent = QuickAgent(project)
    agent.end(agent.start("ExitPlanMode", plan="# Rejected\n1. x"), error="The user doesn't want to proceed")
    agent.use("ExitPlanMode", plan="# Caching\nUse Redis.\n\n1. Add the client\n2. Wrap the queries")
    assert project.sql("SELECT title, overview, status FROM plans") == [("Caching", "Use Redis.", "approved")]
    agent.todos(client="in_progress")
    assert tasks(project) == [(1, "client", "running")]


def test_geminis_list_is_mirrored(project):
    todos = [{"description": "a", "status": "cancelled"}, {"description": "b", "status": "blocked"}]
    QuickAgent(project, name="gemini").hook("AfterTool", tool_name="write_todos", tool_input={"todos": todos})
    assert tasks(project) == [(1, "a", "skipped"), (1, "b", "pending")]


def test_odd_input_and_a_subagents_list_make_no_plan(project):
    agent = QuickAgent(project)
    for todos in (None, "text", [], [1, None, {"content": 5}]):
        agent.use("TodoWrite", todos=todos)
    agent.fields["agent_id"] = "helper"
    agent.todos(a="pending")
    assert project.sql("SELECT count(*) FROM tool_calls WHERE status = 'ok'") == [(5,)]
    assert project.sql("SELECT * FROM plans") == []
    assert not (project / ".devs/devs.log").exists()


def test_spooled_lists_count_once_and_never_overtake_a_newer_one(project):
    location = find_recorder(str(project.root))
    for event in (listing("1", "in_progress", 9), listing("3", "completed", 3), listing("1", "in_progress", 9)):
        spool.put(location, spool.PendingEvent(event, event.id, None), None)
    assert tasks(project) == [(1, "a", "done"), (1, "b", "pending")]
    spool.put(location, spool.PendingEvent(listing("2", "pending", 6), "2", None), None)
    assert tasks(project) == [(1, "a", "done"), (1, "b", "pending")]


def test_an_imported_list_is_history_and_no_unfinished_work(project):
    with Recorder.open(project.root, origin="import") as recorder:
        intake.take(recorder._store, listing("1", "in_progress", 86400))
    assert project.sql("SELECT * FROM plans") == []
    assert QuickAgent(project, "new").begin() == ""
