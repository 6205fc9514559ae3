"""What passes in and out of the text index."""

import json
import sys
from collections.abc import Sequence
from typing import Literal, NamedTuple

from devs.core.base.errors import DamagedError
from devs.core.store import contents
from devs.core.store.store import Store

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

Scope = Literal["code", "history"]

_MIN_PREFIX_SIZE = 8  # zstd takes no less
_PACKING: dict[int, int] = {zstd.CompressionParameter.checksum_flag: 1}  # so that a wrong prefix is noticed


class IndexDamagedError(DamagedError):
    """A document cannot be read, and so cannot be taken out either. Emptying the index cures it."""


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
    gist: str = ""  # what its vector is made of, if not of its text

    @property
    def columns(self) -> tuple[str, str, str]:
        return self.name_words, self.place_words, self.body_words or self.text


class Document(NamedTuple):
    """Entries, packed beforehand so that no transaction waits for that."""

    entries: Sequence[Entry]
    packed: bytes
    language: str | None
    result_event_id: int | None = None  # of a step that is packed against `payload_text`

    @classmethod
    def of(cls, entries: Sequence[Entry], language: str | None = None, content: bytes = b"") -> "Document":
        """`content` is in the recorder already, so what the entries repeat of it takes almost no room."""
        if not entries:
            return cls(entries, b"", language)
        # The texts follow the JSON as they are, since its escapes would break up every repeat.
        heads = [
            (*entry[:3], len(entry.text), *entry[4:8], len(entry.body_words or ""), entry.gist) for entry in entries
        ]
        texts = "".join([entry.text + (entry.body_words or "") for entry in entries])
        plain = f"{json.dumps(heads, separators=(',', ':'))}\n{texts}".encode("utf-8", "surrogatepass")
        return cls(entries, zstd.compress(plain, options=_PACKING, zstd_dict=_as_prefix(content)), language)


def load_entries(store: Store, document_id: int) -> list[Entry]:
    select = "SELECT entries, sha256, step_id, result_event_id FROM search_documents WHERE id = ?"
    packed, sha256, step_id, result_event_id = store.row(select, document_id)
    try:
        content = b"" if result_event_id is None else payload_text(store, step_id, result_event_id)
        prefix = _as_prefix(contents.read(store, sha256) if sha256 else content)
        heads, _, texts = zstd.decompress(packed, prefix).decode("utf-8", "surrogatepass").partition("\n")
        entries, stop = [], 0
        for head in json.loads(heads):
            key, start_line, end_line, text_chars, names, within, name_words, place_words, more, gist = head
            start, middle, stop = stop, stop + text_chars, stop + text_chars + more
            text, body_words = texts[start:middle], texts[middle:stop] or None
            entries.append(
                Entry(key, start_line, end_line, text, names, within, name_words, place_words, body_words, gist)
            )
    except (DamagedError, zstd.ZstdError, ValueError, TypeError) as error:
        raise IndexDamagedError("the text index is damaged", "devs index --fresh") from error
    return entries


def payload_text(store: Store, step_id: int, result_event_id: int) -> bytes:
    """A step's payloads without JSON's commonest escapes, which would break up what its entries repeat of them."""
    select = "SELECT CAST(body AS BLOB) FROM event_payloads WHERE event_id IN (?, ?) ORDER BY event_id"
    text = b"".join(store.column(select, step_id, result_event_id))
    return text.replace(b"\\n", b"\n").replace(b"\\t", b"\t").replace(b'\\"', b'"')


def _as_prefix(content: bytes) -> "tuple[zstd.ZstdDict, int] | None":
    return zstd.ZstdDict(content, is_raw=True).as_prefix if len(content) >= _MIN_PREFIX_SIZE else None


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
