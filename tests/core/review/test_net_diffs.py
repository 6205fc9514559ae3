"""The net change of a turn, a prompt or a session."""

import pytest

from support.quick import QuickAgent

OLD = "".join(f"line {number}\n" for number in range(1, 31))


def edits(patch):
    return [line for line in patch.splitlines() if line[:1] in "+-" and line[:3] not in ("+++", "---")]


def replace(agent, old, new):
    return agent.write("app.py", agent.project.read("app.py").replace(old, new))


@pytest.fixture
def agent(bare):
    bare.init({"app.py": OLD})
    agent = QuickAgent(bare)
    agent.prompt("Change it")
    return agent


def test_it_leaves_out_drafts_the_persons_edits_and_other_sessions(bare, agent):
    prompt = bare.last_step("prompt")
    replace(agent, "line 3\n", "draft\n")
    agent.write("scratch.txt", "x\n")
    bare.write({"app.py": bare.read("app.py").replace("line 4\n", "mine\n"), "notes.txt": "mine\n"})
    replace(QuickAgent(bare, "other"), "line 10\n", "theirs\n")
    replace(agent, "draft\n", "final\n")
    agent.shell("rm scratch.txt")
    for choice in (["--turn"], ["--prompt", prompt], ["--session", "session-1"]):
        assert edits(bare.devs("diff", *choice).out) == ["-line 3", "+final"]
    shown = bare.json("show", prompt)
    assert (edits(shown["patch"]), [file["path"] for file in shown["files"]]) == (["-line 3", "+final"], ["app.py"])


def test_a_session_spans_its_turns_and_paths_narrow_it(bare, agent):
    replace(agent, "line 3\n", "first\n")
    agent.prompt("More")
    agent.write("new.py", "second\n")
    assert edits(bare.devs("diff", "--turn").out) == ["+second"]
    assert edits(bare.devs("diff", "--session", "session-1").out) == ["-line 3", "+first", "+second"]
    assert edits(bare.devs("diff", "--session", "session-1", "--", "new.py").out) == ["+second"]


def test_a_private_file_stays_out(bare, agent):
    agent.write(".env", "TOKEN=hunter2hunter2\n")
    for command in (["diff", "--turn"], ["show", bare.last_step("prompt")], ["review", "--hunks", "--json"]):
        assert "hunter2" not in bare.devs(*command).text


def test_choices_that_do_not_go_together_are_a_usage_error(bare, agent):
    bare.devs("diff", "1", "--turn", status=2)
    bare.devs("diff", "--turn", "--prompt", "1", status=2)
