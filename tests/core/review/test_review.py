"""`devs review` of a turn."""

import shlex

import pytest

from support.quick import QuickAgent

TESTS = "def test_one():\n    pass\n\n\ndef test_two():\n    pass\n"


@pytest.fixture
def agent(bare):
    bare.init({"app.py": "a\nb\nc\n", "tests/test_app.py": TESTS, "tests/test_old.py": "def test_old():\n    pass\n"})
    agent = QuickAgent(bare)
    agent.prompt("Fix the login")
    return agent


def test_it_tells_the_last_turn_that_changed_something(bare, agent):
    agent.write("app.py", "A\nb\nc\n")
    agent.use("Bash", "1 passed in 0.1s", command="pytest | tail")
    agent.write("late.py", "x\ny\n")
    agent.use("Bash", command="rm -rf .devs")
    agent.stop("All fixed \x1b[2J")
    agent.prompt("Thanks")
    found = bare.json("review")
    assert [prompt["text"] for prompt in found["prompts"]] == ["Fix the login"]
    assert [(f["path"], f["added"], f["removed"]) for f in found["files"]] == [("app.py", 1, 1), ("late.py", 2, 0)]
    assert (found["unchecked"], found["cost_usd"], len(found["stopped"])) == (["late.py"], None, 1)
    text = bare.devs("review").out
    assert "1 file changed after the last passing check" in text and "All fixed" in text and "\x1b" not in text
    assert len(text.splitlines()) <= 30
    bare.devs(*shlex.split(found["next"][-1])[1:])
    assert bare.read("app.py") == "a\nb\nc\n" and bare.json("review")["files"] == []


def test_a_turn_that_only_committed_is_passed_over(bare, agent):
    bare.commit()
    agent.write("app.py", "A\n")
    agent.prompt("Commit it")
    agent.shell("git -c user.name=T -c user.email=t@example.com commit -qam Fix")
    assert [file["path"] for file in bare.json("review")["files"]] == ["app.py"]
    assert "refs/heads/main" in bare.devs("review", "--turn").out


def test_a_call_that_was_asked_about_is_stopped_unless_it_then_ran(bare, agent):
    agent.start("Bash", command="dropdb refused")
    agent.use("Bash", command="dropdb approved")
    agent.stop()
    assert [one["call"] for one in bare.json("review")["stopped"]] == ["Bash dropdb refused"]
    assert bare.devs("review").out.count("cannot be undone") == 1


def test_it_says_when_no_check_ran_or_the_last_failed(bare, agent):
    agent.write("app.py", "A\n")
    assert "No check ran" in bare.devs("review").out and bare.json("review")["unchecked"] == ["app.py"]
    agent.use("Bash", command="pytest")
    assert bare.json("review")["unchecked"] == []
    agent.fail("pytest", "Exit code 1")
    assert "failed." in bare.json("review")["verdict"]


def test_a_linter_that_passes_does_not_hide_that_the_tests_are_out_of_date(bare, agent):
    agent.use("Bash", command="pytest")
    agent.write("app.py", "A\n")
    agent.use("Bash", command="ruff check .")
    assert "1 file changed after the tests last passed" in bare.json("review")["verdict"]


def test_it_flags_deleted_and_skipped_tests_but_not_moved_ones(bare, agent):
    agent.write("tests/test_app.py", "@pytest.mark.skip\ndef test_one():\n    pass\n")
    agent.shell("mv tests/test_old.py tests/test_new.py")
    found = {(one["change"], one["name"]) for one in bare.json("review")["test_changes"]}
    assert found == {("deleted", "test_two"), ("skipped", "@pytest.mark.skip")}


def test_each_hunk_comes_with_a_command_that_works_from_any_folder(bare, agent):
    agent.write("app.py", "A\nb\nC\n")
    bare.write({"app.py": "mine\n\n\nA\nb\nC\n"})
    agent.prompt("Later")
    commands = [
        line for line in bare.devs("review", "--hunks", cwd=bare / "tests").out.splitlines() if "--lines" in line
    ]
    bare.devs(*shlex.split(commands[-1])[1:], cwd=bare / "tests")
    assert bare.read("app.py") == "mine\n\n\nA\nb\nc\n"


@pytest.mark.parametrize("choice", [[], ["--prompt", "999"], ["--session", "none"], ["nowhere..HEAD"], ["--", "-x"]])
def test_what_cannot_be_reviewed_gets_a_cause_and_a_hint(project, choice):
    assert "hint: " in project.devs("review", *choice, status=1).err
