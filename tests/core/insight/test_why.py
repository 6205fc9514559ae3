import os
import random
import shlex
import sys
import time
from itertools import count

import pytest

from devs.core import DevsError, Recorder
from devs.core.diff.lines import opcodes
from devs.core.insight.matching import shared_lines

GIT = "git -c user.name=Test -c user.email=test@example.com"


def steps(recorder, path="f", **options):
    return [line.step for line in recorder.insight.why(path, **options).lines]


def sources(recorder, path="f"):
    result = recorder.insight.why(path)
    by_step = {origin.step: origin.source for origin in result.origins}
    return ["git" if line.from_git else by_step[line.step] for line in result.lines]


def test_each_line_has_its_step_agent_and_prompt(project, recorder, session, act):
    session.prompt("Write the start")
    first = act({"f": "a\nb\n"})
    project.write({"f": "a\nb\nmine\n"})
    session.prompt("Change b")
    second = act({"f": "a\nB\nmine\n"})
    result = recorder.insight.why("f")
    assert [(line.text, line.step) for line in result.lines[:2]] == [("a", first), ("B", second)]
    assert [(o.source, o.agent, o.prompt) for o in result.origins] == [
        ("agent", "claude", "Change b"),
        ("user", None, None),
        ("agent", "claude", "Write the start"),
    ]
    assert steps(recorder, line=2) == [second]
    assert steps(recorder, at=first) == [first, first]


def test_line_numbers_are_those_on_disk(project, recorder, act):
    step = act({"f": "a\nb\n"})
    project.write({"f": "new\na\nb\n"})
    assert steps(recorder) == [None, step, step]


def test_it_sees_through_undo_redo_and_restore(recorder, act):
    first = act({"f": "a\n1\n2\n3\nz\n"})
    second = act({"f": "A\n1\n2\n3\nz\n"})
    third = act({"f": "A\n1\n2\n3\nZ\n"})
    recorder.history.undo(second)
    assert steps(recorder) == [first] * 4 + [third]
    recorder.history.redo()
    assert steps(recorder) == [second, first, first, first, third]
    act("rm f")
    assert recorder.insight.why("f").deleted
    recorder.history.restore(second)
    assert steps(recorder) == [second] + [first] * 4


def test_a_line_written_again_belongs_to_the_step_that_wrote_it_again(recorder, act):
    first = act({"f": "a\nb\n"})
    act({"f": "a\n"})
    again = act({"f": "a\nb\n"})
    assert steps(recorder) == [first, again]


def test_it_follows_renames(recorder, session, act):
    first = act({"f": "one\ntwo\nthree\n", "other": "x\n"})
    act("mkdir d && mv f d/g")
    edited = act("mv d/g h && echo four >> h")
    assert steps(recorder, "h") == [first] * 3 + [edited]
    act("mv h other")
    session.prompt("Rename it in two calls")
    act("cp other last")
    act("rm other")
    assert steps(recorder, "last") == [first] * 3 + [edited]
    assert [origin.path for origin in recorder.insight.why("last").origins] == ["h", "f"]


def test_it_sees_through_switching_branch_merging_and_stashing(project, recorder, act):
    base = act({"f": "a\n1\n2\n3\nz\n", ".gitignore": ".devs\n"})
    project.commit()
    side = act(f"git switch -qc side && sed -i s/a/side/ f && {GIT} commit -qam side")
    assert sources(recorder)[0] == "agent"
    act("git switch -q main")
    main = act(f"sed -i s/z/main/ f && {GIT} commit -qam main")
    project.git("switch", "-q", "side")
    recorder.history.snapshot()
    assert steps(recorder) == [side] + [base] * 4
    act(f"{GIT} merge -q main -m merge")
    assert steps(recorder) == [side, base, base, base, main]
    extra = act("echo extra >> f")
    act(f"{GIT} stash -q")
    act(f"{GIT} stash pop -q")
    assert steps(recorder) == [side, base, base, base, main, extra]


@pytest.mark.parametrize(
    ("command", "by_agent", "expected"),
    [
        ("git merge -q theirs", True, ["initial", "initial", "git"]),
        ("git merge -q theirs", False, ["initial", "initial", "git"]),
        ("git switch -q theirs && sed -i s/old/own/ f", False, ["user", "initial", "git"]),
        (f"sed -i s/old/own/ f && {GIT} commit -qam own && {GIT} rebase -q theirs", True, ["agent", "initial", "git"]),
        (f"{GIT} cherry-pick theirs && sed -i s/old/own/ f && {GIT} commit -qam x", True, ["agent", "initial", "git"]),
    ],
)
def test_only_the_lines_that_git_brought_are_called_that(bare, command, by_agent, expected):
    bare.write({"f": "old\nmiddle\n"})
    bare.commit()
    bare.init()
    bare.sh(f"git switch -qc theirs && echo theirs >> f && {GIT} commit -qam theirs && git switch -q main")
    with Recorder.open(bare.root) as recorder:
        if by_agent:
            with recorder.session("claude").tool("Bash"):
                bare.sh(command)
        else:
            bare.sh(command)
            recorder.history.snapshot()
        assert sources(recorder) == expected
    assert "  git  " in bare.devs("why", "f:3").out


def test_a_line_keeps_its_writer_when_git_merges_it_into_a_renamed_file(project, recorder, session, act):
    session.prompt("Rename on one branch, and edit on the other")
    base = act({"f": "one\ntwo\nthree\nfour\n"})
    project.commit()
    side = act(f"git switch -qc side && git mv f g && echo five >> g && {GIT} commit -qam side")
    act("git switch -q main")
    main = act(f"sed -i s/one/ONE/ f && {GIT} commit -qam main")
    act(f"{GIT} merge -q side -m merge")
    assert steps(recorder, "g") == [main, base, base, base, side]


def test_a_worktree_inherits_lines_of_a_file_that_has_moved_on(project, act, tmp_path):
    first = act({"f": "a\nb\n"})
    second = act(f"git init -q && echo c >> f && git add f && {GIT} commit -qm work && sed -i s/a/uncommitted/ f")
    project.git("worktree", "add", "-q", tmp_path / "tree")
    with Recorder.open(tmp_path / "tree") as other:
        other.history.snapshot()
        assert steps(other) == [first, first, second]


def test_it_follows_lines_into_a_workspace_and_back(project, recorder, act, tmp_path):
    base = act({"f": "a\n1\n2\n3\nz\n"})
    project.devs("workspace", "create", "other", tmp_path / "other")
    ours = act({"f": "A\n1\n2\n3\nz\n"})
    with Recorder.open(tmp_path / "other") as other:
        with other.session("codex").tool("shell") as theirs:
            (tmp_path / "other" / "f").write_text("a\n1\n2\n3\nZ\n")
        assert steps(other) == [base] * 4 + [theirs.step]
    project.devs("merge", "other")
    assert steps(recorder) == [ours, base, base, base, theirs.step]


def test_after_gc_it_says_at_or_before(project, recorder, act, monkeypatch):
    first = act({"f": "a\n"})
    recorder.history.snapshot("kept")
    act({"f": "a\nb\n"})
    third = act({"f": "a\nb\nc\n"})
    next_month = time.time() + 30 * 86400
    monkeypatch.setattr(time, "time", lambda: next_month)
    last = act({"f": "a\nb\nc\nd\n"})
    project.devs("gc")
    found = [(line.step, line.exact) for line in recorder.insight.why("f").lines]
    assert found == [(first, True), (third, False), (third, False), (last, True)]
    assert f"at or before step {third}" in project.devs("why", "f:2").out


def test_after_gc_a_renamed_file_is_not_taken_for_a_new_one(project, recorder, act, monkeypatch):
    act({"f": "one\ntwo\nthree\n"})
    moved = act("mv f g && echo four >> g && echo new > h")
    next_month = time.time() + 30 * 86400
    monkeypatch.setattr(time, "time", lambda: next_month)
    project.devs("gc")
    assert {(line.step, line.exact) for line in recorder.insight.why("g").lines} == {(moved, False)}
    assert recorder.insight.why("h").lines[0].exact


def test_the_quick_matching_keeps_as_many_unique_lines_as_a_full_comparison():
    chance = random.Random(1)
    for _ in range(200):
        old = [b"%d" % number for number in range(chance.randint(0, 400))]
        new = list(old)
        for edit in range(chance.randint(0, 5)):
            start = chance.randint(0, len(new))
            new[start : start + chance.choice((0, 2, 150))] = [
                b"%d %d" % (edit, n) for n in range(chance.choice((0, 2, 150)))
            ]
        cut = chance.randint(0, len(new))
        new[cut : cut + 60] = new[cut + 15 : cut + 60] + new[cut : cut + 15]
        runs = list(shared_lines(old, new))
        assert all(old[i : i + length] == new[j : j + length] for i, j, length in runs)
        kept = sum(end - start for tag, start, end, _, _ in opcodes(old, new) if tag == "equal")
        assert sum(length for _, _, length in runs) == kept


@pytest.mark.parametrize(
    ("path", "line", "complaint"),
    [
        (".env", None, "is private"),
        ("blob", None, "is binary"),
        ("d", None, "is a folder"),
        ("nothing", None, "not among the recorded"),
        ("../outside", None, "outside the workspace"),
        ("d/f", 0, "no line 0"),
        ("d/f", 2, "no line 2"),
        ("d/f", (2, 1), "backwards"),
    ],
)
def test_what_cannot_be_answered_is_refused(recorder, act, path, line, complaint):
    act({".env": "KEY=value\n", "blob": b"\0\1", "d/f": "a\n"})
    with pytest.raises(DevsError, match=complaint):
        recorder.insight.why(path, line)


@pytest.mark.parametrize("seed", range(4))
def test_it_agrees_with_git_blame(project, recorder, act, seed):
    chance, numbers = random.Random(seed), count()

    def fresh(most):
        return [f"line {next(numbers)} {chance.getrandbits(64):x}\n" for _ in range(chance.randint(0, most))]

    project.write({".gitignore": ".devs\n"})
    name, lines = "f", [line for _ in range(30) for line in fresh(5)]
    for _ in range(25):
        for _ in range(chance.randint(1, 3)):
            start = chance.randint(0, len(lines))
            lines[start : start + chance.randint(0, 3)] = fresh(4)
        new_name = f"d{next(numbers)}/f" if chance.random() < 0.2 else name
        with recorder.session("claude", "one").tool("Bash") as call:
            (project / name).unlink(missing_ok=True)
            project.write({(name := new_name): "".join(lines)})
        project.commit(str(call.step))
    blamed = project.git("blame", "--line-porcelain", name).splitlines()
    assert steps(recorder, name) == [int(line.split()[1]) for line in blamed if line.startswith("summary ")]


@pytest.mark.parametrize("asked", ["my notes.txt:9", "my notes.txt:2-1", "my image", "my folder"])
def test_a_hint_works_when_pasted_in_a_subfolder(bare, asked):
    bare.init({"sub/my notes.txt": "1\n2\n", "sub/my image": b"\0", "sub/my folder/a": "1"})
    devs = f"cd sub && PATH={shlex.quote(os.path.dirname(sys.executable))}:$PATH && "
    hint = bare.sh(f"{devs}devs why '{asked}' 2>&1 | sed -n 's/^hint: //p'")
    assert hint.startswith("devs ") and "error" not in bare.sh(f"{devs}{hint.strip()} 2>&1")
