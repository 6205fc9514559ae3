"""The command group. A command's module is imported only when it is needed, and errors are printed here alone."""

import os
import sys

import click

from devs.cli import commands
from devs.cli.context import Context, directory_option, json_option
from devs.cli.text import hints
from devs.cli.text.terminal import safe
from devs.core import VERSION

SECTIONS = {
    "Every day": ("init", "status", "review", "log", "diff", "show", "undo", "redo", "why", "resume"),
    "Set up": ("connect", "disconnect", "uninstall", "demo", "config", "projects"),
    "Record": ("hook", "run", "snapshot", "note", "import", "watch", "mcp"),
    "Look": ("files", "bisect", "stats", "ui"),
    "Take back": ("restore", "allow", "recover"),
    "Carry on": ("session", "plan", "state"),
    "Find": ("search", "find", "index"),
    "Branch out": ("workspace", "drift", "merge", "git"),
    "Audit and upkeep": ("sql", "verify", "export", "backup", "gc", "erase"),
}
_NAMES = [name for names in SECTIONS.values() for name in names]
_EPILOG = """\b
STEP is a step number, a snapshot's name, or a time such as "10 minutes ago".
Exit status: 0 done; 1 failed or refused, nothing changed; 2 usage; 3 done in part.
Shell completion: eval "$(_DEVS_COMPLETE=bash_source devs)"; likewise zsh_source.
In fish: _DEVS_COMPLETE=fish_source devs | source"""


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return _NAMES

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return commands.load(cmd_name)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in self.list_commands(ctx) and not args[0].startswith("-") and not ctx.resilient_parsing:
            from difflib import get_close_matches

            close = get_close_matches(args[0], self.list_commands(ctx), 1)
            ctx.fail(f"there is no command {args[0]!r}" + (f"; did you mean {close[0]!r}?" if close else ""))
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in SECTIONS.items():
            with formatter.section(title):
                for name in names:
                    if found := self.get_command(ctx, name):
                        formatter.write(f"  {name:<11} {found.get_short_help_str(100)}\n")
                        formatter.write(f"  {'':<11}   $ {getattr(found, 'examples', [''])[0]}\n")


@click.group(cls=_Commands, epilog=_EPILOG, context_settings={"help_option_names": ["-h", "--help"]})
@directory_option
@json_option
@click.version_option(VERSION, message="devs %(version)s")
def devs() -> None:
    """A flight recorder for AI coding agents: see every step, and take any of them back."""


def run(arguments: list[str]) -> int:
    """Run a command line, and return its exit status."""
    if arguments[:1] == ["help"]:
        arguments = [*arguments[1:], "--help"]
    context = Context(arguments)
    try:
        try:
            status = devs.main(list(arguments), prog_name="devs", standalone_mode=False, obj=context)
            sys.stdout.flush()
            return status if isinstance(status, int) else context.exit_status
        finally:
            context.close()
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        return 0
    except click.UsageError as error:
        cause = error.format_message().removesuffix(".")
        return _fail(cause[:1].lower() + cause[1:], f"{error.ctx.command_path if error.ctx else 'devs'} --help", 2)
    except (click.Abort, KeyboardInterrupt):
        return _fail("interrupted", None, 130)
    except (BrokenPipeError, SystemExit) as error:
        if isinstance(error, SystemExit) and not isinstance(error.__context__, BrokenPipeError):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python would complain as it flushes on exit
        return context.exit_status
    except Exception as error:
        if os.environ.get("DEVS_DEBUG") == "1":
            raise
        from devs.core import DevsError, explain

        if known := error if isinstance(error, DevsError) else explain(error):
            is_usage = (known.hint or "").endswith(" --help")  # core found that the arguments do not go together
            return _fail(known.message, known.hint and _to_paste(known.hint, context), 2 if is_usage else 1)
        return _fail(f"unexpected {type(error).__name__}: {error}", "run it again with DEVS_DEBUG=1 for a traceback", 1)


def _to_paste(hint: str, context: Context) -> str:
    if hints.names_a_workspace_path(hint) and (root := context.recorder.root) != os.getcwd():
        hint = hints.in_directory(hint, root, _NAMES)
    elif context.directory != "." and "-C" not in hint.split():
        hint = hints.in_directory(hint, os.path.normpath(context.directory), _NAMES)
    return hints.spelled_out(hint, context.arguments)


def _fail(cause: str, hint: str | None, status: int) -> int:
    color = None if not os.environ.get("NO_COLOR") else False
    click.echo(f"{click.style('error:', fg='red', bold=True)} {safe(cause)}", err=True, color=color)
    if hint:
        click.echo(f"{click.style('hint:', fg='cyan')} {safe(hint)}", err=True, color=color)
    return status
