"""What the agents share in forking a conversation at an earlier point. The original is only ever read."""

import json
import os
import signal
import subprocess
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from devs.core.agents.transcripts.reader import Candidate, Record, as_record

HELPER_SECONDS = 60


class CannotForkError(Exception):
    """Its text says why, to follow "because"."""


class Entry(NamedTuple):
    """A prompt, or a response with its calls and their results. A conversation can be cut before any of them."""

    key: str
    at: str
    prompt: str | None = None
    calls: tuple[str, ...] = ()


class Cut(NamedTuple):
    """The recorded step at which a conversation is to end."""

    program: str
    root: Path
    session: str  # the agent's own id for it
    at: str
    call: str | None
    prompt: str | None
    before: bool

    def first_dropped(self, entries: Sequence[Entry]) -> Entry | None:
        """None if the whole conversation stays."""
        position = self._position(entries) + (not self.before)
        if position <= 0:
            raise CannotForkError("nothing had been said by then")
        return entries[position] if position < len(entries) else None

    def _position(self, entries: Sequence[Entry]) -> int:
        numbered, moment = list(enumerate(entries)), datetime.fromisoformat(self.at)
        if self.prompt is not None:
            prompts = [(n, entry) for n, entry in numbered if entry.prompt is not None]
            # The record's text may be masked or cut short, and then only the time can tell.
            fitting = [(n, entry) for n, entry in prompts if entry.prompt == self.prompt] or prompts
        else:
            fitting = [(n, entry) for n, entry in numbered if self.call in entry.calls]
            # An agent waits for its hooks, so a step comes after the start of its entry and before that of the next.
            fitting = fitting or [(n, entry) for n, entry in numbered if entry.at <= self.at][-1:]
        if not fitting:
            raise CannotForkError("its transcript does not have that step")
        return min(fitting, key=lambda found: abs(datetime.fromisoformat(found[1].at) - moment))[0]


class Fork(NamedTuple):
    session: str
    arguments: list[str]  # with which the agent's program opens it
    folder: str | None = None  # from which to start it, if not the workspace's root
    # The agent cuts only between turns, and this turn is missing. A first prompt may follow the arguments.
    ends_early: bool = False


def find_transcript(candidates: Iterable[Candidate], ending: str) -> Path:
    for path, _ in candidates:
        if str(path).endswith(ending):
            return path
    raise CannotForkError("its transcript is gone")


def read_records(path: Path) -> Iterator[Record]:
    with path.open("rb") as lines:
        for line in lines:
            try:
                yield as_record(json.loads(line))
            except ValueError:  # the agent is still writing it
                continue


def write_records(path: Path, records: Iterable[Record]) -> None:
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
        file.writelines(json.dumps(record, separators=(",", ":")) + "\n" for record in records)


@contextmanager
def helper(cut: Cut, *arguments: str, **environment: str) -> Iterator[subprocess.Popen[bytes]]:
    """The agent's program as a server, for as long as a fork takes. Its hooks record nothing."""
    with subprocess.Popen(
        [cut.program, *arguments],
        cwd=cut.root,
        env={**os.environ, **environment, "DEVS_DISABLE": "1"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,  # the program is often a wrapper around another
    ) as process:
        deadline = threading.Timer(HELPER_SECONDS, _stop, (process,))
        deadline.start()
        try:
            yield process
        finally:
            deadline.cancel()
            _stop(process)


def _stop(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGTERM)
        try:
            process.wait(5)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)


def call(process: subprocess.Popen[bytes], method: str, parameters: Record, *, has_headers: bool = False) -> Record:
    """One JSON-RPC request. Messages are lines, or else follow a Content-Length header."""
    assert process.stdin and process.stdout
    request = json.dumps({"jsonrpc": "2.0", "id": method, "method": method, "params": parameters}).encode()
    process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(request), request) if has_headers else request + b"\n")
    process.stdin.flush()
    while line := process.stdout.readline():
        if has_headers:
            process.stdout.readline()
            line = process.stdout.read(int(line.partition(b":")[2]))
        reply = as_record(json.loads(line))
        if reply.get("id") == method and "error" in reply:
            raise CannotForkError(f"it answered: {as_record(reply['error']).get('message')}")
        if reply.get("id") == method:
            return as_record(reply.get("result"))
    raise CannotForkError("it did not answer")
