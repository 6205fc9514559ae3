"""Undo, redo and restore, after steps recorded by the real hook."""

import json
import os
import shutil
import subprocess

import pytest

from support import Project, tree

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
        f"error: cannot undo step {step}: f line 1 was changed again in step {outside}\n"
        f"hint: devs undo {step} {outside}, or devs undo {step} --markers\n"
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


def test_restore_and_redo_leave_a_newly_ignored_folder_alone(bare):
    project = bare.init({".gitignore": "", "a": "1"})
    project.devs("snapshot", "start")
    project.agent().shell("echo data/ > .gitignore; mkdir data; echo precious > data/x; echo 2 > a")
    project.devs("restore", "start")
    assert (project.read("data/x"), project.read("a"), project.read(".gitignore")) == ("precious\n", "1", "")
    project.devs("redo")
    assert (project.read("data/x"), project.read("a"), project.read(".gitignore")) == ("precious\n", "2\n", "data/\n")


@pytest.mark.parametrize("how", ["undo", "restore"])
def test_files_that_came_into_view_are_never_deleted(bare, how):
    project = bare.init({".gitignore": "*.log\ndata/\n", "run.log": "1", "data/deep/x": "2"})
    before = project.tree()
    step = project.agent().shell(": > .gitignore")
    assert project.sql(f"SELECT path, change, private FROM file_changes WHERE step_id = {step}") == [
        (".gitignore", "modified", 0),
        ("data/deep/x", "revealed", 1),
        ("run.log", "revealed", 1),
    ]
    project.devs(*(["undo"] if how == "undo" else ["restore", step, "--before"]))
    assert project.tree() == before


def test_an_ignored_file_that_was_moved_into_view_is_never_deleted(bare):
    project = bare.init({".gitignore": "/data/\n/notes\n", "data/x": "1", "notes": "2"})
    project.agent().shell("mv data archive; mv notes notes.txt; touch new")
    project.devs("undo")
    assert sorted(project.tree()) == [".gitignore", "archive", "archive/x", "notes.txt"]


@pytest.mark.parametrize("name", ["new", "small"])
def test_restore_names_a_file_over_the_size_limit_and_leaves_it(bare, name):
    project = bare.init({"small": "1", "a": "1"})
    project.devs("config", "set", "max_file_size", "10KB")
    project.devs("snapshot", "start")
    project.write({name: "x" * 20_000, "a": "2"})
    result = project.json("restore", "start", status=3)
    assert [omission["path"] for omission in result["omitted"]] == [name]
    assert (project.read(name), project.read("a")) == ("x" * 20_000, "1")
    assert project.json("status")["skipped"] == [{"path": name, "reason": "too_large"}]


def test_restore_leaves_git_as_it_was(bare):
    bare.write({"a": "1"})
    bare.commit()
    project = bare.init()
    project.devs("snapshot", "start")
    project.write({"a": "2"})
    project.commit()
    project.write({"a": "stashed"})
    project.git("stash")
    project.write({"b": "staged"})
    project.git("add", "b")
    before = tree(project / ".git")
    project.devs("restore", "start")
    assert (project.read("a"), (project / "b").exists()) == ("1", False)
    assert tree(project / ".git") == before


def test_a_deleted_env_file_comes_back_with_its_mode(bare):
    bare.write({".gitignore": ".env\n", ".env": "KEY=1\n"})
    (bare / ".env").chmod(0o600)
    before = bare.init().tree()
    bare.agent().shell("rm .env")
    bare.devs("undo")
    assert bare.tree() == before


def test_an_ignored_file_that_an_edit_tool_names_can_be_taken_back(bare):
    project = bare.init({".gitignore": "build/\n", "build/config": "old"})
    before, agent = project.tree(), project.agent()
    agent.write("build/config", "new")
    agent.write("build/made", "new")
    agent.shell("rm -r build")
    after = []
    for _ in range(3):
        project.devs("undo")
        after.append({name: data for name, (_, data) in project.tree().items() if name.startswith("build/")})
    assert after[:2] == [{"build/config": b"new", "build/made": b"new"}, {"build/config": b"new"}]
    assert project.tree() == before
    assert project.sql("SELECT DISTINCT private FROM file_changes WHERE path LIKE 'build/%'") == [(1,)]


def test_links_files_and_folders_swap_back_without_touching_what_a_link_points_to(bare, tmp_path):
    outside = Project(tmp_path / "outside")
    outside.write({"x": "outside"})
    (bare / "d").symlink_to(outside.root)
    project = bare.init({"file": "1", "folder/inner": "2", "real/x": "inside"})
    (project / "empty").mkdir(0o700)
    before, untouched = project.tree(), outside.tree()
    project.agent().shell(
        "rm d file; mkdir d file; echo a > d/x; echo b > file/x; rm -r folder real; echo c > folder; rmdir empty;"
        f" ln -s {outside.root} real"
    )
    after = project.tree()
    project.devs("undo")
    assert (project.tree(), outside.tree()) == (before, untouched)
    project.devs("redo")
    assert (project.tree(), outside.tree()) == (after, untouched)


def test_undo_does_not_write_through_a_folder_that_became_a_link(bare, tmp_path):
    project = bare.init({"d/x": "1", "d/y": "2"})
    project.agent().shell("rm d/x")
    shutil.move(project / "d", tmp_path / "moved")
    (project / "d").symlink_to(tmp_path / "moved")
    assert "d is no longer a folder" in project.devs("undo", status=1).err
    assert os.listdir(tmp_path / "moved") == ["y"]


def test_bytes_come_back_exactly(bare):
    files = {
        "crlf": b"a\r\nb\r\n",
        "no-newline": b"a\nb",
        "bom": b"\xef\xbb\xbfa\n",
        "utf-16": "a\nb\n".encode("utf-16"),
        "binary": bytes(range(256)) * 9,
        "large": os.urandom(3 << 20),
        "empty": b"",
    }
    bare.git("init", "-q")
    bare.git("config", "core.autocrlf", "true")
    project = bare.init(files)
    before, agent = project.tree(), project.agent()
    with agent.call():
        project.write({name: b"x\n" + data + b"y\r\n" for name, data in files.items()})
    project.devs("undo")
    assert project.tree() == before
    assert {name: project.devs("show", f"now:{name}").data for name in files} == files


def test_odd_names_are_restored_and_json_stays_valid(bare):
    names = ["日本語", "🙂", "a b", "new\nline", "-dash", "back\\slash", b"bad\xff\xfe/inner\x80"]
    project = bare.init(dict.fromkeys(names, "1"))
    before = project.tree()
    step = project.agent().shell("rm -r ./*")
    shown = {file["path"] for file in project.json("show", step)["files"]}
    assert shown == {"日本語", "🙂", "a b", "new\nline", "-dash", "back\\\\slash", "bad\\xff\\xfe/inner\\x80"}
    assert {row[0] for row in project.sql(f"SELECT path FROM file_changes WHERE step_id = {step}")} == shown
    assert project.devs("show", "2:bad\\xff\\xfe/inner\\x80").data == b"1"
    project.devs("undo", "--", "-dash")
    assert sorted(project.tree()) == ["-dash"]
    assert len(project.json("undo")["files"]) == 6
    assert project.tree() == before


def test_files_in_nested_repositories_are_restored(bare):
    bare.git("init", "-q")
    committed, fresh = Project(bare / "committed"), Project(bare / "fresh")
    committed.write({"a": "1"})
    committed.commit()
    fresh.write({"b": "1"})
    fresh.git("init", "-q")
    before = bare.init().tree(), tree(committed / ".git"), tree(fresh / ".git")
    bare.agent().shell("echo 2 > committed/a; rm fresh/b")
    bare.devs("undo")
    assert (bare.tree(), tree(committed / ".git"), tree(fresh / ".git")) == before


def test_git_is_not_needed_and_another_repository_is_not_touched(bare, tmp_path, monkeypatch):
    other = Project(tmp_path / "other")
    other.commit()
    before = tree(other / ".git")
    monkeypatch.setenv("GIT_DIR", str(other / ".git"))
    monkeypatch.setenv("PATH", str(tmp_path / "nothing"))
    project = bare.init({"a": "1"})
    project.agent().write("a", "2")
    project.spawn("undo")
    assert (project.read("a"), tree(other / ".git")) == ("1", before)


def test_a_rewrite_with_the_same_size_and_mtime_is_seen(bare):
    project = bare.init({"a": "one"})
    status, agent = (project / "a").stat(), project.agent()
    with agent.call():
        project.write({"a": "two"})
        os.utime(project / "a", ns=(status.st_atime_ns, status.st_mtime_ns))
    project.devs("undo")
    assert project.read("a") == "one"


def test_an_edit_outside_the_workspace_is_named_as_not_restored(project, agent, tmp_path):
    agent.write("a", "1")
    agent.write(str(tmp_path / "elsewhere"), "2")
    assert str(tmp_path / "elsewhere") in project.devs("undo", status=3).out
    assert (project / "a").exists()
    project.devs("undo")
    assert not (project / "a").exists()


@pytest.mark.parametrize("harm", ["DELETE FROM contents", "UPDATE contents SET data = x'00010203'"])
def test_undo_changes_nothing_if_a_content_is_missing_or_damaged(bare, harm):
    project = bare.init({"a": "1", "b": "a longer text"})
    project.agent().shell("rm a b")
    project.sound = False
    subprocess.run(["sqlite3", project.state, f"{harm} WHERE size > 1"], check=True)
    assert "b: content" in project.devs("undo", status=1).err
    assert project.tree() == {}


def test_a_damaged_copy_of_what_is_about_to_be_replaced_is_stored_again(bare):
    project = bare.init({"a": "1"})
    project.agent().write("a", "the agent's work")
    subprocess.run(["sqlite3", project.state, "UPDATE contents SET data = x'00' WHERE size > 1"], check=True)
    project.devs("undo")
    project.devs("redo")
    assert project.read("a") == "the agent's work"


def test_undo_in_a_copy_changes_only_the_copy(bare, tmp_path):
    project = bare.init({"a": "1"})
    project.agent().write("a", "2")
    shutil.copytree(project.root, tmp_path / "copy", ignore=shutil.ignore_patterns("*.sock"))
    copy = Project(tmp_path / "copy")
    copy.devs("undo")
    assert (copy.read("a"), project.read("a")) == ("1", "2")
    copy.finish()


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


def test_undo_of_a_step_that_moved_head_prints_the_command_that_moves_it_back(bare):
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
    project = bare.init({".gitignore": "*.db\n", "src/a": "1", "src/data.db": "2", "src/__pycache__/a.pyc": "3"})
    step = project.agent().shell("rm -r src")
    assert project.json("undo")["notes"] == [
        f"Step {step} deleted or moved ignored paths, which were never recorded: src/data.db"
    ]
