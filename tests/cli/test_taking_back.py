"""Undo, redo and restore, after steps recorded by the real hook."""

import json

import pytest

pytestmark = pytest.mark.usefixtures("both_ways")
LINES = "".join(f"line {number}\n" for number in range(1, 61))


def edited(*numbers):
    text = LINES
    for number in numbers:
        text = text.replace(f"line {number}\n", f"LINE {number}\n")
    return text


def test_undo_reverses_everything_that_a_failed_shell_command_did(bare):
    project = bare.init({"edit": "old\n", "gone": "x\n", "from": "y\n", "script": "z\n"})
    before = project.tree()
    step = project.agent().shell(
        "sed -i.tmp s/old/new/ edit; rm gone edit.tmp; mv from to; chmod +x script; cat > made <<EOF\nhi\nEOF\nexit 1"
    )
    assert project.sql(f"SELECT status FROM tool_calls WHERE step_id = {step}") == [("error",)]
    assert project.sql(f"SELECT path, change FROM file_changes WHERE step_id = {step}") == [
        ("edit", "modified"),
        ("from", "deleted"),
        ("gone", "deleted"),
        ("made", "added"),
        ("script", "modified"),
        ("to", "added"),
    ]
    project.devs("undo")
    assert project.tree() == before


def test_undo_leaves_a_file_that_the_user_added(bare):
    project = bare.init({"a/x": "1"})
    project.agent().write("a/x", "2")
    project.write({"b/new": "mine"})
    assert [file["path"] for file in project.json("undo")["files"]] == ["a/x"]
    assert (project.read("a/x"), project.read("b/new")) == ("1", "mine")


def test_undo_keeps_a_later_hand_edit(bare):
    project = bare.init({"f": LINES})
    project.agent().write("f", edited(1))
    project.write({"f": edited(1, 50)})
    project.devs("undo")
    assert project.read("f") == edited(50)


def test_undo_refuses_an_overlap_and_can_write_markers_instead(bare):
    project = bare.init({"f": LINES, "g": "1"})
    step = project.agent().shell("sed -i.tmp 's/^line 1$/agent/' f; rm f.tmp; echo 2 > g")
    project.write({"f": LINES.replace("line 1\n", "user\n")})
    before = project.tree()
    refused = project.devs("undo", status=1)
    outside = project.last_step("outside")
    assert refused.err == (
        f"error: cannot undo step {step}: f line 1 was changed again in step {outside}\nhint: devs undo --markers\n"
    )
    assert project.tree() == before
    project.devs("undo", "--markers", status=3)
    assert project.read("f").startswith("<<<<<<< yours\nuser\n=======\nline 1\n>>>>>>> undo\n")
    assert project.read("g") == "1"


def test_undoing_one_session_keeps_the_work_of_another(bare):
    project = bare.init({"a": "0", "b": "0"})
    first, second = project.agent("alpha"), project.agent("beta")
    first.write("a", "1")
    second.write("b", "1")
    assert "--session" in project.devs("undo", status=1).err
    with first.call():
        project.write({"a": "2"})
        second.write("b", "2")
    project.devs("undo", "--session", "alpha")
    assert (project.read("a"), project.read("b")) == ("0", "2")
    project.devs("undo", "--session", "beta", "--last")
    assert project.read("b") == "1"


@pytest.mark.parametrize("ends_first", ["alpha", "beta"])
def test_a_change_during_two_shell_calls_is_kept_and_said_to_be_uncertain(bare, ends_first):
    project = bare.init({"a": "0", "b": "0"})
    agents = {name: project.agent(name) for name in ("alpha", "beta")}
    calls = {"alpha": agents["alpha"].start("Bash", command="make")}
    project.write({"a": "1"})
    calls["beta"] = agents["beta"].start("Bash", command="make other")
    project.write({"b": "1"})
    for name in sorted(calls, key=lambda name: name != ends_first):
        agents[name].end(calls[name])
    assert project.sql("SELECT certain FROM file_changes WHERE change = 'modified' ORDER BY path") == [(1,), (0,)]
    outcome = project.devs("undo", "--session", "alpha", status=3 if ends_first == "alpha" else 0)
    assert "uncertain" in outcome.out
    assert (project.read("a"), project.read("b")) == ("0", "1")


@pytest.mark.parametrize("turn_ends", [False, True])
def test_a_call_that_never_ends_owns_its_changes_as_uncertain(bare, turn_ends):
    project = bare.init({"a": "1"})
    agent = project.agent()
    step = agent.step_of(agent.start("Bash", command="work"))
    project.write({"a": "2"})
    if turn_ends:
        agent.stop()
        assert project.sql("SELECT status FROM tool_calls") == [("interrupted",)]
    assert "uncertain" in project.devs("undo").out
    assert project.read("a") == "1"
    assert project.sql(f"SELECT path, certain FROM file_changes WHERE step_id = {step}") == [("a", 0)]


def test_undo_is_refused_after_a_switch_of_branch(bare):
    bare.write({"f": "old\n"})
    bare.commit()
    bare.git("switch", "-qc", "other")
    bare.write({"f": "new\n"})
    bare.commit()
    bare.git("switch", "-q", "main")
    project = bare.init()
    project.agent().write("f", "new\n")
    project.git("switch", "-qf", "other")
    assert "switched from main to other" in project.devs("undo", status=1).err
    assert project.read("f") == "new\n"
    project.devs("undo", "--force")
    assert project.read("f") == "old\n"


def test_a_commit_does_not_stop_an_undo_and_a_reset_does(bare):
    bare.write({"f": "1"})
    bare.commit()
    project = bare.init()
    agent = project.agent()
    agent.write("f", "2")
    agent.write("g", "2")
    project.commit()
    project.devs("undo")
    project.git("reset", "-q", "HEAD~")
    assert "was reset" in project.devs("undo", status=1).err


def test_undo_of_an_unprotected_step_that_moved_head_prints_the_command_that_moves_it_back(bare, monkeypatch):
    monkeypatch.setenv("DEVS_PROTECT", "false")
    for text in ("1", "2"):
        bare.write({"f": text})
        bare.commit()
    head = bare.git("rev-parse", "HEAD")
    project = bare.init({"f": "uncommitted"})
    project.agent().shell("git reset -q --hard HEAD~")
    (note,) = project.json("undo")["notes"]
    project.sh(note.rpartition("To move it back: ")[2])
    assert (project.read("f"), project.git("rev-parse", "HEAD")) == ("uncommitted", head)


def test_overlapping_calls_each_mean_the_bytes_at_their_end(project, agent):
    first = agent.start("Bash", command="slow")
    second = agent.write("x", "two")
    project.write({"x": "one"})
    agent.end(first)
    for step, text in ((second, "two"), (agent.step_of(first), "one")):
        project.devs("restore", step)
        assert project.read("x") == text


def test_three_undos_a_hand_edit_and_three_redos(bare):
    project = bare.init({"f": LINES})
    agent = project.agent()
    for done in ((1,), (1, 10), (1, 10, 20)):
        agent.write("f", edited(*done))
    for _ in range(3):
        project.devs("undo")
    assert project.read("f") == LINES
    assert "no agent step is left" in project.devs("undo", status=1).err
    project.write({"f": edited(50)})
    for _ in range(3):
        project.devs("redo")
    assert project.read("f") == edited(1, 10, 20, 50)
    assert not any(step["undone"] for step in project.json("log", "--kind", "tool"))
    project.devs("redo", status=1)


def test_undo_by_turn_since_and_path(project, agent):
    agent.prompt("first")
    agent.write("a", "1")
    agent.prompt("second")
    agent.shell("mkdir d; echo 1 > d/b; echo 1 > c")
    project.write({"mine": "1"})
    agent.write("e", "1")
    project.devs("undo", "--turn", "--", "b", cwd=project / "d")
    assert sorted(project.tree()) == ["a", "c", "e", "mine"]
    assert "[partly undone]" in project.devs("log").out
    project.devs("undo", "--turn")
    assert sorted(project.tree()) == ["a", "mine"]
    project.devs("undo", "--since", "2")
    assert sorted(project.tree()) == ["mine"]


def test_a_dry_run_changes_nothing(project, agent):
    agent.write("a", "1")
    for command in (["undo"], ["restore", "2"]):
        result = project.json(*command, "--dry-run")
        assert (result["step"], [file["path"] for file in result["files"]]) == (None, ["a"])
    assert project.read("a") == "1"


def test_a_call_that_only_wraps_an_undo_is_not_what_the_next_undo_picks(project, agent):
    agent.write("a", "1")
    agent.write("b", "1")
    with agent.call("Bash", command="devs undo"):
        project.devs("undo")
    project.devs("undo")
    assert project.tree() == {}


def test_hook_settings_are_left_alone_unless_named_or_missing(project, agent):
    settings = project / ".claude/settings.local.json"
    project.devs("connect", "claude")
    connected = settings.read_text()
    project.devs("restore", "2")
    assert settings.read_text() == connected
    agent.shell("rm -r .claude")
    project.devs("undo")
    assert "hooks" in json.loads(settings.read_text())
    project.devs("restore", "2", settings)
    assert not settings.exists()


def test_undo_says_which_ignored_files_it_cannot_bring_back(bare):
    project = bare.init({".devsignore": "*.db\n", "src/a": "1", "src/data.db": "2", "src/__pycache__/a.pyc": "3"})
    step = project.agent().shell("rm -r src")
    assert project.json("undo")["notes"] == [
        f"Step {step} deleted or moved ignored paths, which were never recorded: src/data.db"
    ]
