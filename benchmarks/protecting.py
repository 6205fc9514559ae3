"""What the vault adds to a step that touches nothing in it, and what undoing a deletion of data costs.

scripts/bench protecting
"""

import os
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import apsw

from benchmarks.harness import DEVS, report, run, scratch, side_by_side, timed
from benchmarks.recording import Agent, resident
from devs.core import Recorder

_GIT = ("git", "-c", "user.name=Bench", "-c", "user.email=bench@example.com")


def make_project(root: Path) -> None:
    """With 500 sources, 100,000 files of node_modules, 20,000 of ignored data, a 200 MB database and 5,000 refs."""
    for top, files in (("src", 500), ("node_modules", 100_000), ("data", 20_000)):
        for number in range(files):
            folder = root / top / str(number // 100)
            if number % 100 == 0:
                folder.mkdir(parents=True)
            (folder / f"{number}.txt").write_text(f"{top} {number}\n" if top != "node_modules" else "")
    (root / ".gitignore").write_text("node_modules/\ndata/\n*.db\n")
    with closing(apsw.Connection(str(root / "dev.db"))) as db:
        db.execute(
            "PRAGMA synchronous = OFF; CREATE TABLE rows AS WITH RECURSIVE n(i) AS"
            " (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 204800) SELECT i, randomblob(1000) AS body FROM n"
        )
    for arguments in (("init", "-q"), ("add", "-A"), ("commit", "-qm", "start")):
        run(*_GIT, *arguments, cwd=root)
    refs = "".join(f"create refs/heads/branch-{number} HEAD\n" for number in range(5000))
    run("git", "update-ref", "--stdin", cwd=root, input=refs.encode())


def wait_for_copies(root: Path) -> None:
    with Recorder.open(root) as recorder:
        while any(item.state == "copying" for item in recorder.coverage().items):
            time.sleep(1)


def main() -> None:
    with scratch() as folder:
        on, off = folder / "on", folder / "off"
        make_project(on)
        subprocess.run(["cp", "-a", on, off], check=True)
        os.environ["DEVS_PROTECT"] = "false"
        plain = timed(lambda: run(DEVS, "init", "--no-hooks", cwd=off))
        del os.environ["DEVS_PROTECT"]
        run(DEVS, "config", "set", "protect", "false", cwd=off)
        report("init / with protect off", timed(lambda: run(DEVS, "init", "--no-hooks", cwd=on)), plain)
        wait_for_copies(on)
        agents = [Agent(root, root / "src/0/0.txt") for root in (on, off)]
        steps = [agent.step for agent in agents]
        report("a step without the resident / with protect off", *side_by_side(*steps, rounds=7), at_most=1.2)
        with resident(on) as pid, resident(off):
            report("a step with the resident / with protect off", *side_by_side(*steps, rounds=41), at_most=1.2)
            agents[0].start()
            deleting = timed(lambda: run("rm", "-rf", "data", "dev.db", cwd=on))
            report("the hook after rm -rf of data and database / the rm", timed(agents[0].end), deleting)
            if sys.platform == "linux":
                peak = int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024
                report("the resident's peak memory / the limit", peak, 150, at_most=1, unit="MB")
            undoing = timed(lambda: run(DEVS, "undo", cwd=on))
        copying = timed(lambda: run("cp", "-a", off / "data", off / "dev.db", folder))
        report("undoing that / cp -a", undoing, copying)
        wait_for_copies(on)


if __name__ == "__main__":
    main()
