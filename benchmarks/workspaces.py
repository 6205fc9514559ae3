"""`workspace create` against `git worktree add`, and exporting one more step after a short and a long history.

Give `small` to leave out the whole kernel.
"""

import shutil
import statistics
import sys
from pathlib import Path

from benchmarks.harness import DEVS, add_history, copy_tree, report, run, scratch, side_by_side, timed
from devs.core import Recorder

GIT = ("git", "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com", "-c", "gc.auto=0")


def make_repository(project: Path) -> None:
    for command in (("init", "-q", "-b", "main"), ("add", "-A"), ("commit", "-q", "-m", "start")):
        run(*GIT, *command, cwd=project)
    run(DEVS, "init", "--no-hooks", cwd=project)


def creating(top: Path, *, large: bool) -> None:
    project = copy_tree(top / "project", large=large)
    make_repository(project)
    ours, gits = [], []
    for number in range(1 if large else 3):
        # Neither may pay for flushing what the other wrote.
        run("sync")
        ours.append(timed(lambda n=number: run(DEVS, "workspace", "create", f"w{n}", f"../w{n}", cwd=project)))
        run("sync")
        gits.append(timed(lambda n=number: run(*GIT, "worktree", "add", "-q", f"../g{n}", cwd=project)))
    name = f"workspace create / git worktree add, {'78,000' if large else '6,000'} files"
    report(name, statistics.median(ours), statistics.median(gits), at_most=1.5)
    joining = timed(lambda: run(DEVS, "log", cwd=top / "g0"))
    report("  a worktree's first command / git worktree add", joining, statistics.median(gits))


def exporting(top: Path) -> None:
    def with_history(name: str, steps: int, events: int) -> Path:
        project = top / name
        project.mkdir()
        (project / "counter").write_text("start\n")
        make_repository(project)
        add_history(project, events)
        with Recorder.open(project) as recorder, recorder.session("claude") as session:
            for number in range(steps):
                with session.tool("Bash", {"command": "count"}):
                    (project / "counter").write_text(f"{number}\n")
        run(DEVS, "git", "export", cwd=project)
        return project

    def one_more(project: Path) -> None:
        with (project / "counter").open("a") as file:
            file.write("more\n")
        run(DEVS, "git", "export", cwd=project)

    long, short = with_history("long", 1000, 20_000), with_history("short", 10, 0)
    times = side_by_side(lambda: one_more(long), lambda: one_more(short), rounds=7)
    report("export one more step: after 1,000 commits / after 10", *times, at_most=1.2)


if __name__ == "__main__":
    if not shutil.which("git"):
        sys.exit("this benchmark needs git")
    with scratch() as folder:
        exporting(folder)
    for large in (False,) if "small" in sys.argv[1:] else (False, True):
        with scratch() as folder:
            creating(folder, large=large)
