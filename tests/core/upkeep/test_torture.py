import json
import os
import subprocess
import sys

from support.project import REPOSITORY


def test_a_short_torture_run_loses_nothing():
    options = ["--seed=1", "--kills=40", "--writers=4", "--readers=2", "--power-cuts=2", "--interval=0.15", "--grace=1"]
    environment = {**os.environ, "PYTHONPATH": str(REPOSITORY / "tests")}
    command = [sys.executable, "-m", "torture", *options, "--seconds=120", "--day=6"]
    done = subprocess.run(command, cwd=REPOSITORY, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    kills, power_cuts, day = (json.loads(line.partition(" ")[2]) for line in done.stdout.splitlines()[1:4])
    assert kills["kill"] >= 40 and kills["step"] and kills["restore"] and power_cuts["power cut"] == 2
    assert day["call"] and day["request"]
