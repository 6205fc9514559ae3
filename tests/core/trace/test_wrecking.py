"""Whatever a program does outside the project, undo gives back every byte. DEVS_TEST_SEEDS runs more."""

import os
import random
import shlex
import shutil
import sys

import pytest

from support import wrecking

PROGRAMS_IN_A_RUN = 6


@pytest.mark.parametrize("seed", range(int(os.environ.get("DEVS_TEST_SEEDS", "1"))))
@pytest.mark.parametrize("language", ["sh", "python", "node"])
def test_undo_gives_back_every_byte_and_redo_takes_it_again(project, traced, tmp_path, language, seed):
    if language == "node" and not shutil.which("node"):
        pytest.skip("needs node")
    chance, script, top = random.Random(f"{language} {seed}"), "", tmp_path / "wrecked"
    for number in range(PROGRAMS_IN_A_RUN):
        wrecking.plant(folder := top / str(number), chance)
        script += f"cd {shlex.quote(str(folder))}; {shlex.join(wrecking.program(language, chance, sys.executable))}\n"
    before = wrecking.contents(top)
    traced(script)
    wrecked = wrecking.contents(top)
    assert not before.items() <= wrecked.items()

    project.devs("undo")
    restored = wrecking.contents(top)
    assert {path: restored.get(path) for path in before} == before  # what the program only added stays
    project.devs("redo")
    assert wrecking.contents(top) == wrecked
