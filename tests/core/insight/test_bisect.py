import os
import shlex
import signal
import subprocess
import tempfile
import time
from hashlib import sha256

import pytest

from support.agent import DEVS

CHECK = ("sh", "-c", "! grep broken app")


@pytest.fixture(autouse=True)
def copies(tmp_path, monkeypatch):
    folder = tmp_path / "copies"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", None)
    yield folder
    assert not list(folder.iterdir())


@pytest.fixture
def history(session, act):
    """Steps that each write the next state of `app`."""

    def make(*states):
        session.prompt("Tidy the app")
        return [act({"app": f"{state} {number}\n"}) for number, state in enumerate(states)]

    return make


@pytest.mark.parametrize("at", [1, 4, 11])
def test_it_finds_the_step_and_touches_nothing(project, history, at):
    steps = history(*["fine"] * at, *["broken"] * (12 - at))
    before = project.tree()
    found = project.json("bisect", "--good", steps[0], "--", "sh", "-c", "! grep broken app && rm app && touch litter")
    undo = f"devs undo {steps[at]}" + (" --markers" if steps[at + 1 :] else "")  # later steps rewrote the line
    assert (found["step"], found["prompt"], found["undo"]) == (steps[at], "Tidy the app", undo)
    assert [trial["step"] for trial in found["trials"][:2]] == [steps[-1], steps[0]]
    assert len(found["trials"]) <= 6
    assert project.tree() == before


def test_it_ends_with_the_prompt_the_diff_and_the_undo(project, history):
    steps = history("fine", "broken")
    out = project.devs("bisect", "--", *CHECK).out
    assert "Tidy the app" in out and "-fine 0\n+broken 1" in out
    project.devs(*out.splitlines()[-1].partition("devs ")[2].split())
    assert project.read("app") == "fine 0\n" and f"Step {steps[1]} broke it" in out


def test_without_a_good_step_it_finds_the_latest_break(project, history):
    steps = history("fine", *["broken"] * 8, "fine", "fine", "broken", "broken")
    assert project.json("bisect", "--", *CHECK)["step"] == steps[-2]


def test_an_edit_that_is_not_recorded_yet_can_be_the_cause(project, history):
    history("fine")
    project.write({"app": "broken\n"})
    assert project.json("bisect", "--", *CHECK)["culprit"]["kind"] == "outside"


def test_skipped_and_pruned_states_widen_the_answer(project, recorder, history):
    project.sound = False
    steps = history("fine", "skip", "fine", "skip", "pruned", "broken")
    recorder._store.db.execute("DELETE FROM contents WHERE sha256 = ?", (sha256(b"pruned 4\n").digest(),))
    found = project.json("bisect", "--", "sh", "-c", "grep skip app && exit 125; ! grep broken app", status=3)
    assert (found["step"], found["suspects"]) == (None, steps[3:])


def test_the_search_for_a_good_step_comes_back_from_untestable_ones(project, history):
    steps = history(*["skip"] * 3, "fine", *["broken"] * 5)
    check = "test -e app && ! grep skip app || exit 125; ! grep broken app"
    assert project.json("bisect", "--", "sh", "-c", check)["step"] == steps[4]


def test_both_ends_are_checked(project, history):
    steps = history("fine", "broken", "broken")
    assert "passes at step" in project.devs("bisect", "--", "true", status=1).err
    assert "fails too" in project.devs("bisect", "--good", steps[1], "--", *CHECK, status=1).err
    assert "no state that was tried passes" in project.devs("bisect", "--", "false", status=1).err
    assert "cannot run no-such-program" in project.devs("bisect", "--", "no-such-program", status=1).err
    assert "sh -c 'make && ./check'" in project.devs("bisect", "--", "make && ./check", status=1).err
    backwards = ("--good", steps[2], "--bad", steps[0])
    assert "must come before" in project.devs("bisect", *backwards, "--", "true", status=1).err


def test_ignored_folders_are_lent_only_on_request(project, history):
    project.write({"node_modules/tool": "x"})
    steps = history("fine", "broken")
    check = ("--", "sh", "-c", "cat node_modules/tool && ! grep broken app")
    assert "--link node_modules" in project.devs("bisect", *check, status=1).err
    assert project.json("bisect", "--link", "node_modules", *check)["step"] == steps[1]
    assert project.read("node_modules/tool") == "x"
    for path in ("app", ".", ".devs", "missing"):
        assert "cannot link" in project.devs("bisect", "--link", path, *check, status=1).err


def test_the_links_that_are_suggested_work_from_where_the_user_is(project, history):
    project.write({".gitignore": "my deps/\n", "my deps/tool": "x", "vendor/recorded": "x", "sub/x": "x"})
    steps = history("fine", "broken")
    check = ("--", "sh", "-c", "cat '../my deps/tool' && ! grep broken ../app")
    hint = project.devs("bisect", "-C", "sub", *check, status=1).err.rpartition("ignored:")[2]
    assert project.json("bisect", "-C", "sub", *shlex.split(hint), *check)["step"] == steps[1]


def test_an_absolute_link_leads_to_the_copy(project, act, history):
    act(f"mkdir sub && ln -s {project.root}/app sub/alias")
    steps = history("fine", "broken")
    found = project.json("bisect", "-C", "sub", "--", "sh", "-c", "echo >> alias; ! grep broken alias")
    assert (found["step"], project.read("app")) == (steps[1], "broken 1\n")


def test_a_hang_counts_as_a_failure(recorder, history):
    steps = history("fine", "broken")
    found = recorder.insight.bisect(["sh", "-c", "! grep broken app || sleep 60"], timeout=1)
    assert (found.step, found.trials[0].note) == (steps[1], "timed out after 1 s")


def test_being_stopped_ends_the_command_and_removes_the_copy(project, history, tmp_path):
    history("fine", "broken")
    marker = tmp_path / "pid"
    script = f"echo $$ > {marker}.new; mv {marker}.new {marker}; exec sleep 60"
    with subprocess.Popen([DEVS, "bisect", "--", "sh", "-c", script], cwd=project.root) as process:
        while not marker.exists() and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(signal.SIGTERM)
    with pytest.raises(ProcessLookupError):
        os.kill(int(marker.read_text()), 0)
