"""The recorder never gets into git."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from devs.core.agents.events import AgentEvent
from devs.core.guard import recorder_guard
from support import Project
from support.resident import eventually, watching

FIRST_RELEASE = "*\n!.gitignore\n!POLICY.md\n"
GIT = "git -c user.name=Test -c user.email=test@example.com"
COMMANDS = [
    "git clean -fd",
    f"{GIT} stash -u",
    f"git checkout -qb one && git add -A && {GIT} commit -qm one --allow-empty && git checkout -q main",
]


def staged(project):
    project.git("add", "-A")
    return [name for name in project.git("ls-files").split() if "sqlite" in name]


def as_the_first_release_left_it(project):
    project.write({".devs/.gitignore": FIRST_RELEASE, ".git/info/exclude": "*.mine"})


@pytest.mark.parametrize("command", [*COMMANDS, "find . -name .gitignore -delete"])
def test_no_command_gets_it_staged_before_the_next_hook(bare, command):
    bare.commit()
    bare.init({"a": "1\n"})
    bare.sh(command)
    assert staged(bare) == []


@pytest.mark.parametrize("command", COMMANDS)
def test_nor_in_a_repository_that_is_made_later(project, command):
    project.commit()
    project.sh(command)
    assert staged(project) == []


def test_an_existing_recorder_is_covered_from_its_next_hook(both_ways, project, agent):
    project.commit()
    as_the_first_release_left_it(project)
    agent.prompt("go")
    assert project.git("status", "--porcelain") == ""
    assert project.read(".git/info/exclude").startswith("*.mine\n#")
    project.sh(COMMANDS[0])
    assert staged(project) == []


def test_a_committed_ignore_file_is_left_alone_and_branches_still_switch(project, agent):
    project.commit()
    project.git("checkout", "-qb", "one")
    as_the_first_release_left_it(project)
    project.commit()
    agent.prompt("go")
    assert project.git("status", "--porcelain") == ""
    project.git("checkout", "-q", "main")
    assert not (project / ".devs/.gitignore").exists() and staged(project) == []
    agent.prompt("and back")
    project.git("checkout", "-q", "one")
    assert staged(project) == []


def test_a_repository_above_the_project_is_covered(project):
    above = Project(project.root.parent)
    above.commit()
    project.devs("status")
    (project / ".devs/.gitignore").unlink()
    assert staged(above) == []
    above.git("add", "-f", "project/.devs")
    assert "GIT TRACKS" in project.devs("status").out


def test_a_home_folder_in_git_does_not_take_the_survivor(project, home):
    assert list(home.rglob("database.link"))
    dotfiles = Project(home)
    dotfiles.commit()
    assert "survivors" not in dotfiles.git("ls-files")


def test_the_resident_puts_the_rule_back_with_no_hook(project):
    with watching(project.root):
        (project / ".devs/.gitignore").unlink()
        project.write({"a": "1\n"})
        eventually((project / ".devs/.gitignore").exists)


def test_a_tracked_recorder_is_announced_with_a_way_out_that_works(project, agent):
    project.commit()
    call = agent.start("Bash", command="git add-all")
    project.git("add", "-f", ".")
    project.commit()
    assert "GIT TRACKS" in agent.end(call)
    assert "GIT TRACKS" not in agent.prompt("once is enough")
    for command in (["status"], ["verify"], ["init", "--no-hooks"]):
        assert "GIT TRACKS" in project.devs(*command).out
    project.sh(project.json("status")["warnings"][0].rpartition(": ")[2])
    assert staged(project) == [] and "GIT TRACKS" not in project.devs("status").out


def test_a_purge_takes_the_rule_out_again(bare):
    bare.commit()
    before = bare.read(".git/info/exclude")
    bare.init()
    bare.devs("uninstall", "--purge", "--yes")
    assert bare.read(".git/info/exclude") == before


def test_a_folder_that_is_no_repository_is_not_written_to(project):
    project.commit()
    shutil.rmtree(project / ".git")
    (project / ".git").mkdir()
    project.devs("status")
    assert list((project / ".git").iterdir()) == []


@pytest.mark.parametrize(
    ("command", "is_denied"),
    [
        ("git add -f .", True),
        ("git add -Af && git commit -m all", True),
        ("cd sub && git add --force -A", True),
        ("git -C sub add -f ..", True),
        ("git add -f '*.sqlite'", True),
        ("git add -f . ':!.devs'", False),
        ("git add -f dist .devs/POLICY.md *", False),
        ("cd sub && git add -f .", False),
        ("git -C nested add -Af", False),
        ("git add -A", False),
    ],
)
def test_an_agent_cannot_force_it_into_git(bare, command, is_denied):
    bare.write({"sub/a": "1", "nested/.git/HEAD": ""})
    bare.git("init", "-q")
    call = AgentEvent("call_start", "claude", "s", effect="any", command=command, cwd=str(bare.init().root))
    assert bool(recorder_guard.check(call, str(bare.root))) == is_denied


def test_a_stash_of_everything_can_be_popped_and_the_agent_is_told_how(bare):
    bare.write({"a": "1"})
    bare.commit()
    agent = bare.init().agent()
    agent.prompt("first")
    bare.sh(f"echo 2 > a; echo new > b; {GIT} stash --all")
    assert "git stash drop" in agent.prompt("second")
    bare.sh(f"{GIT} stash pop || git stash drop")
    agent.prompt("third")
    assert (bare.read("a"), bare.read("b")) == ("2\n", "new\n")
    assert bare.sql("SELECT text FROM messages ORDER BY step_id") == [("first",), ("second",), ("third",)]
    bare.devs("verify")


def test_an_old_wal_that_comes_back_is_dropped(bare):
    agent = bare.init().agent()
    with closing(sqlite3.connect(bare.state)) as reader:
        reader.execute("SELECT * FROM steps").fetchall()
        agent.prompt("first")
        bare.sh("cp .devs/state.sqlite-wal ../old")
    agent.prompt("second")
    bare.sh("cp ../old .devs/state.sqlite-wal")
    agent.prompt("third")
    assert bare.sql("SELECT text FROM messages ORDER BY step_id") == [("first",), ("second",), ("third",)]
    bare.devs("verify")
