"""Undo and restore where files are ignored, private, linked, oddly named, copied or damaged."""

import os
import shutil
import subprocess

import pytest

from support import Project, tree

pytestmark = pytest.mark.usefixtures("both_ways")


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
    assert [project.read(name) for name in ("archive/x", "notes.txt", "data/x", "notes")] == ["1", "2", "1", "2"]
    assert not (project / "new").exists()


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


def test_without_the_vault_an_edit_outside_the_workspace_is_named_as_not_restored(project, agent, tmp_path):
    project.devs("config", "set", "protect", "false")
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
