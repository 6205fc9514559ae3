"""The API of this package, as `Recorder.imports`."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from pydantic import Field

from devs.core.agents.transcripts.folders import files_under
from devs.core.base.atomic import locked
from devs.core.base.errors import BusyError, DevsError, NotFoundError
from devs.core.base.models import Result
from devs.core.base.paths import escape_absolute
from devs.core.imports.discovery import oldest_first, project_transcripts
from devs.core.imports.importer import TranscriptImport
from devs.core.imports.reading import rewind_if_lines_were_bad
from devs.core.imports.stream import FINDING_HINT, READ_ERRORS, NotATranscriptError
from devs.core.store.store import Store

_TURN_WAIT_SECONDS = 600


class BadLine(Result):
    line: int
    cause: str


class ImportedFile(Result):
    path: str
    agent: str
    steps: int  # how many were new
    sessions: list[str]  # those that gained anything
    bad_lines: list[BadLine]
    unknown_records: dict[str, int]  # by type


class RefusedFile(Result):
    path: str
    cause: str


class Import(Result):
    steps: int = 0
    sessions: int = 0
    files: list[ImportedFile] = Field(default_factory=list)
    refused: list[RefusedFile] = Field(default_factory=list)
    passed_over: list[str] = Field(default_factory=list)  # files in a folder that are not transcripts

    @property
    def is_partial(self) -> bool:
        return bool(self.refused) or any(file.bad_lines for file in self.files)


class Imports:
    def __init__(self, store: Store) -> None:
        self._store = store

    def find(self) -> list[Path]:
        """The transcripts that the agents keep for this workspace, whether imported or not."""
        return project_transcripts(Path(self._store.location.root))

    def add(self, paths: Iterable[str | os.PathLike[str]] | None = None) -> Import:
        """Import transcript files and folders, by default those that `find` gives. Only what is new is added."""
        given = None if paths is None else [Path(path) for path in paths]
        files = self.find() if given is None else _expanded(given)
        sizes = [_size(path) for path in files]
        result, done, total = Import(), 0, sum(sizes)
        for path, size in zip(files, sizes, strict=True):
            shown = escape_absolute(path)
            try:
                result.files.append(self._add_file(path, shown, done, size, total))
            except NotATranscriptError as error:
                if given and path in given:
                    result.refused.append(RefusedFile(path=shown, cause=error.why))
                else:
                    result.passed_over.append(shown)
            except READ_ERRORS as error:
                result.refused.append(RefusedFile(path=shown, cause=_why_unreadable(error)))
            done += size
        if given and not result.files:
            causes = [f"{file.path} {file.cause}" for file in result.refused]
            where = ", ".join(escape_absolute(path) for path in given)
            raise DevsError("; ".join(causes) or f"no transcript in {where}", FINDING_HINT)
        result.steps = sum(file.steps for file in result.files)
        result.sessions = len({session for file in result.files for session in file.sessions})
        return result

    def _add_file(self, path: Path, shown: str, done: int, size: int, total: int) -> ImportedFile:
        def report(offset: int) -> None:
            if self._store.progress:  # the offset of a compressed file runs past its size
                self._store.progress("Importing (KB)", (done + min(offset, size)) >> 10, total >> 10)

        with self._turn(done >> 10, total >> 10):
            rewind_if_lines_were_bad(self._store, str(path))
            reading = TranscriptImport(self._store, str(path), report)
            ending = reading.run()
        unknown = ending.unknown_types.items()
        return ImportedFile(
            path=shown,
            agent=ending.agent,
            steps=reading.new_steps,
            sessions=sorted(reading.last_times),
            bad_lines=[BadLine(line=line, cause=cause) for line, cause in ending.bad_lines],
            unknown_records={kind[:60].encode(errors="replace").decode() or "untyped": n for kind, n in unknown},
        )

    @contextmanager
    def _turn(self, done: int, total: int) -> Iterator[None]:
        """Hold the import lock. Read side by side, a session and its fork would both store their shared records."""
        path = os.path.join(self._store.location.recorder_dir, "import.lock")
        with ExitStack() as held:
            try:
                held.enter_context(locked(path, 0))
            except BusyError:
                if self._store.progress:
                    self._store.progress("Waiting for another import (KB)", done, total)
                held.enter_context(locked(path, _TURN_WAIT_SECONDS))
            yield


def _expanded(paths: list[Path]) -> list[Path]:
    files: list[Path] = []
    for path in paths:
        if not os.path.exists(path):
            raise NotFoundError(f"{escape_absolute(path)} does not exist", FINDING_HINT)
        files += oldest_first(files_under(path)) if path.is_dir() else [_transcript_for(path)]
    return list(dict.fromkeys(files))


def _transcript_for(path: Path) -> Path:
    """`subagents/*` also names the file that describes each subagent, which is read with its transcript."""
    described = path.with_name(path.name.replace(".meta.json", ".jsonl"))
    return described if os.path.isfile(described) else path


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0


def _why_unreadable(error: Exception) -> str:
    return f"could not be read to its end: {getattr(error, 'strerror', None) or error}"
