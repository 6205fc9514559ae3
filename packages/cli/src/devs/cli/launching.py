"""Handing the terminal over to an agent."""

import os
import signal
import sys

from devs.cli.context import Context


def become(context: Context, command: list[str], folder: str | os.PathLike[str]) -> None:
    """The agent takes this process's place, so that it gets the terminal and its signals."""
    os.chdir(folder)
    context.close()
    sys.stdout.flush()
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):  # by Python, and the agent's shells would inherit that
        signal.signal(ignored, signal.SIG_DFL)
    try:
        os.execv(command[0], command)
    except OSError as error:
        from devs.core import DevsError

        hint = "start it yourself, and paste what `devs resume` prints"
        raise DevsError(f"cannot start {command[0]}: {error.strerror}", hint) from error
