"""Recording any command as a step."""

import os
import shlex
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Protocol

from pydantic import Field

from devs.core.base.models import Result
from devs.core.capture import debounce
from devs.core.capture.live import LiveSession
from devs.core.client import control
from devs.core.protect.resource import UNWATCHED
from devs.core.store.store import Store


class Ran(Result):
    step: int
    exit_status: int  # as a shell gives it: 128 plus the signal, 127 if not found, 126 if not executable
    error: str | None = None  # why it could not be started
    warnings: list[str] = Field(default_factory=list)  # what trace mode stopped, or could not save


class _Child(Protocol):
    def wait(self) -> int: ...
    def send_signal(self, number: int, /) -> None: ...


def run_command(
    store: Store, command: Sequence[str], cwd: str | None, start_resident: Callable[[Store], bool], *, trace: bool
) -> Ran:
    """Run a command as a step. It inherits this process's terminal, so its output is not recorded."""
    text, cwd = shlex.join(command), cwd or store.location.root
    details = {"effect": "wrap", "author": store.author}
    with ExitStack() as stack:
        traced = None
        if trace:
            from devs.core.trace.runner import TracedCommand

            traced = stack.enter_context(closing(TracedCommand(store, command, cwd)))
            start_resident(store)  # or a hook would, and it would stay under the filter for life
        session = stack.enter_context(LiveSession(store, "run"))
        call = stack.enter_context(session.tool("run", {"command": text}, command=text, cwd=cwd, details=details))
        ran = Ran(step=call.step, exit_status=0)
        try:
            child: _Child = traced.start(call.step) if traced else subprocess.Popen(command, cwd=cwd)
        except OSError as error:
            ran.exit_status = 127 if isinstance(error, FileNotFoundError) else 126
            ran.error = f"cannot run {command[0]}: {error.strerror}"
        else:
            with _passing_signals(child):
                code = _wait(store, child, start_resident)
            ran.exit_status = code if code >= 0 else 128 - code
        call.output = ran.model_dump(exclude={"step", "warnings"}, exclude_none=True)
        call.status = "ok" if ran.exit_status == 0 else "error"
    ran.warnings = _shortfalls(store, ran.step) if trace else []
    return ran


def _shortfalls(store: Store, run: int) -> list[str]:
    """For the person. An agent has read of each on the standard error of its call."""
    lines = []
    for step, target, change, note in store.rows(
        "SELECT step_id, target, change, note FROM side_effect_rows WHERE step_id >= ? AND NOT restorable"
        " AND kind IN ('outside', 'irreversible') ORDER BY step_id LIMIT 10",
        run,
    ):
        what = "was not watched throughout" if change == UNWATCHED else f"{change} {target} and cannot be undone"
        lines.append(f"step {step} {f'was stopped at {target}' if change == 'stopped' else what}: {note}")
    return lines


def _wait(store: Store, child: _Child, start_resident: Callable[[Store], bool]) -> int:
    """Record a long command as it goes: by the resident if there can be one, or else by scanning now and then."""
    # A thread, because `wait` with a timeout polls, and would add up to 50 ms to every command.
    waiter = threading.Thread(target=child.wait, daemon=True)
    waiter.start()
    throttle, pause = debounce.Throttle(), debounce.QUIET_SECONDS
    with store.using(progress=None):  # the terminal is the command's
        while True:
            waiter.join(pause)
            if not waiter.is_alive():
                return child.wait()
            began = time.monotonic()
            if began >= throttle.earliest() and control.running(store.location) is None and not start_resident(store):
                # The command must not be abandoned. What stops this scan stops the last one too, which reports it.
                with suppress(Exception):
                    debounce.settle(store, throttle)
                pause = debounce.polling_pause(time.monotonic() - began)


@contextmanager
def _passing_signals(child: _Child) -> Iterator[None]:
    """Forward signals to the command, and live to record its end. The terminal sends it Ctrl-C by itself."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def forward(number: int, _: object) -> None:
        if number not in (signal.SIGINT, signal.SIGQUIT) or not _has_the_terminal():
            child.send_signal(number)

    earlier = {}
    for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2):
        earlier[number] = signal.signal(number, forward)
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def _has_the_terminal() -> bool:
    with suppress(OSError), open(os.ctermid(), "rb", buffering=0) as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False
