"""`review` of a long session against `git diff` of the same change, and again after a million events."""

import random
from pathlib import Path

from benchmarks.harness import add_history, report, run, scratch, side_by_side
from benchmarks.insight import repeat_history
from devs.core import Recorder

FILES, LINES, CALLS = 100, 300, 500


def worked_on(root: Path, events: int) -> str:
    """A session that reads, edits and tests, after this many other events. A fifth of the files are tests."""
    chance = random.Random(0)

    def line() -> str:
        if chance.random() < 0.2:
            return chance.choice(("\n", "\n", "    return result\n", f"def test_{chance.getrandbits(24)}():\n"))
        return f"    value_{chance.getrandbits(24)} = compute({chance.getrandbits(40)})\n"

    names = [f"test_{number}.py" if number % 5 == 0 else f"module_{number}.py" for number in range(FILES)]
    files = {name: [line() for _ in range(LINES)] for name in names}
    root.mkdir()
    run("git", "init", "-qb", "main", cwd=root)
    Recorder.init(root)
    add_history(root, 1000)
    repeat_history(root, events)
    for name, lines in files.items():
        (root / name).write_text("".join(lines))
    run("git", "add", "-A", cwd=root)
    run("git", "-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-qm", "base", cwd=root)
    edited = iter(names * CALLS)
    with Recorder.open(root) as recorder, recorder.session("claude") as session:
        for number in range(CALLS):
            if number % 50 == 0:
                session.prompt(f"Change {number}")
            if number % 10 == 9:
                command = f"pytest -q {chance.choice(names[::5])} 2>&1 | tail -20"
                with session.tool("Bash", {"command": command}, command=command) as call:
                    call.output = "tests/test_app.py ........\n" * 19 + "152 passed in 1.20s\n"
            elif number % 10 in (0, 5):
                with session.tool("Read", {"file_path": names[0]}, effect="read") as call:
                    call.output = "".join(files[names[0]])
            else:
                lines = files[name := next(edited)]
                start = chance.randrange(len(lines))
                lines[start : start + chance.randint(0, 4)] = [line() for _ in range(chance.randint(1, 8))]
                with session.tool("Edit", {"file_path": name}, effect="edit", paths=[name]):
                    (root / name).write_text("".join(lines))
        return session.id


def review(root: Path, session: str) -> None:
    """On a recorder of its own, so that nothing is remembered from the last round."""
    with Recorder.open(root) as recorder:
        assert len(recorder.review(session=session).files) == FILES


if __name__ == "__main__":
    with scratch() as folder:
        short, long = folder / "short", folder / "long"
        in_short, in_long = worked_on(short, 1000), worked_on(long, 1_000_000)
        ours, later, opening, diff, start_up = side_by_side(
            lambda: review(short, in_short),
            lambda: review(long, in_long),
            lambda: Recorder.open(short).close(),
            lambda: run("git", "diff", cwd=short),
            lambda: run("git", "--version"),
        )
        report(f"review / git diff, {CALLS} calls over {FILES} files", ours - opening, diff - start_up, at_most=3)
        report("the same after 1,000,000 events", later - opening, diff - start_up, at_most=3)
