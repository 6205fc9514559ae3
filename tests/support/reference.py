"""The command reference, made from the commands themselves."""

import inspect

import click

from devs.cli.app import SECTIONS, devs

INTRODUCTION = """\
# Commands

`scripts/regenerate` writes this page from the commands' own help. `devs COMMAND --help` says more, with examples.

- `STEP` is a step number, a snapshot's name, or a time such as `"10 minutes ago"` or `2026-12-01T14:00`.
- A session is named by its id, its agent's own id, or a unique prefix.
- Every command works from any subdirectory and takes `-C DIR`. Paths are relative to the current directory.
- Every command that reports takes `--json`, and then prints one JSON value. Progress and errors go to stderr.
- `--dry-run` says what would happen, and changes nothing.
- In JSON, a path in the project is relative to the workspace's root, a time is ISO 8601 in UTC, and a key that is also
  a SQL column holds the same value.
- Exit status: 0 done; 1 failed or refused, nothing changed; 2 usage; 3 done in part, with each omission named.
- `NO_COLOR` turns colour off, `DEVS_DEBUG=1` shows tracebacks, `DEVS_WATCH=0` keeps background processes from
  starting, and `DEVS_DISABLE=1` makes hooks do nothing. User-level files follow the XDG variables.
"""
EXPLAINED = ("--dry-run",)  # in the introduction


def commands(names=None, group=devs, prefix="devs"):
    """Every command and subcommand, as (its full name, it)."""
    context = click.Context(group)
    for name in names or group.list_commands(context):
        command = group.get_command(context, name)
        yield f"{prefix} {name}", command
        if isinstance(command, click.Group):
            yield from commands(None, command, f"{prefix} {name}")


def reference():
    parts = [INTRODUCTION]
    for title, names in SECTIONS.items():
        parts.append(f"## {title}\n")
        parts += [_page(name, command) for name, command in commands(names)]
    return "\n".join(parts)


def _page(name, command):
    context = click.Context(command)
    usage = " ".join([name, *command.collect_usage_pieces(context)[1:]])
    lines = [f"### `{usage}`", "", " ".join(inspect.cleandoc(command.help).partition("\n\n")[0].split()), ""]
    records = [option.get_help_record(context) for option in command.params if isinstance(option, click.Option)]
    rows = [row for row in records if row and row[0] not in ("-C DIR", "--json")]
    options = [f"- `{flags}`" + ("" if flags in EXPLAINED else f": {meaning}") for flags, meaning in rows]
    return "\n".join([*lines, *options, ""] if options else lines)
