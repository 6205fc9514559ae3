import re
import tomllib
from itertools import chain

import pytest

from devs.core import VERSION
from devs.core.store.migrations import FORMAT_VERSION
from support import REPOSITORY

ROOT = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())
MEMBERS = [tomllib.loads(path.read_text())["project"] for path in REPOSITORY.glob("packages/*/pyproject.toml")]


def third_party(requirements):
    return {line for line in requirements if not line.startswith("devs-recorder")}


def test_the_root_depends_on_exactly_what_its_members_need():
    needed = [line for member in MEMBERS for line in member["dependencies"]]
    assert third_party(ROOT["project"]["dependencies"]) == third_party(needed)


@pytest.mark.parametrize("extra", ["parquet", "vectors"])
def test_the_root_has_each_extra_wherever_the_lean_package_can_add_it(extra):
    offered = {member["name"]: member.get("optional-dependencies", {}).get(extra, []) for member in MEMBERS}
    assert set(ROOT["project"]["optional-dependencies"][extra]) == third_party(chain(*offered.values()))
    (marker,) = (line.partition(";")[2] for line in offered["devs-recorder-cli"])
    assert f"devs-recorder[{extra}];{marker}" in ROOT["project"]["dependencies"]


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


@pytest.mark.parametrize("name", [".gitignore", "POLICY.md"])
def test_the_repository_holds_the_policy_files_as_init_writes_them(project, name):
    assert (REPOSITORY / ".devs" / name).read_text() == project.read(f".devs/{name}")
