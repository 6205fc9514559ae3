"""The C client, compiled from the sources as they are now."""

import atexit
import os
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from support.agent import DEVS

SOURCE = Path(__file__).resolve().parents[2] / "packages/cli/client/devs-hook.c"
SANITIZERS = ("-g", "-fsanitize=address,undefined", "-fno-sanitize-recover=all")


@cache
def built(*flags):
    """Its path, beside a link to `devs`. None if it cannot be built here."""
    if not shutil.which("cc"):
        return None
    folder = Path(tempfile.mkdtemp(prefix="devs-client-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    command = ["cc", "-std=c99", "-Wall", "-Wextra", "-Werror", *flags, "-o", folder / "devs-hook"]
    probe = subprocess.run([*command, "-xc", "-"], input=b"int main(void) { return 0; }", capture_output=True)
    if probe.returncode:
        return None
    subprocess.run([*command, SOURCE], check=True)
    (folder / "devs").symlink_to(DEVS)
    return folder / "devs-hook"


def hook_command():
    """The words that run Claude Code's hook, through the C client if there can be one."""
    return [built(), "claude"] if built() else [DEVS, "hook", "claude"]


def relay(client, raw, cwd, agent="claude", **variables):
    """Return what it printed, and whether it fell back to Python."""
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1", "DEVS_DEBUG": "1"} | variables
    done = subprocess.run([client, agent], input=raw, cwd=cwd, env=environment, capture_output=True, check=False)
    complaints = [line for line in done.stderr.splitlines() if not line.startswith(b"import time:")]
    assert (done.returncode, complaints) == (0, []), done.stderr[-3000:]
    return done.stdout.decode().removesuffix("\n"), bool(done.stderr)
