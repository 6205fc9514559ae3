"""Random git work is undone exactly, and redone. `GIT_SEEDS=100 scripts/test -k random_git` runs it for longer."""

import os
import random

import pytest

from support.git_state import git_state
from support.gits import FORMATS, init_repository
from support.quick import QuickAgent

SEEDS = range(int(os.environ.get("GIT_SEEDS", "3")))
STEPS = 8
COMMANDS = (
    "echo {n} >> {file}",
    "echo {n} > {file}; git add {file}",
    "echo {n} >> {file}; git add -A; git commit -m {n}",
    "echo {n} > {file}; git add -A; git commit --amend -m {n}",
    "git rm -f --cached {file}",
    "git reset --hard HEAD~1",
    "git reset {branch}",
    "git switch -c {branch}",
    "git switch -f {branch}",
    "git switch --detach {branch}",
    "git branch -D {branch}",
    "git branch -m {branch}",
    "git branch -f {branch} HEAD~1",
    "git merge --no-edit {branch}",
    "git rebase {branch}",
    "git cherry-pick {branch}",
    "git rebase --abort || git merge --abort || git cherry-pick --abort",
    "git tag -f -am {n} v{k}",
    "git tag -d v{k}",
    "echo {n} > {file}; git stash -u -m {n}",
    "git stash drop stash@{{{k}}}",
    "git stash pop",
    "git stash clear",
    "git config branch.{branch}.description {n}",
    "git config --remove-section branch.{branch}",
    "echo 'exit 0 # {n}' > .git/hooks/post-{k}",
    "git pack-refs --all; git repack -ad",
    "git reflog expire --expire=now HEAD $(git for-each-ref --format='%(refname)' refs/heads); git gc --prune=now",
)
START = """
git config gc.writeCommitGraph false  # git's own pruning can leave a graph that fsck rejects
for n in 1 2 3; do echo $n >> a; git add a; git commit -m $n; done
git switch -c one HEAD~1; echo one > b; git add b; git commit -m one
git switch -c two/x HEAD~2; echo two >> a; git commit -am two; git tag v0; git switch main
for n in 1 2; do echo $n > a; git stash; done
"""


def random_command(rng):
    def one():
        branch = rng.choice(["main", "one", "two/x", "two"])
        return rng.choice(COMMANDS).format(
            n=rng.getrandbits(24), file=rng.choice("abc"), branch=branch, k=rng.randrange(2)
        )

    return "; ".join(one() for _ in range(rng.choice([1, 1, 2, 3])))


@pytest.mark.parametrize("seed", SEEDS)
def test_random_git_work_is_undone_and_redone(bare, monkeypatch, seed):
    rng = random.Random(seed)
    init_repository(bare, monkeypatch, list(FORMATS)[seed % len(FORMATS)])
    bare.sh("set -e" + START)
    agent = QuickAgent(bare.init())
    agent.prompt("Work")
    states, commands = [git_state(bare)], []
    while len(commands) < STEPS:
        command = random_command(rng)
        step = agent.shell(command)
        print(step, command)
        if bare.sql(f"SELECT 1 FROM side_effects WHERE step_id = {step}") or git_state(bare) != states[-1]:
            commands.append(command)
            states.append(git_state(bare))
    if rng.random() < 0.5:
        agent.shell("rm -rf .git")
        bare.devs("undo")
        assert git_state(bare) == states[-1]

    bare.devs("undo", "--turn", "--git")
    assert git_state(bare) == states[0]
    bare.devs("redo")
    assert git_state(bare) == states[-1]
    for state in reversed(states[:-1]):
        bare.devs("undo", "--git")
        assert git_state(bare) == state
    for state in states[1:4]:
        bare.devs("redo")
        assert git_state(bare) == state
