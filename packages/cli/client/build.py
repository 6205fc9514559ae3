"""The build hook that puts `devs-hook` beside `devs`. Without a C compiler the wheel is built without it."""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from packaging.tags import platform_tags

SOURCE = Path(__file__).with_name("devs-hook.c")


class ClientBuildHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._folder = tempfile.TemporaryDirectory()
        client = os.path.join(self._folder.name, SOURCE.stem)
        command = [*shlex.split(os.environ.get("CC") or "cc"), "-O2", "-o", client, str(SOURCE)]
        # A static program starts sooner, but not every system has the library for one.
        if (sys.platform == "linux" and _succeeds([*command, "-static", "-s"])) or _succeeds(command):
            build_data["shared_scripts"][client] = SOURCE.stem
            platform = next(tag for tag in platform_tags() if not tag.startswith(("manylinux", "musllinux")))
            build_data.update(pure_python=False, tag=f"py3-none-{platform}")
        else:
            self.app.display_warning("devs-hook could not be compiled, so each hook will start Python")

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._folder.cleanup()


def _succeeds(command: list[str]) -> bool:
    try:
        return subprocess.run(command, capture_output=True, check=False).returncode == 0
    except OSError:
        return False
