"""The import linter sees only import statements, so nothing may get round it."""

import ast
import tomllib
from pathlib import Path

import pytest

import devs.core
from devs.cli import commands
from devs.cli.app import SECTIONS
from support.project import REPOSITORY

SOURCES = {path: ast.parse(path.read_text()) for path in REPOSITORY.glob("packages/*/src/devs/**/*.py")}
CORE = Path(devs.core.__file__).parent


def name_of(path):
    return path.as_posix().rpartition("/src/devs/")[2]


def calls(tree, *names):
    return [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] in names
    ]


def test_only_cores_exports_and_third_party_grammars_are_imported_by_string():
    found = {name_of(path) for path, tree in SOURCES.items() if calls(tree, "import_module", "__import__")}
    assert found == {"core/__init__.py", "memory/text/syntax.py"}


def test_a_module_starts_only_itself_or_its_own_package_in_the_background():
    started = {
        (name_of(path), ast.unparse(call.args[0]), ast.unparse(call.args[1]))
        for path, tree in SOURCES.items()
        for call in calls(tree, "start_detached")
    }
    others = {one for one in started if one[1:] != ("'-m'", "__name__")}
    assert others == {("core/resident/launch.py", "'-m'", "resident.__name__")}


def test_no_part_of_core_imports_through_its_lazy_exports():
    parts = {path.stem for path in CORE.iterdir()}
    found = [
        (name_of(path), alias.name)
        for path, tree in SOURCES.items()
        if name_of(path).startswith("core/")
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom) and node.module == "devs.core"
        for alias in node.names
        if alias.name not in parts
    ]
    assert found == []


def test_cores_lazy_exports_are_what_its_stub_imports():
    statements = [node for node in ast.parse((CORE / "__init__.pyi").read_text()).body if hasattr(node, "module")]
    stated = {alias.name: node.module for node in statements for alias in node.names}
    assert devs.core._exports() == stated
    assert all(module.startswith("devs.core.") and hasattr(devs.core, name) for name, module in stated.items())


def test_the_contracts_have_no_exceptions():
    contracts = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"]
    assert [contract["name"] for contract in contracts if any(key.startswith("ignore") for key in contract)] == []


def test_events_are_made_only_by_their_constructors():
    found = {name_of(path).rpartition("/")[0] for path, tree in SOURCES.items() if calls(tree, "NewEvent")}
    assert found == {"core/store/events"}


@pytest.mark.parametrize("section", SECTIONS)
def test_every_listed_command_loads(section):
    assert tuple(commands.load(name).name for name in SECTIONS[section]) == SECTIONS[section]
