"""Recording any command as a step."""

import shlex
import signal
import subprocess
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from devs.core.base.models import Result
from devs.core.capture.live import LiveSession
from devs.core.store.store import Store


class Ran(Result):
    step: int
    exit_status: int  # as a shell gives it: 128 plus the signal, 127 if not found, 126 if not executable
    error: str | None = None  # why it could not be started


def run_command(store: Store, command: Sequence[str], cwd: str | None = None) -> Ran:
    """The command inherits this process's terminal, so its output is not recorded."""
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
                code = child.wait()
            ran.exit_status = code if code >= 0 else 128 - code
        call.output = ran.model_dump(exclude={"step"}, exclude_none=True)
        call.status = "ok" if ran.exit_status == 0 else "error"
    return ran


@contextmanager
def _passing_signals(child: "subprocess.Popen[bytes]") -> Iterator[None]:
    """Outlive the command, so that its end is recorded. The terminal sends it Ctrl-C by itself."""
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
