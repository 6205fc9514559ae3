"""Git worktrees, and workspaces or projects that were moved, copied or cleaned."""

import os
import shutil
import subprocess
import time
from contextlib import closing

import pytest

from devs.core import BusyError, create_database
from devs.core.base.locate import SPARE_LINK, find_recorder
from devs.core.capture import opening
from support import Project
from support.agent import DEVS
from support.resident import eventually


def places(project):
    return {w["name"]: (w["path"], w["state"]) for w in project.json("workspace", "list")}


def current(project):
    return next(w for w in project.json("workspace", "list") if w["current"])


def test_a_worktree_joins_with_a_base_and_a_snapshot_at_its_first_command(repository, worktree):
    tree = worktree(repository)
    joined = current(tree)
    assert (joined["name"], joined["base_commit"]) == ("tree", repository.git("rev-parse", "HEAD").strip())
    assert joined["last_step_id"] and tree.git("status", "--porcelain") == ""


def test_a_first_snapshot_too_slow_for_a_hook_is_finished_by_another_process(repository, worktree, monkeypatch):
    tree = worktree(repository)
    with monkeypatch.context() as patch, pytest.raises(BusyError):
        patch.setenv("DEVS_WATCH", "1")
        patch.setattr(opening, "FIRST_SCAN_SECONDS", -1)
        opening.open_store(find_recorder(str(tree.root)), origin="hook", wait_until=time.monotonic() + 2)
    eventually(lambda: repository.sql("SELECT count(*) FROM file_changes WHERE workspace = 'tree'") == [(2,)])


def test_a_worktree_stays_itself_through_git_clean_and_a_move(repository, worktree, step):
    tree = worktree(repository)
    step(tree, "echo work > src/a")
    tree.git("clean", "-fdxq")
    repository.git("worktree", "move", str(tree.root), "../moved")
    moved = Project(tree.root.parent / "moved")
    assert current(moved)["id"] == 2
    moved.devs("undo")
    assert moved.read("src/a") == "a\n"


def test_a_created_workspace_finds_its_recorder_after_git_clean(main, create):
    other = create(main)
    if SPARE_LINK not in getattr(os, "listxattr", lambda _: ())(other.root):
        pytest.skip("this file system has no extended attributes")
    other.commit()
    other.git("clean", "-fdxq")
    assert current(other)["name"] == "try" and (other / ".devs/workspace").exists()


def test_a_new_worktree_at_the_path_of_a_removed_one_is_a_new_workspace(repository, worktree, step):
    tree = worktree(repository)
    old = step(tree, "echo work > src/a")
    repository.git("worktree", "remove", "--force", str(tree.root))
    assert places(repository)["tree"][1] == "missing"
    again = worktree(repository)
    assert (current(again)["id"], current(again)["name"]) == (3, "tree")
    assert "no agent step" in again.devs("undo", status=1).err
    assert repository.devs("show", f"{old}:src/a").out == "work\n"


def test_removing_a_worktree_leaves_git_able_to_prune_it(repository, worktree):
    tree = worktree(repository)
    tree.devs("log")
    assert "git worktree prune" in repository.devs("workspace", "remove", "tree").out
    repository.git("worktree", "prune")
    assert not tree.root.exists() and repository.git("worktree", "list").count("\n") == 1


@pytest.mark.parametrize("place", ["project/inner", "beside"])
@pytest.mark.parametrize("kind", ["created", "worktree", "cleaned worktree"])
def test_a_workspace_copied_with_its_project_uses_the_copy(
    repository, create, worktree, step, kind, place, tmp_path_factory
):
    top = repository.root.parent
    other = (create if kind == "created" else worktree)(repository, "other", at=top / place)
    other.devs("log")
    if kind == "cleaned worktree":
        other.git("clean", "-fdxq")
    events, files = repository.sql("SELECT count(*) FROM events"), other.tree()
    copy = shutil.copytree(top, tmp_path_factory.mktemp("copy").resolve() / "top", symlinks=True)
    step(Project(copy / place), "echo copied > src/a")
    project = Project(copy / "project")
    assert [path for path, _ in places(project).values()] == [str(project.root), str(copy / place)]
    project.devs("merge", current(Project(copy / place))["name"])
    assert project.read("src/a") == "copied\n"
    assert (repository.sql("SELECT count(*) FROM events"), other.tree()) == (events, files)


def test_a_copied_project_leaves_the_workspaces_of_the_original_alone(main, create):
    other = create(main)
    copy = Project(shutil.copytree(main.root, main.root.parent / "copy"))
    assert "another copy" in copy.devs("merge", "try", status=1).err
    copy.devs("workspace", "remove", "try")
    assert other.tree() == main.tree() and current(other)["state"] == "present"


def test_a_moved_workspace_is_found_once_devs_runs_in_it(main, create):
    other = create(main)
    (main.root.parent / "far").mkdir()
    moved = Project(other.root.rename(main.root.parent / "far/moved"))
    assert "if it was moved" in main.devs("drift", "try", status=1).err
    moved.devs("status")
    assert places(main)["try"] == (str(moved.root), "present")


def test_a_moved_project_mends_the_links_of_its_workspaces(main, create):
    other = create(main)
    moved = Project(main.root.rename(main.root.parent / "renamed"))
    for command in ("log", "init"):
        assert "moved or deleted" in other.devs(command, status=1).err
    assert not main.root.exists()
    assert places(moved)["try"][1] == "present" and current(other)["name"] == "try"


def test_a_copy_of_a_workspace_is_a_workspace_of_its_own(main, create, step):
    other = create(main)
    copy = Project(shutil.copytree(other.root, main.root.parent / "second"))
    step(copy, "echo second > src/a")
    assert (current(copy)["name"], current(other)["name"]) == ("second", "try")
    main.devs("merge", "second")
    assert (main.read("src/a"), other.read("src/a")) == ("second\n", "a\n")


@pytest.mark.parametrize("link", [b"", b"\xff\0\n/\n.\n", b"only one line", b"id\nrelative\n..\n"])
def test_a_damaged_link_reads_as_none(bare, link):
    bare.write({".devs/workspace": link})
    assert "no recorder" in bare.devs("log", status=1).err


def test_moved_places_can_be_read_while_the_recorder_is_locked(main, create, monkeypatch):
    monkeypatch.setattr(opening, "_PATIENCE_SECONDS", 0)
    create(main)
    top = main.root.parent
    moved = top.rename(top.with_name(f"{top.name}-moved"))
    with closing(create_database(moved / "project/.devs/state.sqlite")) as db:
        db.execute("BEGIN IMMEDIATE")
        here = [current(Project(moved / name)) for name in ("project", "try")]
    assert [(w["name"], w["path"]) for w in here] == [("main", str(moved / "project")), ("try", str(moved / "try"))]
    moved.rename(top)


def test_a_read_only_copy_can_be_read_and_refuses_changes(main, step):
    # Root may write anywhere, unless it gives that up.
    bound = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    if bound and not shutil.which("setpriv"):
        pytest.skip("root cannot be kept out of a folder without setpriv")
    number = step(main, "echo work > src/a")
    copy = Project(shutil.copytree(main.root, main.root.parent / "an archive?"))
    copy.sh("chmod -R a-w .")
    shown, counted, undone = (
        subprocess.run([*bound, DEVS, *command], cwd=copy.root, capture_output=True, text=True, check=False)
        for command in (("show", f"{number}:src/a"), ("sql", "SELECT 6 * 7"), ("undo",))
    )
    copy.sh("chmod -R u+w .")
    assert (shown.stdout, undone.returncode) == ("work\n", 1) and "hint:" in undone.stderr and "42" in counted.stdout


def test_removing_a_worktree_spares_a_recorder_that_it_has_come_to_hold(repository, worktree):
    tree = worktree(repository)
    tree.devs("log")
    repository.devs("backup", tree.state)
    repository.devs("workspace", "remove", "tree")
    assert tree.state.exists() and tree.read("src/a") == "a\n"
