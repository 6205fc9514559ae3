"""One transcript file, read a line at a time from its start or from a bookmark."""

import codecs
import copy
import hashlib
import io
import itertools
import json
import os
import stat
import sys
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO, NamedTuple, Self

from devs.core.agents import IMPORTABLE, in_words
from devs.core.agents.events import AgentEvent
from devs.core.agents.transcripts.database import DatabaseReader
from devs.core.agents.transcripts.reader import Reader, Record
from devs.core.base.errors import DevsError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# Claude Code's records are the least distinctive, and it comes first among the agents.
READERS = tuple(spec.reader() for spec in reversed(IMPORTABLE.values()))
DATABASE_HEADER = b"SQLite format 3\0"
LINES_TO_RECOGNISE = 50
MAX_LINE_LENGTH = 64 << 20
SEAM_BYTES = 1024
BUFFER_BYTES = 64 << 10  # the default is shorter than many lines
FINDING_HINT = "devs import  # with no path, it finds this project's transcripts"
READ_ERRORS = (OSError, EOFError, zstd.ZstdError)


class NotATranscriptError(DevsError):
    """The file is readable, but no known agent wrote it."""

    def __init__(self, path: str, why: str = f"is not a transcript of {in_words(IMPORTABLE)}") -> None:
        super().__init__(f"{path} {why}", FINDING_HINT)
        self.why = why


class Bookmark(NamedTuple):
    """Where a read stopped. Plain JSON, with nothing of the conversation in it."""

    offset: int
    line: int
    seam: str  # a digest of the bytes just before `offset`, which tells a file that grew from one that was replaced
    state: Record
    after_bad_lines: bool = False


class BadLine(NamedTuple):
    line: int
    cause: str


class Transcript:
    def __init__(
        self, path: str, bookmark: Bookmark | None = None, loads: Callable[[bytes], Any] | None = None
    ) -> None:
        """`loads` is a faster parser to try first. A line that it refuses is left for `json` to judge."""
        self.path = path
        self._loads = loads
        self.bad_lines: list[BadLine] = []
        self.offset = self._line = 0
        self._document: Record | None = None
        self._ends_mid_line = self._had_bad_lines = False
        # Opening a named pipe would wait for ever, and a pipe cannot be read twice.
        if not stat.S_ISREG(os.stat(path).st_mode):
            raise NotATranscriptError(path, "is not a regular file")
        self._file: io.BufferedIOBase | BinaryIO = (
            zstd.open(path) if path.endswith(".zst") else open(path, "rb", buffering=BUFFER_BYTES)  # noqa: SIM115
        )
        try:
            reader_class = self._recognise()
            state = None
            if bookmark and self._document is None and self._seam(bookmark.offset) == bookmark.seam:
                self.offset, self._line, state = bookmark.offset, bookmark.line, copy.deepcopy(bookmark.state)
                self._had_bad_lines = bookmark.after_bad_lines
            self._file.seek(self.offset)
        except BaseException:
            self._file.close()
            raise
        self.reader = reader_class(path, state)
        self.is_wanted: Callable[[str], bool] = lambda directory: True  # of the projects in a database

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def events(self) -> Iterator[AgentEvent]:
        reader = self.reader
        is_database = isinstance(reader, DatabaseReader)
        for record in self._rows() if is_database else [self._document] if self._document else self._records():
            try:
                reader.read(record)
            except (ValueError, RecursionError) as error:
                self.bad_lines.append(BadLine(self._line, str(error)))
            yield from reader.take()
        reader.finish()
        yield from reader.take()

    def first_directory(self, within_records: int) -> str | None:
        """The directory in which the session began."""
        for record in itertools.islice(self._records(), within_records):
            if directory := self.reader.directory_in(record):
                return directory
        return None

    def bookmark(self) -> Bookmark | None:
        """A place to carry on from, unless the lines so far leave something open that only they can explain."""
        if self._document or isinstance(self.reader, DatabaseReader) or self._ends_mid_line or not self.reader.settled:
            return None
        state = copy.deepcopy(self.reader.state)
        return Bookmark(
            self.offset, self._line, self._seam(self.offset), state, self._had_bad_lines or bool(self.bad_lines)
        )

    def _seam(self, offset: int) -> str:
        start = max(offset - SEAM_BYTES, 0)
        self._file.seek(start)
        return hashlib.sha256(self._file.read(offset - start)).hexdigest()[:16]

    def _rows(self) -> Iterator[Record]:
        """A database has every project's sessions. Another's are taken only if it is the only one, as after a move."""
        assert isinstance(self.reader, DatabaseReader)
        directories = self.reader.directories()
        wanted = list(filter(self.is_wanted, directories))
        if not wanted and len(directories) > 1:
            raise NotATranscriptError(self.path, "holds the sessions of several projects, and none of this one")
        yield from self.reader.records(wanted or directories)

    def _records(self) -> Iterator[Record]:
        while line := self._next_line():
            is_whole = line.endswith(b"\n")
            if not is_whole and len(line) == MAX_LINE_LENGTH:
                self._pass_over_long_line()
                continue
            record, cause = _parse(line, self._loads)
            if cause and not is_whole:
                return  # the agent is still writing it, or died doing so
            self.offset += len(line)
            self._line += 1
            self._ends_mid_line = not is_whole
            if cause:
                self.bad_lines.append(BadLine(self._line, cause))
            elif record:
                yield record

    def _next_line(self) -> bytes:
        try:
            return self._file.readline(MAX_LINE_LENGTH)
        except (EOFError, zstd.ZstdError):
            self.bad_lines.append(BadLine(self._line + 1, "the compressed data is cut off or damaged from here on"))
            self._ends_mid_line = True
            return b""

    def _pass_over_long_line(self) -> None:
        while (rest := self._file.readline(1 << 20)) and not rest.endswith(b"\n"):
            pass
        self.offset = self._file.tell()
        self._line += 1
        self.bad_lines.append(BadLine(self._line, f"longer than {MAX_LINE_LENGTH >> 20} MB"))

    def _recognise(self) -> type[Reader]:
        opening = self._file.read(4096)
        if opening.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise NotATranscriptError(self.path, "is UTF-16, and agents write their transcripts in UTF-8")
        if opening.startswith(DATABASE_HEADER):
            for reader_class in READERS:
                if issubclass(reader_class, DatabaseReader) and reader_class.recognises_database(self.path):
                    return reader_class
            raise NotATranscriptError(self.path)
        self._file.seek(0)
        first_line = opening.removeprefix(codecs.BOM_UTF8).lstrip().partition(b"\n")[0]
        if first_line.strip() == b"{":
            return self._recognise_document(opening)
        for _ in range(LINES_TO_RECOGNISE):
            record, _cause = _parse(self._file.readline(MAX_LINE_LENGTH))
            for reader_class in READERS:
                if record and reader_class.recognises(record):
                    return reader_class
        if not opening.strip():
            raise NotATranscriptError(self.path, "is empty")
        raise NotATranscriptError(self.path)

    def _recognise_document(self, opening: bytes) -> type[Reader]:
        """A session as one indented document."""
        text = self._file.read() if b'"sessionId"' in opening or b'"messages"' in opening else b""
        marked = [reader for reader in READERS if reader.document_key and f'"{reader.document_key}"'.encode() in text]
        if not marked:
            raise NotATranscriptError(self.path)
        try:
            document = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise OSError(f"not valid JSON: {error}") from None
        if (reader_class := next((reader for reader in marked if reader.recognises(document)), None)) is None:
            raise NotATranscriptError(self.path)
        self._document = document
        return reader_class


def _parse(line: bytes, loads: Callable[[bytes], Any] | None = None) -> tuple[Record | None, str | None]:
    """The record on a line, or why there is none. A blank line has neither."""
    try:
        if loads and isinstance(record := loads(line), dict):
            return record, None
    except ValueError:
        pass
    try:
        value: Any = json.loads(line.removeprefix(codecs.BOM_UTF8).decode())
    except UnicodeDecodeError:
        return None, "not UTF-8"
    except RecursionError:
        return None, "nested too deeply"
    except ValueError:
        return None, "not valid JSON" if line.removeprefix(codecs.BOM_UTF8).strip() else None
    return (value, None) if isinstance(value, dict) else (None, "not a JSON object")
