"""The public surface, one fact a line. A released line must stay true in every later release."""

import inspect
import re
import tempfile
from functools import cached_property

import click
from pydantic import BaseModel

import devs.core
import devs.memory
from devs.core import create_database
from devs.core.base.settings import KEYS
from devs.mcp.server import listed_tools
from support.reference import commands

# Parts of a Recorder, and methods of them, that only the other packages of devs use.
_UNPROMISED = {"Recorder.served", "Recorder.text_index"}


def surface():
    return sorted({*_python(), *_commands(), *_sql(), *_tools(), *(f"setting {key}" for key in KEYS)})


def _python():
    for module in (devs.core, devs.memory):
        for name in module.__all__:
            thing = getattr(module, name)
            yield f"python {module.__name__}.{name}"
            if inspect.isfunction(thing):
                yield from _arguments(name, thing)
            elif inspect.isclass(thing) and issubclass(thing, BaseModel):
                yield from _fields(thing, set())
            elif inspect.isclass(thing):
                yield from _members(thing)


def _fields(model, seen):
    """Those of the models inside it too, since `--json` prints them."""
    seen.add(model)
    model.model_rebuild()
    for name, field in model.model_fields.items():
        yield f"field {model.__name__}.{name}"
        pending = [field.annotation]
        while pending:
            inner = pending.pop()
            pending += getattr(inner, "__args__", ())
            if inspect.isclass(inner) and issubclass(inner, BaseModel) and inner not in seen:
                yield from _fields(inner, seen)


def _members(cls):
    yield from (
        f"base {cls.__name__}({base.__name__})" for base in cls.__mro__[1:] if base.__module__.startswith("devs")
    )
    for name, member in vars(cls).items():
        full = f"{cls.__name__}.{name}"
        if name == "__init__" and inspect.isfunction(member) and "store" not in inspect.signature(member).parameters:
            yield from _arguments(cls.__name__, member)
        elif not name.startswith("_") and full not in _UNPROMISED:
            yield f"member {full}"
            if not isinstance(member, property | cached_property) and callable(getattr(cls, name)):
                yield from _arguments(full, getattr(cls, name))


def _arguments(name, function):
    parameters = [one for one in inspect.signature(function).parameters.values() if one.name != "self"]
    for position, one in enumerate(parameters):
        yield f"argument {name}({one.name})"
        if one.kind is one.POSITIONAL_OR_KEYWORD:
            yield f"argument {name}({one.name}) is number {position + 1}"
        if one.default is not one.empty:
            yield f"argument {name}({one.name}) defaults to {re.sub(' at 0x.*', '', repr(one.default))}"


def _commands():
    for name, command in commands():
        yield f"command {name}"
        for option in command.params:
            if isinstance(option, click.Option) and not option.hidden:
                yield from (f"command {name} {flag}" for flag in option.opts + option.secondary_opts)
            given = option.opts[-1] if isinstance(option, click.Option) else option.name.upper()
            yield from (f"command {name} {given}={choice}" for choice in getattr(option.type, "choices", ()))


def _sql():
    with tempfile.TemporaryDirectory() as folder:
        db = create_database(f"{folder}/state.sqlite")
        select = "SELECT v.name, c.name FROM sqlite_master v, pragma_table_info(v.name) c WHERE v.type = 'view'"
        yield from [f"sql {view}.{column}" for view, column in db.execute(select)]
        db.close()


def _tools():
    for tool in listed_tools():
        yield f"mcp {tool.name}"
        for name, schema in tool.input_schema["properties"].items():
            yield f"mcp {tool.name}({name})"
            if name not in tool.input_schema.get("required", ()):
                yield f"mcp {tool.name}({name}) is optional"
            yield from (f"mcp {tool.name}({name}={choice})" for choice in schema.get("enum", ()))
