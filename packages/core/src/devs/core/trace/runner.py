"""The side of `devs run --trace` that the person's shell sees."""

import errno
import json
import mmap
import os
import socket
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Self

from devs.core.base.errors import DevsError
from devs.core.platform import processes, seccomp
from devs.core.protect.vault import Vault, new_id, remove_tree
from devs.core.store.store import Store
from devs.core.trace import holder, journal

_HINT = "devs run -- COMMAND  # records it without tracing"


class TracedCommand:
    """Like Popen, in two steps: the supervisor loads while the run's step is being opened."""

    def __init__(self, store: Store, command: Sequence[str], cwd: str) -> None:
        if sys.platform != "linux" or os.uname().machine not in seccomp.MACHINES:
            raise DevsError("trace mode needs Linux on x86-64 or arm64", _HINT)
        if seccomp.kernel_version() < seccomp.MIN_KERNEL:
            raise DevsError("trace mode needs Linux 5.8 or later", _HINT)
        if not store.settings.protect:
            raise DevsError("trace mode saves files in the vault, and protect is off", "devs config set protect true")
        self.pid = 0
        self.returncode: int | None = None
        self._location = location = store.location
        self._trace = journal.Trace(Vault(location).folder(journal.TRACES, new_id()))
        self._channel, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs, open(os.memfd_create("devs-trace", 0), "r+b") as shared:
            shared.truncate(seccomp.NOTICE_SIZE)
            self._notice = mmap.mmap(shared.fileno(), 0)
            theirs.set_inheritable(True)
            module = ["-P", "-m", "devs.core.trace.supervisor", str(theirs.fileno()), str(shared.fileno())]
            self._supervisor = subprocess.Popen([sys.executable, *module, *command], close_fds=False, process_group=0)
        place = location.root, location.project, location.workspace_uid
        self._channel.send(json.dumps([os.fsdecode(self._trace.folder), place, cwd, os.getpgrp()]).encode())

    def start(self, step: int) -> Self:
        """Raises OSError if the command cannot be run, and DevsError if it cannot be traced."""
        # If the supervisor is killed, the command becomes a child of this process, which so learns how it ended.
        seccomp.adopt_orphans(True)
        reply: dict[str, int] = {}
        with suppress(ConnectionError):
            about = journal.About(self._location.root, step, *(processes.identify(os.getpid()) or (0, 0)))
            self._channel.send(json.dumps(about).encode())
            message, listeners, _, _ = socket.recv_fds(self._channel, 256, 1, socket.MSG_CMSG_CLOEXEC)
            if listeners:
                self._listener, message = listeners[0], self._channel.recv(256)
                os.set_inheritable(self._listener, False)
            reply = json.loads(message or "{}")
        if "failed" in reply:
            os.close(self._listener)
            raise OSError(reply["failed"], os.strerror(reply["failed"]))
        if "pid" not in reply:
            code = reply.get("refused")
            cause = os.strerror(code) if code else "the supervisor did not start"
            cause = "this process is already traced" if code == errno.EBUSY else cause
            raise DevsError(f"the command was not run, because it cannot be traced: {cause}", _HINT)
        self.pid = reply["pid"]
        return self

    def send_signal(self, number: int) -> None:
        if self.returncode is None:
            os.kill(self.pid, number)

    def wait(self) -> int:
        if self.returncode is None:
            if self._supervisor.wait():
                with suppress(OSError):
                    seccomp.answer(self._listener, self._notice)
                holder.hand_over(self._listener)
            os.close(self._listener)
            self.returncode = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        return self.returncode

    def close(self) -> None:
        self._channel.close()
        self._notice.close()
        self._supervisor.wait()
        seccomp.adopt_orphans(False)
        if not self.pid:
            remove_tree(self._trace.folder)
