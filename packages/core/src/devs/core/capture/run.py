"""Recording any command as a step."""

import shlex
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from devs.core.base.models import Result
from devs.core.capture import debounce
from devs.core.capture.live import LiveSession
from devs.core.client import control
from devs.core.store.store import Store


class Ran(Result):
    step: int
    exit_status: int  # as a shell gives it: 128 plus the signal, 127 if not found, 126 if not executable
    error: str | None = None  # why it could not be started


def run_command(store: Store, command: Sequence[str], cwd: str | None, start_resident: Callable[[Store], bool]) -> Ran:
    """Run a command as a step. It inherits this process's terminal, so its output is not recorded."""
    text, cwd = shlex.join(command), cwd or store.location.root
    details = {"effect": "wrap", "author": store.author}
    with (
        LiveSession(store, "run") as session,
        session.tool("run", {"command": text}, command=text, cwd=cwd, details=details) as call,
    ):
        ran = Ran(step=call.step, exit_status=0)
        try:
            child = subprocess.Popen(command, cwd=cwd)
        except OSError as error:
            ran.exit_status = 127 if isinstance(error, FileNotFoundError) else 126
            ran.error = f"cannot run {command[0]}: {error.strerror}"
        else:
            with _passing_signals(child):
                code = _wait(store, child, start_resident)
            ran.exit_status = code if code >= 0 else 128 - code
        call.output = ran.model_dump(exclude={"step"}, exclude_none=True)
        call.status = "ok" if ran.exit_status == 0 else "error"
    return ran


def _wait(store: Store, child: "subprocess.Popen[bytes]", start_resident: Callable[[Store], bool]) -> int:
    """Record a long command as it goes: by the resident if there can be one, or else by scanning now and then."""
    # A thread, because `wait` with a timeout polls, and would add up to 50 ms to every command.
    waiter = threading.Thread(target=child.wait, daemon=True)
    waiter.start()
    pace, pause = debounce.Pace(), debounce.QUIET_SECONDS
    with store.using(progress=None):  # the terminal is the command's
        while True:
            waiter.join(pause)
            if not waiter.is_alive():
                return child.wait()
            began = time.monotonic()
            if began >= pace.earliest() and control.running(store.location) is None and not start_resident(store):
                # The command must not be abandoned. What stops this scan stops the last one too, which reports it.
                with suppress(Exception):
                    debounce.settle(store, pace)
                pause = debounce.polling_pause(time.monotonic() - began)


@contextmanager
def _passing_signals(child: "subprocess.Popen[bytes]") -> Iterator[None]:
    """Forward signals to the command, and live to record its end. The terminal sends it Ctrl-C by itself."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    earlier = {number: signal.signal(number, lambda *_: None) for number in (signal.SIGINT, signal.SIGQUIT)}
    for number in (signal.SIGTERM, signal.SIGHUP):
        earlier[number] = signal.signal(number, lambda received, _: child.send_signal(received))
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
