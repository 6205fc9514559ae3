"""Keeping part of an edit: `undo --lines`, `undo -p` and `undo --prompt`."""

import os
import pty
import random
import shlex

import pytest

from devs.core import ConflictError, Recorder
from devs.core.diff.merge import merge_bytes
from support.quick import QuickAgent, told

ROUNDS = int(os.environ.get("HUNK_ROUNDS", "15"))  # for each seed
OLD = "".join(f"line {number}\n" for number in range(1, 31))


def changed(*numbers):
    return "".join(f"{'LINE' if number in numbers else 'line'} {number}\n" for number in range(1, 31))


@pytest.fixture
def agent(bare):
    bare.init({"app.py": OLD})
    agent = QuickAgent(bare)
    agent.prompt("Shout")
    return agent


def marks(project, step):
    shown = project.json("show", step)
    return shown["undone"], shown["partly_undone"]


def test_one_hunk_goes_then_the_rest_and_redo_brings_each_back(bare, agent):
    step = agent.write("app.py", changed(3, 5, 20))
    bare.devs("undo", "--lines", "app.py:4-5")
    assert (bare.read("app.py"), marks(bare, step)) == (changed(3, 20), (False, True))
    assert "LINE 5" not in bare.devs("diff", "--turn").out
    assert "app.py:5" in told(agent.prompt("Go on"))
    assert bare.json("why", "app.py:5")["origins"][0]["source"] == "initial"
    bare.devs("undo")
    assert (bare.read("app.py"), marks(bare, step)) == (OLD, (True, False))
    bare.devs("redo")
    assert (bare.read("app.py"), marks(bare, step)) == (changed(3, 20), (False, True))
    bare.devs("redo")
    assert (bare.read("app.py"), marks(bare, step)) == (changed(3, 5, 20), (False, False))


def test_lines_are_counted_on_disk_and_later_edits_stay(bare, agent):
    agent.write("app.py", changed(3, 20))
    bare.write({"app.py": "mine\n" * 5 + changed(3, 20)})
    assert "devs why app.py:20" in bare.devs("undo", "--lines", "app.py:20", status=1).err
    bare.devs("undo", "--lines", "app.py:25", "--dry-run")
    bare.devs("undo", "--lines", "app.py:25")
    assert bare.read("app.py") == "mine\n" * 5 + changed(3)


def test_a_conflict_elsewhere_in_the_file_does_not_stand_in_the_way(bare, agent):
    step = agent.write("app.py", changed(3, 20))
    bare.write({"app.py": changed(3, 20).replace("LINE 3", "mine")})
    bare.devs("undo", "--lines", "app.py:20")
    assert (bare.read("app.py"), marks(bare, step)) == (OLD.replace("line 3\n", "mine\n"), (False, True))


def test_a_hunk_beside_a_later_edit_can_go_and_so_can_the_rest(bare, agent):
    def with_mine(text):
        return text.replace("line 4\n", "mine\n").replace("line 21\n", "also mine\nline 21\n")

    agent.write("app.py", changed(3, 10, 20))
    bare.write({"app.py": with_mine(changed(3, 10, 20))})
    assert [hunk["start"] for hunk in bare.json("review", "--hunks")["files"][0]["hunks"]] == [3, 10, 20]
    bare.devs("undo", "--lines", "app.py:3")
    assert bare.read("app.py") == with_mine(changed(10, 20))
    bare.devs("undo")
    assert bare.read("app.py") == with_mine(OLD)
    bare.devs("redo")
    assert bare.read("app.py") == with_mine(changed(10, 20))


@pytest.mark.parametrize(
    ("old", "agents", "mine"), [("a\nb", "a\nB\n", "a\nB\nmine\n"), ("a\nb\nc\n", "a\nc\n", "a\nmine\nc\n")]
)
def test_a_hunk_with_no_clear_place_beside_a_later_edit_is_refused(bare, agent, old, agents, mine):
    bare.write({"file": old})
    agent.write("file", agents)
    bare.write({"file": mine})
    bare.devs("undo", "--lines", "file:1-3", status=1)
    assert bare.read("file") == mine


def test_changes_that_only_touch_are_both_applied():
    chance = random.Random(0)
    for _ in range(300):
        # For each line of the base, which side changes it, and into how many lines.
        edits = [(chance.choice("ot-"), chance.randint(0, 2)) for _ in range(8)]
        base, ours, theirs, both = (
            "".join(
                f"{side}{n}\n" * count if side in sides else f"{n}\n" for n, (side, count) in enumerate(edits)
            ).encode()
            for sides in ("", "o", "t", "ot")
        )
        assert merge_bytes(base, ours, theirs, may_touch=True)[:2] == (both, [])


def test_only_the_step_that_wrote_the_lines_is_marked(bare, agent):
    first, second = agent.write("app.py", changed(3)), agent.write("app.py", changed(3, 20))
    hint = bare.devs("undo", "--lines", "app.py:3", status=1).err.partition("hint: devs ")[2]
    bare.devs(*shlex.split(hint))
    assert (bare.read("app.py"), marks(bare, first), marks(bare, second)) == (
        changed(20),
        (True, False),
        (False, False),
    )


@pytest.mark.parametrize(
    "lines", ["app.py", "app.py:9-2", "app.py:0", "app.py:900", "none.py:1", "../x:1", "app.py:10"]
)
def test_lines_that_cannot_be_meant_get_a_cause_and_a_hint(bare, agent, lines):
    agent.write("app.py", changed(3))
    refusal = bare.devs("undo", "--turn", "--lines", lines, status=None)
    assert refusal.status in (1, 2) and "hint: " in refusal.err
    assert bare.read("app.py") == changed(3)


def test_a_prompt_is_undone_without_the_turns_after_it(bare, agent):
    prompt, step = bare.last_step("prompt"), agent.write("app.py", changed(3))
    agent.prompt("Again")
    agent.write("app.py", changed(3, 20))
    assert f"devs undo --prompt {prompt}" in bare.devs("undo", "--prompt", step, status=1).err
    bare.devs("undo", "--prompt", prompt)
    assert bare.read("app.py") == changed(20)


def test_hunks_are_chosen_one_by_one_on_a_terminal(bare, agent):
    agent.write("app.py", changed(3, 10, 20))
    agent.write("new/file.py", "new\n")
    assert "devs review --hunks" in bare.spawn("undo", "-p", status=1, input=b"y\n").err
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"n\n?\ny\nn\ny\n")
    asked = bare.spawn("undo", "--turn", "-p", stdin=terminal).err
    os.close(keyboard), os.close(terminal)
    assert "+LINE 10" in asked and "(4/4)" in asked
    assert bare.read("app.py") == changed(3, 20) and not (bare / "new").exists()


def test_a_hunk_that_moved_while_the_person_chose_is_refused(bare, agent):
    agent.write("app.py", changed(3, 5))

    def choose(hunks):
        bare.write({"app.py": "a\nb\n" + changed(3, 5)})
        return hunks[1:]

    with Recorder.open(bare.root) as recorder:
        assert recorder.history.undo(choose=lambda hunks: []).step is None
        with pytest.raises(ConflictError):
            recorder.history.undo(choose=choose)
    assert bare.read("app.py") == "a\nb\n" + changed(3, 5)


def _random_edit(chance, lines):
    lines = list(lines)
    for _ in range(chance.randint(1, 5)):
        at = chance.randint(0, len(lines))
        lines[at : at + chance.randint(0, 2)] = _random_lines(chance, chance.randint(0, 2))
    return lines


def _random_lines(chance, count):
    """Many are alike, which is where a merge would go astray."""
    return [chance.choice(["\n", "}\n", "x\r\n", f"{chance.random()}\n"]) for _ in range(count)]


def _applied(old, hunks, kept):
    """The old file with some hunks applied, worked out from their patches alone."""
    result, position, shift = [], 0, 0
    for hunk in hunks:
        start = hunk.start - 1 - shift
        body = hunk.patch.replace("\n\\ No newline at end of file\n", "\0\n").split("\n")[1:]
        added = [(line[1:] + "\n").removesuffix("\0\n") for line in body if line.startswith("+")]
        result += old[position:start] + (added if hunk in kept else old[start : start + hunk.removed])
        position, shift = start + hunk.removed, shift + hunk.added - hunk.removed
    return "".join(result + old[position:])


def _hunks(recorder):
    return [hunk for file in recorder.review(turn=True, hunks=True).files for hunk in file.hunks]


@pytest.mark.parametrize("seed", range(3))
def test_undoing_any_subset_of_hunks_equals_applying_the_others_to_the_old_file(project, seed):
    chance, agent = random.Random(seed), QuickAgent(project)
    with Recorder.open(project.root) as recorder:
        for _ in range(ROUNDS):
            lines = old = _random_lines(chance, chance.randint(1, 40)) + ["end"] * chance.randint(0, 1)
            project.write({"file": "".join(old)})
            agent.prompt("Edit it")
            for _ in range(chance.randint(1, 3)):
                lines = _random_edit(chance, lines)
                with agent.call():
                    project.write({"file": "".join(lines)})
            states = ["".join(lines)]
            while len(states) < 3 and (hunks := _hunks(recorder)):
                assert _applied(old, hunks, hunks) == states[-1]
                taken = chance.sample(hunks, chance.randint(1, len(hunks)))
                recorder.history.undo(turn=True, lines=[hunk.lines for hunk in taken])
                states.append(_applied(old, hunks, [hunk for hunk in hunks if hunk not in taken]))
                assert project.read("file") == states[-1]
            if states[-1] != "".join(old):
                recorder.history.undo(turn=True)
                states.append("".join(old))
            assert project.read("file") == states.pop()
            while states:
                recorder.history.redo()
                assert project.read("file") == states.pop()
