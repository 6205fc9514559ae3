"""Lets every call through until the last traced process has gone. With nobody listening, each write would fail."""

import mmap
import select
import signal

from devs.core.platform import seccomp
from devs.core.platform.spawn import HANDED_DESCRIPTOR, start_detached


def hand_over(listener: int) -> None:
    if not seccomp.is_unused(listener):
        start_detached("-m", "devs.core.trace.holder", hand_over=listener)


def _hold(listener: int) -> None:
    for ending in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):  # `pkill python` must not break other programs
        signal.signal(ending, signal.SIG_IGN)
    notice, waiting = mmap.mmap(-1, seccomp.NOTICE_SIZE), select.poll()
    waiting.register(listener, select.POLLIN)
    while waiting.poll()[0][1] & select.POLLIN:
        if seccomp.receive(listener, notice):
            seccomp.answer(listener, notice)


if __name__ == "__main__":
    _hold(HANDED_DESCRIPTOR)
