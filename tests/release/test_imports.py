"""The import linter sees only import statements, so nothing may get round it."""

import ast
import tomllib
from importlib.util import find_spec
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


def test_no_import_by_string_leads_from_one_part_to_another():
    found = {
        name_of(path)
        for path, tree in SOURCES.items()
        for call in calls(tree, "import_module", "__import__")
        if not ast.unparse(call.args[0]).startswith("f'{__package__}.")
    }
    assert found == {"core/__init__.py", "memory/text/syntax.py"}  # the lazy exports, and third-party grammars


def test_every_module_that_is_started_by_name_exists():
    started = [call.args[1] for tree in SOURCES.values() for call in calls(tree, "start_detached")]
    names = [argument.value for argument in started if isinstance(argument, ast.Constant)]
    assert "devs.core.resident" in names
    for name in names:
        is_package = find_spec(name).submodule_search_locations
        assert not is_package or find_spec(f"{name}.__main__")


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
