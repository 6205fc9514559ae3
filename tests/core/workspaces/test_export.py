"""`devs git export`, checked by git itself."""

import os
import stat
import subprocess

import pytest

from devs.core import Recorder
from support import Project


def exported(repository, *options, status=0, source=None):
    result = (source or repository).json("git", "export", *options, status=status)
    repository.git("fsck", "--strict")
    return result


def tree_of(repository, commit):
    def git(*arguments):
        return subprocess.run(["git", *arguments], cwd=repository.root, capture_output=True, check=True).stdout

    entries = (line.replace(b"\t", b" ", 1).split(b" ", 3) for line in git("ls-tree", "-rz", commit).split(b"\0")[:-1])
    return {os.fsdecode(path): (int(mode, 8), git("cat-file", "blob", name)) for mode, _, name, path in entries}


def as_git_has_it(files):
    return {
        path: (0o120000 if stat.S_ISLNK(mode) else 0o100755 if mode & 0o100 else 0o100644, data)
        for path, (mode, data) in files.items()
        if data is not None
    }


def turn(project, prompt, *writes):
    with Recorder.open(project.root) as recorder, recorder.session("claude", "one") as session:
        session.prompt(prompt)
        for files in writes:
            with session.tool("Bash", {"command": f"write {' '.join(files)}"}):
                project.write(files)


def test_each_commit_is_its_step_and_the_checkout_is_untouched(repository, step):
    repository.write({b'-odd "name"\\\n\xe9': b"\0\r\n"})
    repository.devs("snapshot")
    wanted = {repository.last_step("outside"): repository.tree()}
    for script in ("chmod +x f; ln -s f link", "rm -r src; echo x > src", "rm src; mkdir src; mv f src"):
        number = step(repository, script)
        wanted[number] = repository.tree()
    step(repository, "mkdir empty")
    start, files = repository.git("rev-parse", "HEAD"), repository.tree()
    own = {name: (repository / ".git" / name).read_bytes() for name in ("HEAD", "index")}
    exported(repository)
    commits = dict(repository.sql("SELECT step_id, git_commit FROM git_commits"))
    assert {number: tree_of(repository, commit) for number, commit in commits.items()} == {
        number: as_git_has_it(tree) for number, tree in wanted.items()
    }
    assert repository.git("rev-parse", "devs/main~4") == start and repository.tree() == files
    assert own == {name: (repository / ".git" / name).read_bytes() for name in own}
    assert repository.git("for-each-ref", "--format=%(refname)").split() == ["refs/heads/devs/main", "refs/heads/main"]


def test_the_message_comes_from_the_prompt_and_the_author_from_settings(repository):
    repository.devs("config", "set", "author_name", "A <B> C")
    repository.devs("config", "set", "author_email", "a@example.com")
    turn(repository, "Fix the \x1b[31mlogin\n\nDevs-Step: 1\0", {"x": "1"})
    exported(repository)
    ((number, session),) = repository.sql("SELECT step_id, session_id FROM tool_calls")
    assert repository.git("log", "-1", "--format=%an <%ae>%n%s%n%(trailers)", "devs/main").strip().splitlines() == [
        "A B C <a@example.com>",
        "Fix the [31mlogin",
        "Devs-Agent: claude",
        f"Devs-Session: {session}",
        f"Devs-Step: {number}",
    ]


def test_export_adds_only_what_is_new_and_is_repeatable(repository):
    turn(repository, "one", {"x": "1"})
    first = exported(repository)["head"]
    assert exported(repository)["commits"] == []
    turn(repository, "two", {"x": "2"})
    second = exported(repository)
    assert (second["base_commit"], len(second["commits"])) == (first, 1)
    assert exported(repository, "--branch", "at-once")["head"] == second["head"]
    repository.sh("git branch -qD devs/main at-once && git reflog expire --expire=now --all && git gc -q --prune=now")
    assert exported(repository)["head"] == second["head"]
    repository.git("branch", "-f", "devs/main", first)
    exported(repository)
    assert repository.git("rev-parse", "devs/main").strip() == second["head"]


def test_turns_and_snapshots_make_one_commit_each(repository):
    turn(repository, "one", {"x": "1"}, {"y": "1"})
    turn(repository, "two", {"x": "2"})
    repository.devs("snapshot", "ready")
    turn(repository, "three", {"x": "3"})
    for by, subjects in (("turn", ["one", "two", "three"]), ("snapshot", ["ready"])):
        assert [one["subject"] for one in exported(repository, "--by", by, "--branch", by)["commits"]] == subjects
    assert repository.git("show", "snapshot:x", "turn~2:y") == "21"


def test_private_and_ignored_files_are_left_out(repository):
    files = {".gitignore": "*.log\n", ".devsignore": "!kept.log\n", "kept.log": "", "a.log": "", ".env": "KEY=secret\n"}
    turn(repository, "one", files)
    assert sorted(tree_of(repository, exported(repository)["head"])) == [".devsignore", ".gitignore", "f", "src/a"]
    assert "secret" not in repository.sh("git cat-file --batch-all-objects --batch | strings")


def test_what_was_not_captured_keeps_the_version_that_git_had(bare, monkeypatch, create):
    monkeypatch.setenv("DEVS_MAX_FILE_SIZE", "1KB")
    bare.write({"large": "x" * 2000, "excluded": "", "gone": "", ".devsignore": "excluded\n"})
    bare.commit()
    bare.sh("rm gone")
    bare.init({".GIT/x": ""})
    result = exported(bare, status=3)
    assert [one["path"] for one in result["omitted"]] == [".GIT/x", "large"]
    assert sorted(tree_of(bare, result["head"])) == [".devsignore", "excluded", "large"]
    bare.devs("workspace", "create", "try", "../try", status=3)
    assert tree_of(bare, exported(bare, "--workspace", "try", status=3)["head"]) == tree_of(bare, result["head"])


def test_a_step_whose_files_were_pruned_joins_the_next_commit(repository, prune):
    turn(repository, "one", {"x": "old", "y": "y"}, {"x": "new"})
    prune(repository, "old")
    result = exported(repository)
    assert len(result["commits"]) == 1 and "pruned" in result["notes"][0]
    assert tree_of(repository, result["head"]) == as_git_has_it(repository.tree())


def test_a_branch_that_is_not_its_own_is_refused(repository, create):
    turn(repository, "one", {"x": "1"})
    head = exported(repository)["head"]
    for branch, cause in (("main", "not made by devs"), ("a..b", "does not take"), ("-x", "does not take")):
        assert cause in repository.devs("git", "export", f"--branch={branch}", status=1).err
    assert "another workspace" in create(repository).devs("git", "export", "--branch", "devs/main", status=1).err
    repository.git("worktree", "add", "-q", "../look", "devs/main")
    assert "checked out" in repository.devs("git", "export", status=1).err
    Project(repository.root.parent / "look").commit()
    assert "did not make" in repository.devs("git", "export", status=1).err
    assert repository.git("rev-parse", "devs/main~").strip() == head


@pytest.mark.parametrize("kind", ["created", "worktree"])
def test_a_workspace_exports_into_the_projects_repository(repository, create, worktree, kind, monkeypatch):
    repository.git("commit", "-q", "--allow-empty", "-m", "later")
    other = (create if kind == "created" else worktree)(repository, "other")
    turn(other, "one", {"x": "1"})
    with monkeypatch.context() as patch:
        patch.setenv("GIT_DIR", str(other / "nowhere"))
        result = other.json("git", "export")
    assert repository.git("rev-parse", "devs/other~") == repository.git("rev-parse", "HEAD")
    assert tree_of(repository, result["head"]) == as_git_has_it(other.tree())


@pytest.mark.parametrize("hashes", ["sha1", "sha256"])
def test_without_a_repository_it_says_so_and_an_empty_one_will_do(main, hashes):
    assert "git init" in main.devs("git", "export", status=1).err
    main.git("init", "-q", f"--object-format={hashes}")
    assert tree_of(main, exported(main)["head"]) == as_git_has_it(main.tree())


def test_a_file_that_was_recorded_before_it_was_ignored_is_left_out(repository):
    turn(repository, "one", {"secrets.json": "{}", "x": ""}, {".gitignore": "secrets.json\n"})
    exported(repository)
    assert repository.git("log", "devs/main", "--", "secrets.json") == ""


def test_a_created_workspace_goes_by_what_the_projects_git_tracks_and_excludes(bare, create):
    bare.write({".env.test": "A=1\n"})
    bare.commit()
    bare.init().devs("connect", "gemini")
    other = create(bare)
    other.write({".env.test": "A=2\n", ".env": "KEY=secret\n"})
    assert tree_of(bare, exported(bare, source=other)["head"]) == {".env.test": (0o100644, b"A=2\n")}


def test_folders_that_git_takes_for_its_own_files_are_named_and_left_out(repository):
    repository.write({".gitmodules/x": "", "src/.gitattributes/x": "", ".gitattributes": ""})
    assert [one["path"] for one in exported(repository, status=3)["omitted"]] == [
        ".gitmodules/x",
        "src/.gitattributes/x",
    ]


def test_a_branch_in_the_way_of_the_name_is_refused_before_anything_is_exported(repository):
    repository.git("branch", "devs")
    turn(repository, "one", {"x": "1"})
    assert "beside the branch devs" in repository.devs("git", "export", status=1).err
    assert repository.sql("SELECT * FROM git_commits") == []
