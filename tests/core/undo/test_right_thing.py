"""Undo takes the work that the user means, leaves the rest, and says which is which."""

import os
import shlex
import subprocess
import sys
from contextlib import contextmanager

import pytest

from devs.core import Recorder
from devs.core.store import side_effects
from devs.core.store.side_effects import SideEffect
from support.quick import QuickAgent

LINES = "".join(f"line {number}\n" for number in range(1, 101))


def begin(bare, files, prompt="Add the feature"):
    bare.write(files)
    bare.commit()
    agent = QuickAgent(bare.init())
    agent.begin()
    agent.prompt(prompt)
    return agent


def paste(project, text, after="hint: ", **options):
    """Run the command that ends a line of the output."""
    program, *words = shlex.split(text.rpartition(after)[2].splitlines()[0])
    assert program == "devs"
    return project.devs(*words, **options)


def test_undo_names_the_prompt_and_the_call(bare):
    step = begin(bare, {"a": "1"}).shell("echo 2 > a")
    [call] = bare.json("undo", "--dry-run")["calls"]
    assert (call["step"], call["summary"], call["prompt"]) == (step, "Bash echo 2 > a", "Add the feature")
    said = bare.devs("undo").out
    assert "Add the feature" in said and "echo 2 > a" in said


def test_a_bare_undo_stops_at_a_call_that_deleted_what_was_never_saved(bare):
    agent = begin(bare, {".devsignore": "dump.bin\n", "dump.bin": "only copy", "old": "1"})
    agent.write("old", "2")
    agent.write("feature.js", "good")
    agent.prompt("Clean up")
    agent.shell("rm dump.bin")
    said = bare.devs("undo", status=1).err
    assert "dump.bin" in said and "Add the feature" in said and bare.read("feature.js") == "good"
    paste(bare, said)
    bare.devs("undo")  # it has been passed once
    assert not (bare / "feature.js").exists() and bare.read("old") == "1"


def test_a_bare_undo_stops_at_an_irreversible_call_however_often_it_is_run(bare):
    agent = begin(bare, {})
    agent.write("feature.js", "good")
    call = agent.start("Bash", command="./reset-staging")
    agent.end(call)
    step = agent.step_of(call)
    with Recorder.open(bare.root) as recorder:
        side_effects.record(recorder._store, step, [SideEffect("irreversible", "shop", "dropped", destructive=True)])
    for _ in range(2):
        assert "cannot bring back: shop" in bare.devs("undo", status=1).err
    bare.devs("undo", "--force")
    assert not (bare / "feature.js").exists()


def test_a_call_that_destroyed_nothing_is_no_obstacle(bare):
    agent = begin(bare, {".gitignore": "__pycache__\n", "__pycache__/a.pyc": "x"})
    agent.write("feature.js", "good")
    agent.prompt("Test it")
    agent.shell("rm -r __pycache__; ls")
    bare.devs("undo")
    assert not (bare / "feature.js").exists()


def test_a_conflict_names_only_the_steps_that_touch_its_lines(bare):
    agent = begin(bare, {"f": LINES})
    first = agent.shell("sed -i 's/^line 10$/agent   10/' f")
    agent.shell("sed -i '1i a new first line' f")
    second = agent.shell("sed -i 's/agent   10/agent 10/' f; echo x > other")
    bare.sh("sed -i 's/^line 90$/mine/' f")
    said = bare.devs("undo", first, status=1).err
    assert f"again in step {second}." in said and "also changes other" in said
    paste(bare, said)
    assert bare.read("f") == "a new first line\n" + LINES.replace("line 90\n", "mine\n")


def test_the_hint_for_a_conflict_with_a_persons_edit_keeps_that_edit(bare):
    step = begin(bare, {"f": LINES}).shell("sed -i 's/^line 10$/agent/' f")
    bare.sh("sed -i 's/^agent$/mine/; s/^line 90$/mine too/' f")
    paste(bare, bare.devs("undo", step, status=1).err, status=3)
    assert "mine\n" in bare.read("f") and "mine too" in bare.read("f")


def with_teammate(bare, files):
    bare.write(files)
    bare.commit()
    bare.git("switch", "-qc", "up")
    bare.write({"team/mate": "theirs", "f": LINES.replace("line 90\n", "theirs\n")})
    bare.commit("mate")
    bare.git("switch", "-q", "main")
    bare.git("config", "user.name", "Test")
    bare.git("config", "user.email", "test@example.com")
    agent = QuickAgent(bare.init())
    agent.prompt("Catch up, and add a changelog")
    return agent


BRINGING = ["rebase up", "merge up", "pull --ff-only . up", "switch up", "reset --hard up", "cherry-pick up"]


@pytest.mark.parametrize("command", BRINGING)
def test_a_turn_that_brought_commits_leaves_their_files(bare, command):
    agent = with_teammate(bare, {"f": LINES})
    agent.shell(f"git {command} && echo x > also")
    agent.shell("sed -i 's/^line 10$/agent/' f; echo x > CHANGELOG")
    assert "--git" in bare.devs("undo", "--turn", status=3).out
    assert bare.git("status", "--short") == ""


def test_what_a_call_wrote_and_committed_beside_a_merge_is_taken_back(bare):
    agent = with_teammate(bare, {"f": LINES})
    agent.shell("git switch -c topic && git merge up && echo x > own && git add own && git commit -m own")
    bare.devs("undo", "--turn", status=3)
    assert bare.git("status", "--short").split() == ["D", "own"]


def test_a_merge_that_stopped_at_a_conflict_leaves_its_files_too(bare):
    agent = with_teammate(bare, {"f": LINES})
    agent.shell("sed -i 's/^line 90$/ours/' f; git commit -am ours")
    agent.prompt("Merge")
    agent.shell("git merge up")
    agent.shell("git checkout --theirs f; echo x > CHANGELOG")
    agent.shell("git commit -am merged")
    said = bare.devs("undo", "--turn", status=3).out
    assert bare.git("status", "--short") == ""
    paste(bare, said, after="to take those back: ")
    assert (bare.git("status", "--short"), bare.git("log", "-1", "--format=%s").strip()) == ("", "ours")


def test_what_a_reset_to_other_commits_took_away_comes_back(bare):
    agent = with_teammate(bare, {"f": LINES, "g": "1"})
    agent.shell("echo x > own; git add own; git commit -m own; echo uncommitted > g")
    agent.shell("git reset --hard up")
    said = bare.devs("undo", status=3).out
    assert bare.git("status", "--short").split() == ["M", "g", "??", "own"]
    paste(bare, said, after="to take those back: ")
    assert bare.git("status", "--short").split() == ["M", "g"]


@pytest.mark.parametrize("command", BRINGING)
def test_a_bare_undo_of_a_pull_refuses_rather_than_delete_a_teammates_files(bare, command):
    with_teammate(bare, {"f": LINES}).shell(f"git {command}")
    assert "hint: devs undo --git" in bare.devs("undo", status=1).err
    assert bare.git("status", "--short") == ""


def test_the_hint_of_bisect_works_after_a_rebase(bare):
    agent = with_teammate(bare, {"f": LINES, "a": "good"})
    agent.shell("echo bad > a; git commit -qam work")
    agent.shell("git rebase up")
    paste(bare, bare.devs("bisect", "--", "grep", "-q", "good", "a").out, "To take it back: ")
    assert bare.read("a") == "good" and bare.git("status", "--short") == " M a\n"


@pytest.mark.parametrize("how", ["undo", "restore"])
@pytest.mark.parametrize("later", ["mv x y", "mkdir d; mv x d/y; mv d e", "mv x a", "echo more >> x", "rm x"])
def test_the_only_copy_stays_on_disk_whatever_follows_its_move(bare, later, how):
    agent = begin(bare, {".devsignore": "data/\n", "data/x": "only copy", "a": "1"})
    os.utime(bare / "data/x", (1, 1))
    first = agent.shell("mv data/x x")
    agent.shell(later)
    said = bare.devs(*(("undo", "--turn") if how == "undo" else ("restore", first, "--before")), status=3).out
    assert "only copy" in said and (bare.read("x"), bare.read("a")) == ("only copy", "1")
    assert not (bare / "y").exists()


def test_the_only_copy_stays_when_it_was_moved_over_a_recorded_file(bare):
    agent = begin(bare, {".devsignore": "data/\n", "data/x": "only copy", "a": "1"})
    os.utime(bare / "data/x", (1, 1))
    agent.shell("mv data/x a")
    said = bare.devs("undo", status=3).out
    assert bare.read("a") == "only copy"
    paste(bare, said, "to delete it: ")
    assert bare.read("a") == "1"


def test_no_second_copy_is_left_when_the_vault_puts_the_file_back(bare):
    bare.write({"data/x": "only copy"})
    os.utime(bare / "data/x", (1, 1))
    agent = begin(bare, {".gitignore": "data/\n"})
    before = bare.tree()
    agent.shell("mv data/x x")
    agent.shell("mv x y")
    bare.devs("undo", "--turn")
    assert bare.tree() == before


def test_a_file_rewritten_through_a_temporary_one_is_undone(bare):
    agent = begin(bare, {"a": "1"})
    agent.shell("echo 2 > tmp && mv tmp a; echo new > tmp && mv tmp b")
    agent.shell("echo 3 | tee -a a b")
    bare.devs("undo", "--turn")
    assert bare.read("a") == "1" and not (bare / "b").exists()


@contextmanager
def writer(project, name):
    script = "import sys\nlog = open(sys.argv[1], 'a', 1)\nfor line in sys.stdin: log.write(line); print(flush=True)"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen([sys.executable, "-c", script, name], cwd=project.root, **pipes) as process:

        def write(line):
            process.stdin.write(f"{line}\n")
            process.stdout.readline()

        yield write


def test_a_log_that_has_grown_since_is_no_conflict(bare):
    agent = begin(bare, {"a": "1", "log": ""})
    with writer(bare, "log") as write:
        with agent.call(command="make"):
            write("during")
            bare.write({"a": "2"})
        write("later")
        assert "open for writing" in bare.devs("undo", status=3).out
    assert (bare.read("a"), bare.read("log")) == ("1", "during\nlater\n")


@pytest.mark.parametrize("how", ["undo", "restore"])
def test_a_file_that_a_process_is_writing_is_left_and_named(bare, how):
    agent = begin(bare, {"a": "1", "sub/log": ""})
    with writer(bare, "sub/log") as write:
        with agent.call(command="make"):
            write("during")
            bare.write({"a": "2"})
        command = ("undo",) if how == "undo" else ("restore", bare.last_step(), "--before")
        assert "open for writing" in bare.devs(*command, "--dry-run", status=3).out
        said = bare.devs(*command, status=3, cwd=bare / "sub").out
        write("after")
    assert (bare.read("a"), bare.read("sub/log")) == ("1", "during\nafter\n")
    if how == "undo":
        paste(bare, said, "written since: ", cwd=bare / "sub")
    else:
        bare.devs(*command)
    assert bare.read("sub/log") == ""


def test_hard_links_within_the_project_stay_linked(bare):
    bare.write({"a": "1\n", "sub/keep": ""})
    bare.sh("ln a b; ln a sub/c")
    begin(bare, {}).shell("echo 2 >> a")
    assert "link" not in bare.devs("undo").out
    assert bare.read("sub/c") == "1\n" and (bare / "a").stat().st_nlink == 3


@pytest.mark.parametrize("command", ["echo 2 >> a", "rm a"])
def test_a_hard_link_that_cannot_be_kept_is_named(bare, command):
    bare.write({"a": "1\n"})
    bare.sh("ln a ../elsewhere")
    begin(bare, {}).shell(command)
    assert "hard-linked" in bare.devs("undo").out and bare.read("a") == "1\n"


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_root_brings_files_back_to_their_owners(bare):
    agent = begin(bare, {"d/same": "1", "d/other": "1", "d/roots": "1", "edited": "1"})
    bare.sh("ln -s same d/link; chown -hR 1000:1000 d edited; chown 7:8 d/other; chown 0:0 d/roots; chmod u+s d/other")
    listing = "stat -c '%n %u:%g %a' d d/* edited"
    before = bare.sh(listing)
    agent.shell("rm -r d; echo 2 > edited")
    bare.devs("undo")
    assert bare.sh(listing) == before


def test_a_read_only_folder_stays_read_only(bare):
    agent = begin(bare, {"d/a": "1"})
    bare.sh("chmod 555 d")
    agent.shell("echo 2 > d/a")
    outcome = bare.devs("undo", status=None)
    assert (bare / "d").stat().st_mode & 0o777 == 0o555
    assert (outcome.status, bare.read("d/a")) == ((0, "1") if os.geteuid() == 0 else (3, "2\n"))
    assert "d/a" in outcome.out


@pytest.mark.parametrize("first", ["mv data/x x && echo done", "mv data/x a"])
def test_the_only_copy_outlasts_undoing_its_moves_one_by_one(bare, monkeypatch, first):
    monkeypatch.setenv("DEVS_PROTECT", "false")
    agent = begin(bare, {".gitignore": "data/\n", "data/x": "only copy", "a": "1"})
    name = first.split()[2]
    agent.shell(first)
    agent.shell(f"mv {name} y")
    bare.devs("undo")
    assert "only copy" in bare.devs("undo", status=3).out
    assert bare.read(name) == "only copy"


def test_a_restore_keeps_a_file_that_was_moved_out_of_a_renamed_ignored_folder(bare):
    agent = begin(bare, {".gitignore": "data/\n", "data/x": "only copy"})
    first = agent.shell("mv data public")
    agent.shell("mv public/x z")
    bare.devs("restore", first, "--before")
    assert bare.read("public/x") == "only copy"
