"""What passes in and out of the text index."""

import json
import sys
from collections.abc import Sequence
from typing import Literal, NamedTuple

from devs.core.base.errors import DamagedError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

Scope = Literal["code", "history"]


class Entry(NamedTuple):
    """One chunk of a file or a step."""

    key: int | None  # the same for any two chunks that would get the same vector
    start_line: int
    end_line: int
    text: str
    names: Sequence[str]  # what it defines
    within: Sequence[str]  # what encloses it
    name_words: str
    place_words: str
    body_words: str | None  # None if they are just the text

    @property
    def columns(self) -> tuple[str, str, str]:
        return self.name_words, self.place_words, self.body_words or self.text


class Document(NamedTuple):
    """Entries, packed beforehand so that no transaction waits for that."""

    entries: Sequence[Entry]
    packed: bytes
    language: str | None

    @classmethod
    def of(cls, entries: Sequence[Entry], language: str | None = None) -> "Document":
        return cls(entries, zstd.compress(json.dumps(entries).encode(), 1) if entries else b"", language)


def unpack(packed: bytes) -> list[Entry]:
    try:
        return [Entry._make(fields) for fields in json.loads(zstd.decompress(packed))]
    except (zstd.ZstdError, ValueError, TypeError) as error:
        raise DamagedError("the text index is damaged", "devs index --fresh") from error


class Match(NamedTuple):
    """A chunk that a look-up found."""

    chunk_id: int
    key: int | None
    document_id: int
    position: int
    names: str  # one a line
    path: bytes | None
    step_id: int | None


class Among(NamedTuple):
    """The part of the index to look in. None leaves a field open."""

    scope: Scope
    workspace_id: int | None = None
    session_id: str | None = None  # its subagents count too
