"""Commands under `devs run --trace`, against the same commands alone and under plain `devs run`.

The build is the kernel's objtool, which needs libelf-dev. The test suite is a part of CPython's own.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from benchmarks.harness import DEVS, copy_tree, linux_tree, report, run, scratch, side_by_side

SUITE = "test_pathlib test_tempfile test_json test_csv test_configparser test_argparse test_decimal"


def compare(name: str, project: Path, script: str, at_most: float, rounds: int = 2) -> None:
    """$N differs in every run, so that each does all of the work."""
    numbers = iter(range(1000))

    def under(*prefix: str) -> None:
        command = [*prefix, "sh", "-ec", f"N={next(numbers)}; {script}"]
        subprocess.run(command, cwd=project, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    traced, recorded, alone = side_by_side(
        lambda: under(DEVS, "run", "--trace", "--"), lambda: under(DEVS, "run", "--"), under, rounds=rounds
    )
    report(f"{name}: traced / alone", traced, alone, at_most=at_most)
    report(f"{name}: traced / devs run", traced, recorded)


def main() -> None:
    with scratch() as top:
        (project := top / "project").mkdir()
        run("git", "init", "-q", cwd=project)
        run(DEVS, "init", "--no-hooks", cwd=project)
        tools = copy_tree(top / "tools", large=False)
        compare("copying 6,000 files", project, f"cp -r {tools} {top}/copy$N", 2, rounds=5)
        shutil.rmtree(tools)
        build = f"mkdir {top}/out$N; make -s -j{os.cpu_count()} -C {linux_tree()}/tools/objtool O={top}/out$N"
        compare("building objtool", project, build, 1.1)
        compare("CPython's tests", project, f"{sys.executable} -m test --tempdir {top}/tests$N {SUITE}", 1.1)


if __name__ == "__main__":
    main()
