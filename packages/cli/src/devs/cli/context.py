"""What every command shares: its directory, its recorder, its output, and the common options."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import click

from devs.cli.text import hints
from devs.cli.text.progress import ProgressBar
from devs.cli.text.terminal import safe

if TYPE_CHECKING:
    from devs.core import Recorder

T = TypeVar("T")
PARTIAL = 3


class Context:
    def __init__(self, arguments: Iterable[str] = ()) -> None:
        self.arguments = list(arguments)  # as typed, for hints
        self.directory = "."
        self.as_json = False
        self.exit_status = 0
        self.after_dashes: tuple[str, ...] = ()  # for a command made with `dashes=True`
        self.progress = ProgressBar()

    @property
    def cwd(self) -> str:
        return os.path.abspath(self.directory)

    @cached_property
    def recorder(self) -> Recorder:
        from devs.core import Recorder

        return Recorder.open(self.cwd, origin="cli", progress=self.progress)

    def path(self, given: str) -> str:
        """A path as the user typed it, made absolute."""
        return os.path.join(self.cwd, given)

    def paths(self, given: Iterable[str]) -> list[str]:
        given = list(given)
        if "" in given:  # most likely a shell variable that is not set; it must not stand for the whole folder
            from devs.core import DevsError

            raise DevsError("a path is empty", "write . for the current folder")
        return [self.path(one) for one in given]

    def render(self, result: T, text: Callable[[T], Iterable[str]], *, pager: bool = False) -> None:
        """Print a result as JSON, or as lines made by `text`, which must pass recorded text through `safe`."""
        self.progress.stop()
        if self.as_json:
            click.echo(json.dumps(result, indent=2, default=lambda model: model.model_dump(mode="json")))
        else:
            self.print(text(result), pager=pager)

    def print(self, lines: Iterable[str], *, pager: bool = False) -> None:
        self.progress.stop()
        color = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
        text = "".join(f"{line}\n" for line in lines)
        if pager and sys.stdout.isatty() and text.count("\n") >= os.get_terminal_size().lines:
            os.environ.setdefault("LESS", "FRX")
            click.echo_via_pager(text.removesuffix("\n"), color=color)
        else:
            click.echo(text, nl=False, color=color)

    def write(self, data: bytes) -> None:
        """Exact bytes, for a pipe or a file."""
        self.progress.stop()
        sys.stdout.buffer.write(data)

    def warn(self, message: str) -> None:
        self.progress.stop()
        click.echo(safe(message), err=True)

    def close(self) -> None:
        self.progress.stop()
        if "recorder" in self.__dict__:
            self.recorder.close()


def _set_directory(ctx: click.Context, _: click.Parameter, value: str | None) -> None:
    if value is not None:
        context = ctx.ensure_object(Context)
        context.directory = os.path.join(context.directory, value)
        if not os.path.isdir(context.directory):
            raise click.BadParameter(f"{value} is not a folder")


def _set_json(ctx: click.Context, _: click.Parameter, value: bool) -> None:
    ctx.ensure_object(Context).as_json |= value


directory_option = click.option(
    "-C", "directory", metavar="DIR", expose_value=False, callback=_set_directory, help="Run as if started in DIR."
)
json_option = click.option("--json", is_flag=True, expose_value=False, callback=_set_json, help="Print JSON.")
dry_run_option = click.option("--dry-run", is_flag=True, help="Say what would happen, and change nothing.")
workspace_option = click.option("--workspace", metavar="NAME|all", help="Another workspace, or all of them.")


def limit_option(default: int = 20, help: str = "The newest N; 0 for all.") -> Callable[[Callable[..., T]], Any]:
    return click.option(
        "-n",
        "--limit",
        type=click.IntRange(0, 2**31),
        default=default,
        show_default=True,
        metavar="N",
        callback=lambda _context, _option, limit: limit or sys.maxsize,
        help=help,
    )


class Command(click.Command):
    examples: tuple[str, ...] = ()
    dashes = False

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if self.dashes and "--" in args:
            cut = args.index("--")
            ctx.ensure_object(Context).after_dashes = tuple(args[cut + 1 :])
            args = args[:cut]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        from devs.core import NotFoundError

        try:
            return super().invoke(ctx)
        except NotFoundError as error:
            context = ctx.ensure_object(Context)
            for step in ctx.params.get("steps", ()) if self.dashes else ():
                if step and error.message.startswith(repr(step)) and os.path.lexists(context.path(step)):
                    error.hint = hints.as_path(step, context.arguments)
            raise

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Examples"):
            formatter.write("".join(f"  {example}\n" for example in self.examples))


class Group(Command, click.Group):
    pass


def command(
    *examples: str,
    name: str | None = None,
    parent: click.Group | None = None,
    reports: bool = True,
    dashes: bool = False,
    **settings: Any,
) -> Callable[[Callable[..., None]], Command]:
    """Make a command whose first argument is the Context. It gets `-C`, and `--json` if it `reports`.

    With `dashes`, what follows `--` goes to `context.after_dashes`. Put this decorator above the options.
    """

    def decorate(function: Callable[..., None]) -> Command:
        made = click.command(name, cls=Command, **settings)(click.pass_obj(function))
        for option in (json_option, directory_option) if reports else (directory_option,):
            option(made)
        made.examples, made.dashes = examples, dashes
        if parent:
            parent.add_command(made)
        return made

    return decorate


def group(name: str, help: str, *examples: str) -> Group:
    """A command with subcommands, which are made with `command(..., parent=it)`."""
    made = Group(name, help=help)
    directory_option(made)
    json_option(made)
    made.examples = examples
    return made
