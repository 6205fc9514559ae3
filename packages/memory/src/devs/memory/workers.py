"""Cutting many files into chunks on several cores. Threads would not do: parsing holds the interpreter's lock."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

from devs.core import DevsError, Masker
from devs.memory.documents import Job, Outcome, work_on


def in_processes(jobs: Iterable[Job], masker: Masker, processes: int) -> Generator[Outcome, None, None]:
    """The outcomes in order. Only a few jobs are taken ahead, so memory stays bounded."""
    # Never fork: LanceDB's threads and an open database do not survive it.
    pool = ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"), initializer=_end_with_parent)
    waiting: deque[Future[Outcome]] = deque()
    try:
        for job in jobs:
            waiting.append(pool.submit(work_on, job, masker))
            if len(waiting) > 2 * processes:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    except BrokenProcessPool as error:
        raise DevsError("a process that was indexing files died", "run the command again to carry on") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _end_with_parent() -> None:
    """Exit this worker when its parent dies, or it would wait for work for ever."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
