import os
import shutil

import pytest

from support.git_state import git_state
from support.gits import FORMATS, count_git_runs, hide_git, init_repository, use_new_git
from support.quick import QuickAgent

PRUNE = "git reflog expire --expire=now --all && git gc -q --prune=now"
REFS = "git for-each-ref; git stash list; git rev-parse --symbolic-full-name HEAD"
HISTORY = """
echo 1 > a; git add -A; git commit -qm first
git switch -qc feature; echo work > b; git add b; git commit -qm 'unpushed work'; git tag -am release v1
git config branch.feature.description mine; git switch -q main
echo 2 > a; git commit -qam second
for n in 1 2 3; do echo stash$n > a; git stash -qm "idea $n"; done
echo staged > c; git add c
printf '#!/bin/sh\\n' > .git/hooks/pre-push; chmod +x .git/hooks/pre-push
"""


@pytest.fixture
def repository(request, bare, monkeypatch):
    init_repository(bare, monkeypatch, getattr(request, "param", "files"))
    bare.sh("set -e" + HISTORY)
    return bare.init()


def shell(project, command):
    return (project.agent() if project.with_resident else QuickAgent(project)).shell(command)


def effects(project, step):
    return project.sql(f"SELECT target, change FROM side_effects WHERE step_id = {step} AND kind = 'git'")


def check_undo_and_redo(project, command, *options, folder="."):
    before = git_state(project, folder)
    shell(project, command)
    files = project.tree()
    refs = project.sh(REFS, check=False)
    project.devs("undo", *options, "--dry-run")
    assert (project.tree(), project.sh(REFS, check=False)) == (files, refs)
    project.devs("undo", *options)
    assert git_state(project, folder) == before
    project.devs("redo")
    assert (project.tree(), project.sh(REFS, check=False)) == (files, refs)
    project.devs("undo", *options)
    assert git_state(project, folder) == before


@pytest.mark.parametrize("repository", FORMATS, indirect=True)
@pytest.mark.parametrize(
    "command",
    [f"git branch -D feature; git tag -d v1; git stash clear; {PRUNE}", "git stash drop stash@{1}", "rm -rf .git"],
)
def test_a_bare_undo_brings_back_what_was_deleted(repository, command):
    check_undo_and_redo(repository, command)


@pytest.mark.parametrize(
    "command",
    [
        "rm -rf .git; git init -q; git add -A; git -c user.name=A -c user.email=a@example.com commit -qm fresh",
        "rm -rf .git/objects",
        "rm .git/hooks/pre-push .git/index",
        "echo broken > .git/config; echo broken > .git/index",
        "rm -r .git/refs/heads",
    ],
)
def test_a_bare_undo_mends_a_damaged_repository(repository, command):
    check_undo_and_redo(repository, command)


@pytest.mark.parametrize(
    ("repository", "command"),
    [
        ("files", f"git reset -q --hard HEAD~1; {PRUNE}"),
        ("files", "git commit -qm third; git rebase -q feature"),
        ("files", "git switch -qc other; git commit -q --amend -m changed"),
        ("files", "git commit -qm third; git switch -q --detach feature"),
        ("files", "git stash -q; git switch -q feature; echo 3 > a; git commit -qam clash; git rebase main"),
        ("reftable", "git stash -q; git switch -q feature; echo 3 > a; git commit -qam clash; git cherry-pick main"),
    ],
    indirect=["repository"],
)
def test_undo_git_moves_refs_and_the_index_back(repository, command):
    check_undo_and_redo(repository, command, "--git")


def test_a_commit_shows_its_hash_and_stays_without_the_option(both_ways, repository):
    step = shell(repository, "echo 3 > a; git commit -qam third")
    commit = repository.git("rev-parse", "HEAD")
    for command in (["log"], ["show", step]):
        assert f"{commit[:7]} third" in repository.devs(*command).out
    assert f"devs undo {step} --git" in repository.devs("undo").text
    assert repository.git("rev-parse", "HEAD") == commit
    repository.devs("undo", step, "--git")
    assert repository.git("log", "--format=%s", "-1") == "second\n"
    assert effects(repository, shell(repository, "git branch -D feature"))[-1] == ("refs/heads/feature", "deleted")


def test_a_branch_that_has_moved_since_is_left_with_its_index(repository):
    step = shell(repository, "echo 3 > a; git commit -qam third")
    repository.git("commit", "-q", "--allow-empty", "-m", "mine")
    before = git_state(repository)[0]
    assert "moved since" in repository.devs("undo", step, "--git", status=3).text
    assert git_state(repository)[0] == before
    repository.devs("undo", step, "--git", "--force")
    assert repository.git("log", "--format=%s", "-1") == "second\n"


def test_a_branch_comes_back_after_the_user_has_pruned_it_and_changed_the_config(repository):
    shell(repository, "git branch -D feature; git tag -d v1")
    repository.sh(f"{PRUNE}; git config other.key kept")
    repository.devs("undo")
    git_state(repository)
    assert repository.git("show", "feature:b") == "work\n"
    assert repository.sh("git config other.key; git config branch.feature.description") == "kept\nmine\n"


def test_a_turn_that_deleted_a_branch_and_then_the_repository(repository):
    before = git_state(repository)
    QuickAgent(repository).prompt("Tidy up")
    shell(repository, "git branch -D feature")
    shell(repository, "rm -rf .git")
    repository.devs("undo", "--turn")
    assert git_state(repository) == before


def test_a_new_repository_is_replaced_only_by_force_and_a_redo_returns_it(repository):
    step = shell(repository, "rm -rf .git")
    repository.commit("mine")
    assert f"devs undo {step} --force" in repository.devs("undo", status=3).text
    repository.devs("undo", step, "--force")
    assert repository.git("log", "--format=%s") == "second\nfirst\n"
    repository.devs("redo")
    assert repository.git("log", "--format=%s") == "mine\n"


def test_reading_and_repacking_are_no_side_effects(repository):
    assert effects(repository, shell(repository, "touch c; git status; git log; git gc -q; git pack-refs --all")) == []


@pytest.mark.parametrize(
    "command", ["rm .git/objects/pack/*.pack", "rm .git/objects/pack/*.idx", "rm -r .git/objects/*"]
)
def test_deleted_objects_come_back(repository, command):
    repository.git("gc", "-q")
    before = git_state(repository)
    shell(repository, command)
    repository.devs("undo")
    assert git_state(repository) == before


def test_many_refs_are_one_side_effect(repository):
    repository.sh("for n in $(seq 300); do echo create refs/tags/t$n HEAD; done | git update-ref --stdin")
    check_undo_and_redo(repository, "git tag -d $(git tag)")
    assert repository.sql("SELECT DISTINCT target FROM side_effects") == [("refs/tags/t1 and 300 more refs",)]


@pytest.mark.parametrize(
    "command", ["git worktree remove ../side", "rm -rf ../side; git worktree prune", "rm -r ../side"]
)
def test_a_removed_worktree_comes_back(repository, command):
    repository.git("worktree", "add", "-q", "../side", "feature")
    check_undo_and_redo(repository, command)
    assert repository.sh("cd ../side; git status -sb; cat b") == "## feature\nwork\n"


def test_undo_git_removes_a_new_worktree_unless_it_holds_work(repository):
    check_undo_and_redo(repository, "git worktree add -q ../side", "--git")
    shell(repository, "git worktree add -q ../side")
    repository.write({"../side/new": "mine"})
    repository.devs("undo", "--git", status=3)
    assert repository.sh("cd ../side; git status -sb") == "## side\n?? new\n"


@pytest.mark.parametrize("folder", ["lib", "data/lib"])
def test_a_nested_repository_comes_back(repository, folder):
    repository.write({".gitignore": "data/\n"})
    repository.git("clone", "-q", ".", folder)
    check_undo_and_redo(repository, f"git -C {folder} tag -d v1", folder=folder)
    before = git_state(repository, folder)
    shell(repository, f"rm -rf {folder}")
    repository.devs("undo")
    assert git_state(repository, folder) == before


@pytest.mark.parametrize("command", ["rm -rf .git", "rm -rf lib .git/modules"])
def test_a_submodule_comes_back(repository, command):
    repository.git("clone", "-q", ".", "../upstream")
    repository.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", "../upstream", "lib")
    check_undo_and_redo(repository, command, folder="lib")


def test_lfs_files_come_back(bare, monkeypatch):
    use_new_git(monkeypatch)
    if not shutil.which("git-lfs"):
        pytest.skip("needs git-lfs")
    init_repository(bare, monkeypatch)
    bare.sh("git lfs install --local; git lfs track '*.bin'; echo one > m.bin; git add -A; git commit -qm one")
    bare.sh("echo two > m.bin; git commit -qam two")
    bare.init()
    for command in ("rm -rf .git/lfs", "rm -rf .git"):
        check_undo_and_redo(bare, command)
        assert bare.sh("git cat-file --filters HEAD~1:m.bin") == "one\n"


@pytest.mark.parametrize("by_agent", [True, False])
def test_recover_and_undo_bring_back_a_deleted_project_with_its_repository(repository, by_agent):
    before = git_state(repository)
    if by_agent:
        QuickAgent(repository).start("Bash", command="./cleanup.sh")
    shutil.rmtree(repository.root)
    repository.root.mkdir()
    repository.devs("recover")
    repository.devs("undo")
    assert git_state(repository) == before


def test_a_repository_that_no_call_deleted_is_kept_too(repository):
    before = git_state(repository)
    repository.sh("rm -rf .git")
    repository.devs("snapshot")
    repository.devs("undo", repository.last_step("outside"))
    assert git_state(repository) == before


def test_without_git_a_lost_ref_is_named_and_a_deleted_repository_comes_back(repository, monkeypatch, tmp_path):
    path = os.environ["PATH"]
    hide_git(monkeypatch, tmp_path / "bin")
    step = shell(repository, "rm .git/refs/heads/feature")
    assert "not protected" in repository.devs("undo", step, status=3).text
    shell(repository, "rm -rf .git")
    repository.devs("undo")
    monkeypatch.setenv("PATH", path)
    assert repository.git("show", "v1:b") == "work\n"


def test_a_vault_on_another_file_system_holds_copies(bare, monkeypatch):
    monkeypatch.setattr("devs.core.protect.copying.link", lambda *_: False)
    init_repository(bare, monkeypatch)
    bare.sh(HISTORY)
    check_undo_and_redo(bare.init(), "rm -rf .git")


@pytest.mark.parametrize("moves", [0, 1])
def test_an_interrupted_swap_is_finished_and_loses_neither_repository(repository, monkeypatch, moves):
    before, move, done = git_state(repository), shutil.move, []
    shell(repository, "rm -rf .git; git init -q; git -c user.name=A -c user.email=a@b commit --allow-empty -m fresh")

    def failing(*arguments):
        if len(done) == moves:
            raise OSError(28, "No space left on device")
        done.append(move(*arguments))

    with monkeypatch.context() as patched:
        patched.setattr(shutil, "move", failing)
        repository.devs("undo", status=3)
    repository.devs("recover")
    assert git_state(repository) == before
    repository.devs("redo")
    assert repository.git("log", "--format=%s") == "fresh\n"


def test_gc_frees_pruned_objects_with_the_steps_that_need_them(repository, home, monkeypatch):
    step = shell(repository, f"git branch -D feature; git tag -d v1; {PRUNE}")
    assert list(home.rglob("lost/*/objects/pack/*.pack"))
    monkeypatch.setattr("devs.core.protect.upkeep.LARGE", 0)
    repository.devs("gc")
    assert not list(home.rglob("lost"))
    assert repository.devs("undo", step, status=None).status != 0
    git_state(repository)


def test_a_lock_left_by_git_leaves_the_undo_for_recover(repository):
    before = git_state(repository)
    shell(repository, "git commit -qam third")
    repository.write({".git/refs/heads/main.lock": ""})
    repository.devs("undo", "--git", status=3)
    (repository / ".git/refs/heads/main.lock").unlink()
    repository.devs("recover")
    assert git_state(repository) == before


def test_recording_neither_writes_to_the_repository_nor_asks_git_again(repository, monkeypatch, tmp_path):
    listing = "find .git -printf '%p %s %T@\\n'; find .git -type f -links +1 ! -path '*/objects/*'"
    before = repository.sh(listing)
    shell(repository, "true")
    runs = count_git_runs(monkeypatch, tmp_path / "bin")
    shell(repository, "echo 3 > a")
    assert (runs(), repository.sh(listing)) == ([], before)


@pytest.mark.parametrize("has_person_committed", [False, True])
def test_a_turn_that_deleted_the_repository_and_started_another_is_undone_whole(repository, has_person_committed):
    before, agent = git_state(repository, "."), QuickAgent(repository)
    agent.prompt("start afresh")
    agent.shell("rm -rf .git")
    commit = "git -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m new"
    agent.shell(f"sleep 0.02; git init -q; git add a; {commit}")
    if has_person_committed:
        repository.sh(f"sleep 0.02; {commit}")
    repository.devs("undo", "--turn", status=3 if has_person_committed else 0)
    assert (git_state(repository, ".") == before) is not has_person_committed


@pytest.mark.parametrize("folder", ["../side", "trees/side"])
@pytest.mark.parametrize("command", ["git worktree remove --force {0}; git branch -D feature", "rm -rf {0}"])
def test_a_worktree_that_a_command_names_comes_back_with_its_unstaged_work(repository, folder, command):
    repository.git("worktree", "add", "-q", folder, "feature")
    repository.write({f"{folder}/b": "unstaged\n", f"{folder}/new": "untracked\n"})
    check_undo_and_redo(repository, command.format(folder))
    assert repository.sh(f"cd {folder}; git status -sb; cat b") == "## feature\n M b\n?? new\nunstaged\n"


def test_a_worktree_that_a_script_removed_with_the_data_around_it_comes_back(repository):
    repository.git("worktree", "add", "-q", "trees/side", "feature")
    repository.write({".gitignore": "trees/\n", "trees/notes": "mine"})
    with QuickAgent(repository).call():
        repository.sh("rm -r trees; git worktree prune")
    repository.devs("undo")
    assert repository.sh("cat trees/notes trees/side/b") == "minework\n"


def test_a_bare_undo_names_the_step_that_needs_the_git_option(repository):
    before = git_state(repository, ".")
    step = shell(repository, "git branch -f feature main")
    assert f"hint: devs undo {step} --git" in repository.devs("undo", status=1).err
    repository.devs("undo", step, "--git")
    assert git_state(repository, ".") == before
