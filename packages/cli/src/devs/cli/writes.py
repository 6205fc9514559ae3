"""What the commands that change files share."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from devs.cli.context import PARTIAL, Context
from devs.cli.text.changes import write_lines

if TYPE_CHECKING:
    from devs.core import WriteResult

markers_option = click.option("--markers", is_flag=True, help="Write conflict markers instead of refusing.")


def report_write(context: Context, result: WriteResult) -> None:
    if result.omitted:
        context.exit_status = PARTIAL
    context.render(result, write_lines)
