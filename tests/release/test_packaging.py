import re
import shutil
import subprocess
import sys
import tomllib

import pytest

from devs.core import VERSION
from devs.core.store.migrations import FORMAT_VERSION
from support import REPOSITORY

ROOT = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())
MEMBERS = [tomllib.loads(path.read_text())["project"] for path in REPOSITORY.glob("packages/*/pyproject.toml")]


def test_the_root_depends_on_exactly_what_its_members_need():
    needed = {name for member in MEMBERS for name in member["dependencies"] if not name.startswith("devs-recorder")}
    assert set(ROOT["project"]["dependencies"]) == needed


def test_every_version_agrees_with_the_manifest():
    manifest = ROOT["tool"]["devs"]
    assert {VERSION, ROOT["project"]["version"], *(member["version"] for member in MEMBERS)} == {manifest["version"]}
    assert manifest["format"] == FORMAT_VERSION


def test_the_shells_and_memory_use_only_the_public_names_of_core():
    inner = {
        module
        for package in ("cli", "mcp", "memory")
        for path in (REPOSITORY / "packages" / package / "src").rglob("*.py")
        for module in re.findall(r"(?m)^\s*(?:from|import) (devs\.core\.[\w.]+)", path.read_text())
    }
    assert inner == {"devs.core.hook.entry"}  # the hook cannot wait for the list of names to be read


def test_the_built_wheel_installs_on_its_own_and_runs_the_demo(tmp_path, machine_environment):
    uv = shutil.which("uv") or shutil.which(REPOSITORY / ".tools/bin/uv") or pytest.skip("uv is not installed")

    def run(*command, env=machine_environment):
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout

    run(uv, "build", "--wheel", "--out-dir", "dist", REPOSITORY)
    run(uv, "venv", "--python", sys.executable, "venv")
    cutoff = ROOT["tool"]["uv"]["exclude-newer"]
    run(uv, "pip", "install", "--python", "venv", "--exclude-newer", cutoff, *tmp_path.glob("dist/*.whl"))
    devs = tmp_path / "venv/bin/devs"
    assert "Take back" in run(devs, "--help", env=None)
    assert "every byte is back" in run(devs, "demo", env=None)
    packed = {
        path.relative_to(tmp_path).as_posix().partition("site-packages/")[2]
        for path in tmp_path.glob("venv/**/devs/**/*")
    }
    sources = {
        path.as_posix().rpartition("/src/")[2]
        for path in REPOSITORY.glob("packages/*/src/devs/**/*")
        if "__pycache__" not in path.parts and path.is_file()
    }
    assert sources <= packed


@pytest.mark.parametrize("name", [".gitignore", "POLICY.md"])
def test_the_repository_holds_the_policy_files_as_init_writes_them(project, name):
    assert (REPOSITORY / ".devs" / name).read_text() == project.read(f".devs/{name}")
