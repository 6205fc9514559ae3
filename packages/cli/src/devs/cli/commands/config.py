from collections.abc import Callable, Iterable
from typing import TypeVar

import click

from devs.cli.context import Context, command, group
from devs.cli.text.terminal import dim, safe, table
from devs.core import Config, Setting, open_config

T = TypeVar("T")

config = group("config", "Read and change settings.", "devs config set max_file_size 500MB")
global_option = click.option("--global", "is_global", is_flag=True, help="Your own settings, for every project.")


@command("devs config list", name="list", parent=config)
@global_option
def list_(context: Context, is_global: bool) -> None:
    """Every setting, and where its value comes from."""
    _use(context, lambda settings: settings.list(is_global=is_global), _table)


@command("devs config get max_files", parent=config)
@click.argument("key")
@global_option
def get(context: Context, key: str, is_global: bool) -> None:
    """Print one value."""
    _use(context, lambda settings: settings.get(key, is_global=is_global), lambda setting: [_value(setting)])


@command("devs config set max_file_size 500MB", name="set", parent=config)
@click.argument("key")
@click.argument("value")
@global_option
def set_(context: Context, key: str, value: str, is_global: bool) -> None:
    """Change a setting."""
    _use(context, lambda settings: settings.set(key, value, is_global=is_global), lambda setting: _table([setting]))


@command("devs config unset max_file_size", parent=config)
@click.argument("key")
@global_option
def unset(context: Context, key: str, is_global: bool) -> None:
    """Go back to the global value or the default."""
    _use(context, lambda settings: settings.unset(key, is_global=is_global), lambda setting: _table([setting]))


def _use(context: Context, call: Callable[[Config], T], text: Callable[[T], Iterable[str]]) -> None:
    settings = open_config(context.cwd)
    context.render(call(settings), text)
    for warning in settings.warnings:
        context.warn(f"warning: {warning}")


def _value(setting: Setting) -> str:
    return (
        ""
        if setting.value is None
        else str(setting.value).lower()
        if isinstance(setting.value, bool)
        else safe(setting.value)
    )


def _table(settings: list[Setting]) -> Iterable[str]:
    return table([(setting.key, _value(setting), dim(f"({setting.source})")) for setting in settings])
