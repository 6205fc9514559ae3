"""An agent in a new worktree is recorded, and settings that were deleted are missed."""

import subprocess

import pytest

from devs.core.connect import Connections


@pytest.fixture
def connected(project):
    project.write({"a.txt": "a\n"})
    project.commit()
    project.devs("connect", "claude")
    return project


def hooked(root):
    return [one.agent for one in Connections(str(root)).list() if one.hooks]


def test_git_connects_a_worktree_as_it_is_added_and_can_still_remove_it(connected, tmp_path):
    connected.git("worktree", "add", "-b", "other", str(other := tmp_path / "other tree"))
    assert hooked(other) == ["claude"]
    assert connected.git("-C", str(other), "status", "--porcelain") == ""
    connected.git("worktree", "remove", str(other))
    assert not other.exists()


def test_a_worktree_that_was_disconnected_stays_so(connected, tmp_path):
    connected.git("worktree", "add", str(other := tmp_path / "other"))
    connected.devs("-C", other, "disconnect")
    connected.git("-C", str(other), "reset", "--hard")
    connected.devs("connect", "--worktrees")
    assert hooked(other) == []


def test_disconnecting_takes_back_the_git_hook_and_what_it_connected(connected, tmp_path):
    connected.git("worktree", "add", str(other := tmp_path / "other"))
    connected.devs("disconnect")
    assert hooked(other) == []
    assert not (connected / ".git/hooks/post-index-change").exists()


def test_the_users_own_git_hook_is_left_and_an_agents_worktree_is_still_connected(project, agent, tmp_path):
    project.write({"a.txt": "a\n"})
    project.commit()
    project.write({".git/hooks/post-index-change": "#!/bin/sh\n"})
    project.devs("connect", "claude")
    agent.shell(f"git worktree add -q {tmp_path / 'other'} 2>/dev/null")
    assert hooked(tmp_path / "other") == ["claude"]
    project.devs("disconnect")
    assert project.read(".git/hooks/post-index-change") == "#!/bin/sh\n"


def test_the_git_hook_never_fails_git_when_devs_is_gone(project, tmp_path):
    project.write({"a.txt": "a\n"})
    project.commit()
    Connections(str(project.root), program=str(tmp_path / "gone/devs")).connect(["claude"])
    done = subprocess.run(
        ["git", "worktree", "add", "-q", tmp_path / "other"], cwd=project.root, capture_output=True, check=False
    )
    assert (done.returncode, done.stderr) == (0, b"")


def test_status_misses_the_settings_that_git_clean_deleted(connected):
    connected.git("clean", "-fdxq", "-e", ".devs")
    assert "Run `devs connect claude`" in connected.devs("status").out
    connected.devs("connect", "claude")
    assert "Not recording" not in connected.devs("status").out
    connected.devs("disconnect")
    assert "Not recording" not in connected.devs("status").out
