"""Git answers for its own config, index and reftable, and is asked only when one of their files has changed."""

import time

import pytest

from devs.core.git.config import read_config
from devs.core.git.head import read_head, read_reflog
from support.gits import count_git_runs, hide_git, init_repository, use_new_git
from support.quick import QuickAgent


def recorded(project):
    query = "SELECT CAST(path AS TEXT) FROM current_files WHERE length(sha256) AND reason IS NULL"
    return {path for (path,) in project.sql(query)}


def settle():
    """An answer is kept only once its files are older than a tick of the clock."""
    time.sleep(0.03)


def test_git_config_global_is_obeyed(both_ways, bare, home, monkeypatch):
    (home / ".gitconfig").write_text("[core]\nexcludesFile = ~/unused\n")
    (home / "unused").write_text("kept\n")
    (home / "other").write_text("[core]\nexcludesFile = ~/patterns\n")
    (home / "patterns").write_text("*.scratch\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(home / "other"))
    bare.git("init", "-q")
    bare.init().agent().shell("touch kept a.scratch")
    assert recorded(bare) == {"kept"}


def test_a_changed_variable_is_not_answered_from_the_cache(repo, git, monkeypatch):
    git("init")
    settle()
    assert read_config(bytes(repo)).user_name is None
    for name, value in {"COUNT": "1", "KEY_0": "user.name", "VALUE_0": "Zoë"}.items():
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
    assert read_config(bytes(repo)).user_name == "Zoë"


@pytest.mark.parametrize(
    ("condition", "command"),
    [
        ("hasconfig:remote.*.url:https://example.com/**", ("remote", "add", "origin", "https://example.com/a")),
        ("onbranch:work", ("symbolic-ref", "HEAD", "refs/heads/work")),
    ],
)
def test_a_conditional_include_is_followed_as_things_change(repo, git, git_home, condition, command):
    git("init")
    (git_home / ".gitconfig").write_text(f'[user]\nname = Home\n[includeIf "{condition}"]\npath = work\n')

    def name():
        settle()
        return read_config(bytes(repo)).user_name

    assert name() == "Home"
    (git_home / "work").write_text("[user]\nname = Work\n")
    assert name() == "Home"
    git(*command)
    assert name() == "Work"
    (git_home / "work").write_text("")
    assert name() == "Home"
    (git_home / "work").write_text("[user]\nname = Late\n")
    assert name() == "Late"


@pytest.mark.parametrize("kind", ["files", "reftable"])
def test_hooks_do_not_run_git_while_its_files_stay_the_same(bare, tmp_path, monkeypatch, kind):
    init_repository(bare, monkeypatch, kind)
    bare.git("config", "remote.origin.url", "https://me:hunter2@example.com/a")
    bare.write({".gitignore": "*.gen\n", "a.gen": "1"})
    bare.git("add", "-f", "a.gen")
    bare.commit()
    settle()
    agent = bare.init().agent()
    agent.shell("echo 2 > a.gen")
    runs = count_git_runs(monkeypatch, tmp_path / "bin")
    agent.shell("echo 3 > a.gen; touch b b.gen")
    assert runs() == []
    assert recorded(bare) == {".gitignore", "a.gen", "b"}
    cache = list((bare / ".devs/git-cache").iterdir())
    assert cache and not any(b"hunter2" in file.read_bytes() for file in cache)

    for file in cache:
        file.write_bytes(file.read_bytes().replace(b"a.gen", b"c.gen"))
    agent.shell("echo 4 > a.gen; touch c.gen")
    assert recorded(bare) == {".gitignore", "a.gen", "b"}
    agent.shell("git add -f b.gen")
    assert "b.gen" in recorded(bare)


def test_head_and_its_log_are_read_under_reftable(repo, git, monkeypatch):
    use_new_git(monkeypatch)
    git("init", "--ref-format=reftable", "-b", "topic/é")
    root = bytes(repo)
    assert read_head(root)[:3] == ("topic/é", None, 0)
    git("commit", "--allow-empty", "-m", "first")
    first = read_head(root)
    assert first[:2] == ("topic/é", git("rev-parse", "HEAD").decode().strip())
    git("commit", "--allow-empty", "-m", "second")
    second = read_head(root)
    assert read_reflog(root, first.reflog_size) == [(first.commit, second.commit, "commit: second")]
    git("worktree", "add", "--detach", "linked", "HEAD~")
    assert read_head(root + b"/linked")[:2] == (None, first.commit)


@pytest.mark.parametrize(("kind", "has_git"), [("reftable", True), ("reftable", False), ("files", False)])
def test_undo_leaves_another_branch_alone(bare, tmp_path, monkeypatch, kind, has_git):
    init_repository(bare, monkeypatch, kind)
    bare.commit()
    QuickAgent(bare.init()).shell("echo 1 > new")
    bare.git("switch", "-qc", "other")
    bare.commit()
    if not has_git:
        hide_git(monkeypatch, tmp_path / "bin")
    assert "branch" in bare.devs("undo", status=1).err
    assert bare.read("new") == "1\n"


@pytest.mark.parametrize("had_git", [True, False])
def test_recording_and_undo_work_without_git(bare, tmp_path, monkeypatch, had_git):
    bare.write({".gitignore": "*.gen\n", "a.gen": "1", "a": "1"})
    bare.commit()
    bare.git("add", "-f", "a.gen")
    if had_git:
        bare.init()
    bare.git("add", "-f", "--chmod=+x", "a.gen")
    hide_git(monkeypatch, tmp_path / "bin")
    bare.init().agent().shell("echo 2 > a; echo 2 > b.gen")
    assert recorded(bare) == {".gitignore", "a", *(["a.gen"] if had_git else [])}
    bare.devs("undo")
    assert bare.read("a") == "1"


def test_the_rules_from_above_stop_at_a_nested_repository(both_ways, bare):
    bare.write({".gitignore": "lib/\n", "sub/a": "1", "later/lib/old.py": "1"})
    bare.sh("git init -q; git init -q sub")
    agent = bare.init().agent()
    agent.shell("mkdir lib sub/lib; touch lib/new.py sub/lib/new.py")
    assert bare.sql("SELECT private FROM file_changes WHERE path LIKE '%/new.py'") == [(0,)]
    agent.shell("git init -q later")
    assert "later/lib/old.py" in recorded(bare)
    agent.shell("rm -rf later/.git; touch later/lib/newer.py")
    assert "later/lib/newer.py" not in recorded(bare)


def test_a_nested_repository_has_excludes_of_its_own(bare):
    bare.write({"sub/deep/a": "1"})
    bare.sh("git init -q; git init -q sub; echo deep/ > sub/.git/info/exclude")
    agent = QuickAgent(bare.init())
    agent.shell("true")
    assert recorded(bare) == set()
    agent.shell(": > sub/.git/info/exclude")
    assert recorded(bare) == {"sub/deep/a"}
