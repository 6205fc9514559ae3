"""Random calls on files, data, databases and git: undo gives back each earlier state, and redo each later one.

DEVS_TEST_SEEDS=200 runs it long.
"""

import os
import random
import sys

import pytest

from support.databases import dump, make_database
from support.git_state import git_state
from support.vaults import started

DATABASES = ("dev.db", "data/cache.db")
GIT = "git -c user.name=T -c user.email=t@example.com"


def sql(database, statement):
    script = f"import sqlite3; sqlite3.connect('{database}', isolation_level=None).execute('{statement}')"
    return f'test -f {database} && {sys.executable} -S -c "{script}"'


def command(chance, number):
    """Undo leaves what only adds data or rows, so none of these does."""
    source, data = f"src/{chance.choice('abc')}", chance.choice(["data/a", "data/deep/b", "src/out.csv"])
    database, branch = chance.choice(DATABASES), chance.choice(["one", "two"])
    kinds = [
        [f"mkdir -p src; echo {number} > {source}", f"rm {source}", "rm -rf src"],
        [f"test -f {data} && echo {number} > {data}", f"rm {data}", "rm -rf data", "git clean -fdqx -e .devs"],
        [
            sql(database, "DELETE FROM users WHERE id % 3 = 0"),
            sql(database, f"UPDATE users SET name = {number}"),
            f"rm {database}",
        ],
        [
            f"git add -A; {GIT} commit -qm {number}",
            f"git branch -D {branch}",
            f"git branch -f {branch}",
            f"{GIT} stash -q",
            "git stash drop",
            "git reset -q --hard HEAD~",
            f"git tag t{number}",
            "git reflog expire --expire=now --all; git gc -q --prune=now",
        ],
    ]
    return "; ".join(chance.choice(chance.choice(kinds)) for _ in range(chance.randint(1, 2)))


def state(project):
    refs, tree = git_state(project)
    return {"git": "\n".join(refs)} | tree | {name: dump(project / name) for name in DATABASES if name in tree}


@pytest.mark.parametrize("seed", range(int(os.environ.get("DEVS_TEST_SEEDS", "3"))))
def test_undo_gives_the_same_bytes_rows_and_refs_and_redo_reverses_it(bare, seed):
    chance = random.Random(seed)
    bare.with_resident = seed % 3 == 2
    bare.write({".gitignore": "data/\n*.csv\n*.db\n", "src/a": "a", "src/b": "b", "src/out.csv": "rows"})
    bare.write({"data/a": chance.randbytes(3000), "data/deep/b": "deep"})
    for name, journal in zip(DATABASES, ("wal", "delete"), strict=True):
        make_database(bare / name, rows=20, journal=journal)
    bare.commit("first")
    bare.sh(f"git switch -qc one; echo 1 > only; git add -A; {GIT} commit -qm one; git switch -q main")
    bare.sh(f"echo 2 > src/b; {GIT} commit -qam second; echo 3 > src/a; {GIT} stash -q")
    agent = started(bare, {})

    states, steps = [state(bare)], []
    for number in range(6):
        print(line := command(chance, number))
        step = agent.shell(line)
        if (now := state(bare)) != states[-1]:
            states.append(now)
            steps.append(step)
    for step, earlier in reversed(list(zip(steps, states, strict=False))):
        bare.devs("undo", step, "--git")
        assert state(bare) == earlier
    for later in states[1:]:
        bare.devs("redo")
        assert state(bare) == later
    if steps:
        bare.devs("undo", "--turn", "--git")
        assert state(bare) == states[0]
