"""A change belongs to its likely cause, and not to whichever call the clock points at."""

import pytest

from devs.core.capture import commands
from support.quick import QuickAgent

OWNERS = """SELECT path, kind, certain FROM file_changes JOIN steps ON id = step_id
    WHERE path LIKE '%.py' AND kind != 'snapshot' ORDER BY event_id"""
NOTICE = "<task-notification>\n<task-id>b1</task-id>\n<status>completed</status>\n</task-notification>"


@pytest.fixture
def agent(bare):
    agent = QuickAgent(bare.init({"src/a.py": "a", "mine.py": "1"}))
    agent.begin()
    agent.prompt("Add the feature")
    agent.write("feature", "good")
    return agent


def in_background(agent, command):
    agent.use("Bash", {"backgroundTaskId": "b1"}, command=command, run_in_background=True)


def subagent(agent):
    child = QuickAgent(agent.project)
    child.fields = {"agent_id": "a1", "agent_type": "general-purpose"}
    child.hook("SubagentStart")
    return child


@pytest.mark.parametrize(
    ("command", "activity"),
    [
        ("cd app && CI=1 uv run pytest -x 2>&1 | tail -5", "checks"),
        ("python3 -m pytest > out.txt", "checks"),
        ("pnpm test:unit", "checks"),
        ("./scripts/test.sh", "checks"),
        ("bash run_tests.sh", "checks"),
        ("node --test", "checks"),
        ("curl -s localhost/x | sort; find . -name a; sed -n 1p a; gh run watch", "reads"),
        ("curl -sLo a localhost/x", "writes"),
        ("find . -name a -delete", "writes"),
        ("sed -Ei.bak s/a/b/ f", "writes"),
        ("gh pr checkout 1", "writes"),
        ("npx jest -u", "writes"),
        ("ruff check --fix", "writes"),
        ("npm run lint:fix", "writes"),
        ("pytest && sed -i s/a/b/ f", "writes"),
        ("npm run dev", "serves"),
        ("python manage.py runserver", "serves"),
        ("sleep 5; git status", "reads"),
        ("cat > f <<EOF\nx\nEOF", "writes"),
        ("make", "writes"),
        ("echo 'unclosed", "writes"),
        ("", "writes"),
    ],
)
def test_what_a_command_is_likely_to_do(command, activity):
    assert commands.read(command).activity == activity


@pytest.mark.parametrize(
    ("input", "certain"),
    [
        ({"command": "sleep 1; rm -rf src", "run_in_background": True}, 1),
        ({"command": "./clean", "is_background": True}, 0),
        ({"command": "nohup ./clean &"}, 0),
    ],
)
def test_a_background_command_owns_what_it_deletes_after_its_call_has_returned(bare, agent, input, certain):
    agent.use("Bash", **input)
    with agent.call(command="sleep 5"):
        bare.sh("rm -r src")
    agent.stop()
    assert bare.sql(OWNERS) == [("src/a.py", "tool", certain)]
    assert input["command"] in bare.devs("undo").out
    assert (bare.read("src/a.py"), bare.read("feature")) == ("a", "good")


def test_a_server_in_the_background_owns_nothing(bare, agent):
    in_background(agent, "npm run dev")
    agent.shell("sed -i s/a/b/ src/*")
    agent.stop()
    bare.write({"mine.py": "2"})
    bare.devs("undo")
    assert bare.sql(OWNERS)[:2] == [("src/a.py", "tool", 1), ("mine.py", "outside", 1)]
    assert (bare.read("src/a.py"), bare.read("mine.py")) == ("a", "2")


@pytest.mark.parametrize(
    "end",
    [
        lambda agent: agent.hook("UserPromptSubmit", prompt=NOTICE),
        lambda agent: agent.use("TaskStop", task_id="b1"),
        lambda agent: agent.use("TaskOutput", {"task": {"status": "completed"}}, task_id="b1"),
        lambda agent: agent.hook("Stop", background_tasks=[]),
        lambda agent: agent.hook("SessionEnd"),
    ],
)
def test_a_background_command_owns_nothing_after_its_end(bare, agent, end):
    in_background(agent, "./generate")
    bare.write({"src/a.py": "generated"})
    end(agent)
    bare.write({"mine.py": "2"})
    bare.devs("snapshot")
    assert [row[:2] for row in bare.sql(OWNERS)] == [("src/a.py", "tool"), ("mine.py", "outside")]


def test_a_turn_leaves_the_background_work_of_an_earlier_one(bare, agent):
    in_background(agent, "sleep 9; rm -r src")
    agent.stop()
    agent.prompt("Fix the title")
    bare.sh("rm -r src")
    agent.write("title", "new")
    bare.devs("undo", "--turn")
    assert not (bare / "src").exists() and not (bare / "title").exists()


def test_a_background_subagent_answers_the_prompt_that_started_it(bare, agent):
    child = subagent(agent)
    agent.stop()
    agent.prompt("Fix the title")
    child.write("report", "new")
    agent.write("title", "new")
    bare.devs("undo", "--turn")
    assert bare.read("report") == "new" and not (bare / "title").exists()
    assert bare.json("undo", "--dry-run")["calls"][0]["prompt"] == "Add the feature"


@pytest.mark.parametrize("command", ["ls", "./migrate"])
def test_a_subagents_call_without_a_result_does_not_take_a_persons_later_edit(bare, agent, command):
    subagent(agent).start("Bash", command=command)
    agent.stop()
    agent.prompt("Next")
    agent.shell("echo b > src/a.py")
    agent.stop()
    bare.write({"mine.py": "an evening's work"})
    agent.prompt("A question")
    bare.devs("undo")
    assert (bare.read("src/a.py"), bare.read("mine.py")) == ("a", "an evening's work")


def test_an_edit_made_after_interrupting_a_call_is_not_taken_unasked(bare, agent):
    agent.start("Bash", command="./migrate")
    bare.write({"mine.py": "2"})
    agent.prompt("Never mind")
    assert "or you changed mine.py" in bare.devs("undo", status=1).err


def test_a_source_file_edited_during_a_test_run_is_uncertain_and_taken_only_by_number(bare, agent):
    with agent.call(command="pytest -x"):
        bare.write({"mine.py": "2"})
    step = bare.last_step()
    assert bare.sql(OWNERS) == [("mine.py", "tool", 0)]
    assert f"devs undo {step}" in bare.devs("undo", status=1).err
    assert "mine.py" in bare.devs("undo", "--turn", status=3).out
    assert bare.read("mine.py") == "2" and not (bare / "feature").exists()
    bare.devs("undo", step)
    assert bare.read("mine.py") == "1"


def test_what_a_test_run_writes_itself_is_taken_back_without_the_persons_edit(bare, agent):
    with agent.call(command="pytest | tee report.md"):
        bare.write({"mine.py": "2", "report.md": "ok", "junit.xml": "ok"})
    assert "mine.py" in bare.devs("undo", status=3).out
    assert bare.read("mine.py") == "2" and not {"report.md", "junit.xml"} & bare.tree().keys()


def test_ignored_data_that_a_background_command_deletes_comes_back(bare, agent):
    bare.write({".gitignore": "data/\n", "data/x": "only copy"})
    in_background(agent, "./clean")
    bare.sh("rm -r data")
    agent.stop()
    bare.devs("undo")
    assert (bare.read("data/x"), bare.read("feature")) == ("only copy", "good")


def test_ignored_data_overwritten_beside_a_background_command_is_not_taken_unasked(bare, agent):
    bare.write({".gitignore": "data/\n", "data/x": "old"})
    in_background(agent, "python app.py")
    bare.write({"data/x": "mine"})
    agent.stop()
    assert "or you changed data" in bare.devs("undo", status=1).err
    bare.devs("undo", "--turn", status=3)
    assert bare.read("data/x") == "mine"
