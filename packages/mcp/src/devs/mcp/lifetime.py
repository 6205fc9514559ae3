"""Running until the client is gone, and no longer."""

import os
import select
import signal
import sys
import threading
from collections.abc import Callable
from typing import NoReturn

_POLL_MILLISECONDS = 250


class _Exit:
    """Leaves once, whichever thread notices first that the client is gone."""

    def __init__(self) -> None:
        self._once = threading.Lock()
        self.tidy_up: Callable[[bool], None] = lambda _: None

    def __call__(self, *, in_good_order: bool) -> NoReturn:
        self._once.acquire()
        try:
            self.tidy_up(in_good_order)
        finally:
            os._exit(0)  # a thread may still be blocked on stdin, or busy with a query whose answer nobody awaits


def serve(directory: str, *, follow_roots: bool = False, text_only: bool = False) -> NoReturn:
    """Serve the project around `directory` on stdin and stdout. The process ends with the connection.

    With `follow_roots`, and no recorder there, it serves the first of the client's roots that has one.
    With `text_only`, replies have no structured part.
    """
    leave = _Exit()
    # Before the SDK, which takes over a second to import.
    threading.Thread(target=_watch_client, args=(os.getppid(), os.dup(sys.stdout.fileno()), leave), daemon=True).start()

    def on_signal(*_: object) -> None:
        threading.Thread(target=leave, kwargs={"in_good_order": True}).start()

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, on_signal)

    from devs.mcp.connection import Connection

    connection = Connection(directory)
    leave.tidy_up = connection.close

    from devs.mcp.server import run_on_stdio

    run_on_stdio(connection, follow_roots=follow_roots, text_only=text_only)
    leave(in_good_order=True)


def _watch_client(parent: int, output: int, leave: _Exit) -> None:
    """Exit when the client dies. The end of stdin is not enough: another of its children may hold the pipe."""
    poller = select.poll()
    poller.register(output, 0)  # reports only that nobody reads it any more
    while not poller.poll(_POLL_MILLISECONDS) and os.getppid() == parent:
        pass
    leave(in_good_order=False)
