"""Starts the command under the filter, and answers its calls.

It is the command's parent, since many systems let only an ancestor read a process's memory. It has a process group of
its own, so that neither Ctrl-C nor Ctrl-Z reaches it. It never opens the recorder.
"""

import errno
import json
import mmap
import os
import select
import signal
import socket
import subprocess
import sys
import threading
from contextlib import suppress

from devs.core.base.locate import Location
from devs.core.platform import seccomp
from devs.core.trace import holder, journal, syscalls
from devs.core.trace.saving import RefusedError, Stretch
from devs.core.trace.scope import Scope, status_number

_ADVICE = "Nothing was lost. Do not work around this: tell the user."


class Supervisor:
    def __init__(self, trace: journal.Trace, location: Location, notice: mmap.mmap) -> None:
        self._trace, self._location, self._scope = trace, location, Scope(location)
        self._notice = notice  # shared with the runner, which answers the call in it if this process is killed
        self._server = trace.listen()
        self._number = 0
        self._stretch = self._next_stretch()
        self._told: set[int] = set()
        for stream in (b"1", b"2"):  # `devs run --trace -- make >log`
            with suppress(OSError, RefusedError):
                self._stretch.before(os.getpid(), "write", [os.readlink(b"/proc/self/fd/" + stream)])

    def serve(self, listener: int, runner: socket.socket, command: int) -> None:
        """Until the command or the runner ends."""
        woken, wake = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.signal(signal.SIGTTOU, signal.SIG_IGN)  # it may write to the terminal from the background
        os.write(wake, b"\0")
        waiting = select.poll()
        for source in (listener, woken, self._server, runner):
            waiting.register(source, select.POLLIN)
        parent = os.getppid()
        while True:
            for source, events in waiting.poll():
                if source == listener and events & select.POLLIN:
                    self._answer(listener)
                elif source == listener:
                    waiting.unregister(listener)
                elif source == runner.fileno():
                    return
                elif source != woken:
                    self._serve_request()
                elif os.read(woken, 4096) and _has_ended(command, parent):
                    self._trace.end()
                    return

    def _answer(self, listener: int) -> None:
        if (call := seccomp.receive(listener, self._notice)) is None:
            return
        error = 0
        try:
            if described := syscalls.describe(*call):
                self._stretch.before(call[0], *described)
        except RefusedError as refusal:
            error = errno.EACCES
            self._tell(call[0], str(refusal))
        except (ProcessLookupError, FileNotFoundError):
            pass  # it was killed meanwhile
        except (OSError, OverflowError):
            with suppress(OSError):
                self._stretch.touch(journal.ANYTHING)
        seccomp.answer(listener, self._notice, error)

    def _tell(self, thread: int, reason: str) -> None:
        """On the process's standard error, which is what an agent reads. Once, and never at the price of waiting."""
        pid = status_number(thread, b"Tgid")
        if pid in self._told or not reason:
            return
        self._told.add(pid)
        with suppress(OSError), open(seccomp.borrow_descriptor(pid, 2), "wb", buffering=0) as stream:
            if select.select((), (stream,), (), 0)[1]:
                stream.write(f"devs stopped this: {repr(reason)[1:-1]:.800}. {_ADVICE}\n".encode())

    def _serve_request(self) -> None:
        with suppress(OSError), self._server.accept()[0] as client:
            client.settimeout(1)
            if client.recv(8) == b"cut":
                earlier, self._stretch = self._stretch, self._next_stretch()
                self._stretch.take_over(earlier)
            client.sendall(b"1")

    def _next_stretch(self) -> Stretch:
        self._number += 1
        return Stretch(b"%s/%d" % (self._trace.folder, self._number), self._location, self._scope)


def _has_ended(command: int, runner: int) -> bool:
    """Reap the orphans, and have the runner stop and go on with the command. The runner reaps the command."""
    while child := os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT):
        if child.si_pid == command:
            return True
        os.waitpid(child.si_pid, 0)
    with suppress(ChildProcessError, ProcessLookupError):
        if change := os.waitid(os.P_PID, command, os.WSTOPPED | os.WCONTINUED | os.WNOHANG):
            os.kill(runner, signal.SIGCONT if change.si_code == os.CLD_CONTINUED else change.si_status)
    return False


def _start(command: list[str], cwd: str, group: int, runner: socket.socket, started: list[int]) -> None:
    """In a thread of its own, since the filter stays on the thread that installs it. It fills in `started`."""
    try:
        listener = seccomp.install(syscalls.of_interest())
    except OSError as error:
        runner.send(json.dumps({"refused": error.errno}).encode())
        return
    socket.send_fds(runner, [b"{}"], [listener])
    try:
        child = subprocess.Popen(command, cwd=cwd, close_fds=False, process_group=group or None)
    except OSError as error:
        runner.send(json.dumps({"failed": error.errno}).encode())
        return
    child.returncode = 0  # or Popen would reap it
    started += [listener, child.pid]
    runner.send(json.dumps({"pid": child.pid}).encode())


def main(channel: int, shared: int) -> None:
    runner, notice = socket.socket(fileno=channel), mmap.mmap(shared, seccomp.NOTICE_SIZE)
    runner.set_inheritable(False)
    os.close(shared)
    folder, place, cwd, group = json.loads(runner.recv(1 << 16))
    supervisor = Supervisor(trace := journal.Trace(os.fsencode(folder)), Location(*place), notice)
    if not (about := runner.recv(1 << 16)):  # the step could not be opened
        return
    trace.begin(journal.About(*json.loads(about)))
    seccomp.adopt_orphans(True)
    started: list[int] = []
    filtered = threading.Thread(target=_start, args=(sys.argv[3:], cwd, group, runner, started))
    filtered.start()
    filtered.join()
    if started:
        listener, command = started
        supervisor.serve(listener, runner, command)
        holder.hand_over(listener)


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]))
