"""Plans, their checkpoints, TODO.md, and taking them back."""

import pytest

from devs.core import Recorder
from devs.core.store import log
from devs.core.store.derive.plans import changed_by
from devs.core.undo import operation
from devs.core.work.plans.checkpoints import protected_events
from support.quick import QuickAgent


@pytest.fixture
def planned(project):
    project.devs("plan", "new", "Login", "--task", "form", "--task", "api", "--task", "docs")
    return project


def statuses(project):
    plan = project.json("plan", "show")
    return plan["status"], [task["status"] for task in plan["tasks"]]


def test_a_plan_runs_from_draft_to_completed_and_every_edit_is_a_step(planned):
    assert statuses(planned) == ("draft", ["pending"] * 3)
    assert planned.json("plan", "approve")["status"] == "approved"
    for move in ("start", "fail", "start", "done"):
        planned.devs("plan", move)
    assert planned.json("plan", "pause")["status"] == "paused"
    planned.devs("plan", "skip", 3)
    planned.devs("plan", "done")
    assert statuses(planned) == ("completed", ["done", "done", "skipped"])
    assert planned.sql("SELECT summary FROM tasks t JOIN steps s ON s.id = t.step_id") == [
        ("finish task 1: form",),
        ("finish task 2: api",),
    ]
    assert planned.sql("SELECT count(*) FROM steps WHERE kind = 'plan'") == [(9,)]
    assert planned.json("plan", "add", "more")["status"] == "running"


def test_bad_requests_get_a_cause_and_a_hint_and_change_nothing(planned):
    planned.devs("plan", "edit", 3, "--after", 2)
    planned.devs("plan", "done", 1)
    events = planned.sql("SELECT count(*) FROM events")
    for words, cause in {
        "plan done 9": "has no task 9",
        "plan start 0": "has no task 0",
        "plan done 1": "already done",
        "plan start 3": "depends on task 2",
        "plan edit 2 --after 3": "cycle",
        "plan edit 2 --after 2": "cycle",
        "plan add x --after 7": "does not exist",
        "plan edit 1 --position 4": "has no task 4",
        "plan edit --remove": "needs a task's number",
        "plan approve": "its status is running",
        "plan show 99999999999999999999999": "there is no plan",
        "plan new": "needs a title",
        "plan new --from missing.md": "cannot read",
        "undo --task 2": "is pending",
        "undo --task 1 --turn": "cannot go with",
    }.items():
        error = planned.devs(*words.split(), status=1).err
        assert cause in error and "\nhint: " in error, words
    assert planned.sql("SELECT count(*) FROM events") == events


def test_dependencies_follow_tasks_that_move_or_go(planned):
    planned.devs("plan", "edit", 3, "--after", 1, "--after", 2, "--file", "README.md")
    planned.devs("plan", "edit", 3, "--position", 1)
    plan = planned.json("plan", "edit", 2, "--remove")
    assert [(t["title"], t["depends_on"], t["files"]) for t in plan["tasks"]] == [
        ("docs", [2], ["README.md"]),
        ("api", [], []),
    ]
    assert plan["next_task"] == 2


def test_an_agent_cannot_begin_a_persons_draft_but_is_credited_once_it_is_approved(planned):
    agent = QuickAgent(planned)
    with agent.call(command="devs plan start"):
        assert "nobody has approved" in planned.devs("plan", "start", status=1).err
    planned.devs("plan", "approve")
    with agent.call(command="devs plan start"):
        assert planned.json("plan", "start")["session_id"] == agent.id


def test_undoing_a_task_takes_back_its_steps_alone_and_redo_finishes_it_again(planned):
    agent = QuickAgent(planned)
    agent.write("earlier.txt", "kept")
    planned.devs("plan", "start")
    agent.write("form.py", "1")
    agent.shell("echo 2 > form.py; echo x > form.css")
    planned.write({"mine.txt": "by hand"})
    planned.devs("plan", "done")
    agent.write("api.py", "api")
    planned.devs("plan", "done")

    planned.devs("undo", "--task", 1, "--dry-run")
    assert statuses(planned)[1] == ["done", "done", "pending"]
    planned.devs("undo", "--task", 1)
    assert sorted(planned.tree()) == ["api.py", "earlier.txt", "mine.txt"]
    assert statuses(planned)[1] == ["pending", "done", "pending"]
    planned.devs("plan", "skip", 3)
    planned.devs("redo")
    assert planned.read("form.py") == "2\n"
    assert statuses(planned) == ("completed", ["done", "done", "skipped"])
    planned.devs("undo", "--task", 2)  # never started, so it covers all since the task before
    assert sorted(planned.tree()) == ["earlier.txt", "form.css", "form.py", "mine.txt"]


def test_undoing_a_task_spares_another_agent_that_worked_meanwhile(project):
    ours, other = QuickAgent(project), QuickAgent(project, "other")
    ours.todos(one="in_progress")
    ours.write("ours.txt", "1")
    other.write("theirs.txt", "2")
    ours.todos(one="completed")
    project.devs("undo", "--task", 1)
    assert sorted(project.tree()) == ["theirs.txt"]
    assert statuses(project) == ("running", ["pending"])


def test_checkpoints_are_protected_only_while_the_plan_is_unfinished(planned):
    step = planned.json("plan", "done")["tasks"][0]["step"]
    with Recorder.open(planned.root) as recorder:
        assert (1, step) in protected_events(recorder._store)
        recorder.plans.discard()
        assert protected_events(recorder._store) == []


def test_restore_brings_back_the_plan_and_state_and_redo_returns_them(planned):
    agent = QuickAgent(planned)
    agent.prompt("Build the form")
    agent.write("form.py", "1")
    planned.devs("state", "set", "port", 1)
    planned.devs("snapshot", "early")
    agent.prompt("Now something later")
    agent.write("later.py", "2")
    planned.devs("plan", "done")
    planned.devs("plan", "new", "Second", "--task", "x")
    planned.devs("state", "set", "port", "true")
    planned.devs("state", "set", "extra", 3)

    def work():
        state = {one["key"]: repr(one["value"]) for one in planned.json("state", "list")}
        return planned.sql("SELECT status FROM plans ORDER BY id"), state

    later = work()
    assert planned.json("restore", "early", "--files-only")["briefing"] is None
    planned.devs("redo")
    assert work() == later
    printed = planned.devs("restore", "early").out
    assert work() == ([("draft",), ("discarded",)], {"port": "1"})
    briefing = printed.partition("<devs-history>")[2]
    assert all(part in briefing for part in ("Build the form", "[pending] form", "form.py", "port = 1"))
    assert "later" not in briefing
    planned.devs("redo")
    assert work() == later
    assert planned.read("later.py") == "2"


def test_todo_file_follows_the_plan_through_undo_restore_and_redo(planned):
    planned.devs("plan", "todo", "--dry-run")
    assert planned.tree() == {}
    planned.devs("plan", "todo")
    planned.devs("snapshot", "start")
    agent = QuickAgent(planned)
    planned.devs("plan", "start")
    with agent.call(command="make form && devs plan done"):
        planned.write({"form.py": "1"})
        planned.devs("plan", "done")
    assert "- [x] 1. form\n" in planned.read("TODO.md")
    planned.devs("plan", "skip", 3)
    planned.devs("undo", "--task", 1)
    assert "- [ ] 1. form\n" in planned.read("TODO.md")
    planned.devs("redo")
    planned.devs("restore", "start")
    assert "[x]" not in planned.read("TODO.md")
    planned.devs("redo")
    assert "- [x] 1. form\n" in planned.read("TODO.md")
    copy = planned.json("plan", "new", "--from", "TODO.md")
    assert [(t["title"], t["status"]) for t in copy["tasks"]] == [
        ("form", "done"),
        ("api", "pending"),
        ("docs", "skipped"),
    ]


def test_todo_file_of_someone_else_is_never_overwritten(planned):
    for theirs in ("my own list\n", ""):
        planned.write({"TODO.md": theirs})
        assert "left alone" in planned.devs("plan", "todo", status=1).err
        assert planned.read("TODO.md") == theirs
    (planned / "TODO.md").unlink()
    planned.devs("plan", "todo")
    edited = "my addition\n" + planned.read("TODO.md")
    planned.write({"TODO.md": edited})
    assert "no longer kept current" in planned.devs("plan", "done").err
    assert planned.read("TODO.md") == edited
    (planned / "TODO.md").unlink()
    planned.devs("plan", "done")
    assert planned.tree() == {}


def test_erasing_a_tasks_text_keeps_the_plans_shape_and_progress(planned):
    planned.devs("plan", "add", "call zebra-hotline", "--after", 1)
    planned.devs("state", "set", "who", "nobody")
    planned.devs("state", "set", "who", "zebra-hotline")
    planned.devs("plan", "done")
    planned.devs("erase", "--text", "zebra-hotline", "--yes")
    assert statuses(planned) == ("running", ["done", "pending", "pending", "pending"])
    assert planned.sql("SELECT title, depends_on FROM tasks WHERE number > 2") == [
        ("docs", "[]"),
        ("call [erased]", "[1]"),
    ]
    assert planned.json("state", "get", "who")["value"] == "[erased]"
    planned.devs("restore", planned.last_step("plan"), "--before")
    assert [task["title"] for task in planned.json("plan", "show")["tasks"]] == ["form", "api", "docs", "call [erased]"]
    assert "zebra" not in planned.devs("resume", "--depth", "comprehensive", "--json").out


def test_a_plan_keeps_its_progress_without_any_of_its_payloads(planned):
    planned.devs("plan", "done")
    plan = None
    with Recorder.open(planned.root) as recorder:
        for event in log.read(recorder._store):
            plan = changed_by(plan, event._replace(payload=None)) if event.kind == "plan.update" else plan
    assert [(task.title, task.status) for task in plan.tasks] == [("[erased]", "done"), *[("[erased]", "pending")] * 2]


def test_a_restore_that_was_cut_off_puts_the_plan_back_when_it_is_finished(planned, monkeypatch):
    planned.devs("snapshot", "start")
    planned.write({"form.py": "1"})
    planned.devs("plan", "done")

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(operation, "write_all", interrupt)
        planned.devs("restore", "start", status=130)
    assert statuses(planned)[1][0] == "done"
    planned.devs("recover")
    assert (statuses(planned), planned.tree()) == (("draft", ["pending"] * 3), {})
