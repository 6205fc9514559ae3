"""The complete and the lean install, made as the README says."""

import json
import re
import shlex
import shutil
import subprocess
import sys
import tomllib

import pytest
from packaging.requirements import Requirement

from support import REPOSITORY

ROOT = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())
CUTOFF = ROOT["tool"]["uv"]["exclude-newer"]
NEWEST_PYTHON = REPOSITORY / ".venv/python3.15/bin/python"  # .ci/run puts it there
GREETING = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
INITIALIZE = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": GREETING}) + "\n"


def run(*command, status=0, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == status, done.stderr
    return done.stdout + done.stderr


@pytest.fixture
def uv(tmp_path, machine_environment):
    program = shutil.which("uv") or shutil.which(REPOSITORY / ".tools/bin/uv") or pytest.skip("uv is not installed")
    own = {"UV_TOOL_DIR": tmp_path / "tools", "UV_TOOL_BIN_DIR": tmp_path / "bin", "UV_EXCLUDE_NEWER": CUTOFF}
    own["UV_PYTHON_DOWNLOADS"] = "never"  # resolving for another Python does not need it
    return lambda *words, **variables: run(program, *words, cwd=tmp_path, env=machine_environment | own | variables)


@pytest.fixture
def devs(bare, tmp_path):
    return lambda *words, **options: run(tmp_path / "bin/devs", *words, cwd=bare.root, **options)


@pytest.fixture
def clone(bare, tmp_path):
    """A repository of the sources as they are now, committed or not."""
    folder = tmp_path / "the clone"
    shutil.copytree(
        REPOSITORY / "packages", folder / "packages", ignore=shutil.ignore_patterns("__pycache__", "tuning")
    )
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(REPOSITORY / name, folder)
    for words in (["init"], ["add", "."], ["-c", "user.name=T", "-c", "user.email=t@example.com", "commit", "-m."]):
        run("git", *words, cwd=folder)
    return folder


@pytest.mark.parametrize("python", [sys.executable, NEWEST_PYTHON], ids=["this", "3.15"])
def test_the_complete_install_runs_the_demo(uv, devs, bare, tmp_path, python):
    if not shutil.which(python):
        pytest.skip("needs Python 3.15")
    uv("build", "--wheel", "--out-dir", "dist", REPOSITORY)
    uv("tool", "install", "--python", python, *tmp_path.glob("dist/*.whl"))
    assert "every byte is back" in devs("demo")
    assert (tmp_path / "bin/devs-hook").exists() == bool(shutil.which("cc"))
    (installed,) = tmp_path.glob("tools/*/lib/*/site-packages")
    for source in REPOSITORY.glob("packages/*/src"):
        files = (path for path in source.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
        assert all((installed / path.relative_to(source)).exists() for path in files)
    if python == NEWEST_PYTHON:
        bare.init()
        assert "hint: devs search --mode keyword" in devs("index", status=1)


@pytest.mark.parametrize("source", ["folder", "git"])
def test_the_lean_install_runs_the_demo_and_says_how_to_add_the_rest(uv, devs, bare, clone, tmp_path, source):
    address = clone / "packages/cli" if source == "folder" else f"git+{clone.as_uri()}#subdirectory=packages/cli"
    has_compiler = source == "folder" and bool(shutil.which("cc"))
    uv("tool", "install", "--python", sys.executable, address, CC="cc" if has_compiler else "no-such-compiler")
    files = [path for path in (tmp_path / "tools").rglob("*") if path.is_file() and not path.is_symlink()]
    assert sum(path.stat().st_size for path in files) < 120e6

    bare.init({"app.py": "def retry_requests(): ...\n"})
    clone.rename(away := tmp_path / "away")  # it must not depend on the clone
    bare.commit()
    devs("connect", "claude")
    assert ("C client" if has_compiler else "Python client") in devs("status")
    if source == "folder":
        assert "every byte is back" in devs("demo")
        assert '"resources"' in devs("mcp", input=INITIALIZE)
    assert "app.py" in devs("search", "retry")
    away.rename(clone)

    assert "devs-recorder-cli[vectors] @ " in devs("index", status=1)
    hint = devs("export", tmp_path / "out.parquet", status=1).partition("hint: uv ")[2]
    assert not (tmp_path / "out.parquet").exists()
    assert "devs-recorder-cli[parquet] @ " in hint
    if source == "git":  # the harder address to get right
        uv(*shlex.split(hint))
        devs("export", tmp_path / "out.parquet")
        assert "devs-recorder-cli[vectors,parquet] @ " in devs("index", status=1)


@pytest.mark.parametrize(
    ("platform", "python", "has_vectors"),
    [
        ("aarch64-manylinux_2_28", "3.14", True),
        ("x86_64-manylinux_2_28", "3.15", False),
        ("aarch64-apple-darwin", "3.13", True),
        ("aarch64-apple-darwin", "3.14", False),
        ("x86_64-apple-darwin", "3.15", False),
    ],
)
def test_the_complete_install_needs_no_compiler(uv, platform, python, has_vectors):
    target = ("--python-platform", platform, "--python-version", python, "--no-sources", REPOSITORY / "pyproject.toml")
    chosen = uv("pip", "compile", *target, MACOSX_DEPLOYMENT_TARGET="13.0")
    assert ("onnxruntime==" in chosen, "pyarrow==" in chosen) == (has_vectors, True)
    # An installer prefers a new version that it must build to an older one that has a wheel.
    wheels = uv("pip", "compile", "--offline", "--only-binary", ":all:", *target, MACOSX_DEPLOYMENT_TARGET="13.0")
    assert set(re.findall(r"\S+==\S+", chosen)) == set(re.findall(r"\S+==\S+", wheels))


@pytest.mark.parametrize(
    ("release", "python", "extras"),
    [
        ("20.6.0", "3.12", set()),
        ("21.6.0", "3.12", {"parquet"}),
        ("22.6.0", "3.13", {"parquet", "vectors"}),
        ("22.6.0", "3.14", {"parquet"}),
        ("23.0.0", "3.14", {"parquet", "vectors"}),
        ("25.1.0", "3.14", {"parquet", "vectors"}),
    ],
)
def test_a_mac_gets_the_extras_that_have_wheels_for_its_release(release, python, extras):
    mac = {"sys_platform": "darwin", "platform_machine": "arm64", "platform_release": release, "python_version": python}
    needs = map(Requirement, ROOT["project"]["dependencies"])
    assert {extra for need in needs if need.extras and need.marker.evaluate(mac) for extra in need.extras} == extras
