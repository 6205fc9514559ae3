"""Files and steps as documents for the index."""

import hashlib
import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import Any

from devs.core import MARK, Document, Entry, FileUpdate, Masker, StepText, escape
from devs.memory.text.chunks import Chunk, chunk_text
from devs.memory.text.decoding import decode
from devs.memory.text.languages import is_machine_written, language_of
from devs.memory.text.words import searchable

# Raise it whenever the same file or step would give other entries: indexes made earlier are then rebuilt.
LAYOUT = 6

_MAX_PART_CHARS = 40_000
_MAX_INJECTED_CHARS = 4000
# Words are cheap and vectors are not, so only the two ends of a long text get one.
_EMBEDDED_ENDS_OF_SPEECH = 8
_EMBEDDED_ENDS_OF_DATA = 2
_LEAD_IN_CHARS = 250
_GIST_CHARS = 400
_GIST_CHARS_FOR_OUTPUT = 150  # at least
_BOOKKEEPING = frozenset(
    {"author", "call_id", "cwd", "git_branch", "id", "model", "permission_mode", "transcript", "turn", "type"}
)
# A search repeats its query and quotes its hits, so it would be the best answer to every later one like it.
_OWN_SEARCH = re.compile(r"^(?:mcp\W*_*)?devs[\W_]+search$|(?:^|[\s;&|(/])devs (?:search|find) ")
# Spelled out, a long path is dozens of tokens that drown what a step was about.
_LEADING_FOLDERS = re.compile(r"(?<![\w/:.@~-])[\w.@~-]*+/(?:[\w.@-]++/){3,}")
# What devs puts in place of text that it does not keep. It says nothing about the step.
_PLACEHOLDER = re.compile(
    r"\[(?:[^\[\]\n]{1,120}, not kept|image|erased|masked|nested too deeply"
    r"|\d+ (?:characters|more items) (?:cut|aged out)|\.\.\. cut to fit \.\.\.)\]"
)
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


# Files for one transaction, each with its content if it needs a new document.
Job = list[tuple[FileUpdate, bytes | None]]
Outcome = list[FileUpdate]


def work_on(job: Job, masker: Masker) -> Outcome:
    return [
        update if content is None else update._replace(document=file_document(update.path, content, masker))
        for update, content in job
    ]


def file_document(path: bytes, content: bytes, masker: Masker) -> Document:
    """It has no entries if the file is not for reading."""
    name = escape(path)
    text = decode(content)
    if text is None or is_machine_written(name, text):
        return Document.of([])
    language = language_of(name, text)
    chunks = chunk_text(masked(text, masker), language)
    return Document.of([_entry(chunk, name) for chunk in chunks], language, content)


def step_document(source: StepText, lead_in: str = "") -> Document:
    """`lead_in` is what was said just before a call. Payloads were masked when they were recorded."""
    step, opening, result, changed_paths, stored, result_event_id = source
    touched = dict.fromkeys((*map(str, opening.get("paths") or ()), *map(escape, changed_paths)))
    if step.kind == "tool":
        tool = str(opening.get("tool") or "")
        if _OWN_SEARCH.search(tool) or _OWN_SEARCH.search(str(opening.get("command"))[:2000]):
            return Document.of([])
        outcome = "" if step.status in ("ok", "running") else "failed" if step.status == "error" else step.status
        within = (f"{tool} {outcome}".strip(), *map(posixpath.basename, list(touched)[:3]))
        given = dict.fromkeys(_texts_in(opening.get("input") or opening.get("command")))
        returned = dict.fromkeys(text for text in _texts_in(result.get("output")) if text not in given)
        parts = ["\n".join(given), "\n".join(returned)]
    else:
        within = () if step.kind in ("prompt", "message") else (step.kind,)
        parts = [str(opening["text"]) if within == () and "text" in opening else _flatten(opening)]
    parts[0] = "\n".join((parts[0], *(path for path in touched if path not in parts[0])))

    limit = _MAX_INJECTED_CHARS if step.role == "system" else _MAX_PART_CHARS
    parts = [_shortened(_PLACEHOLDER.sub("", _COLOUR_CODE.sub("", part)), limit) for part in parts]
    gist = gist_of(lead_in, within, *parts) if step.kind == "tool" else ""
    # An error is what people look for, so only a short input may share its chunk.
    if sum(map(len, parts)) < 1000 and (step.status == "ok" or len(parts[0]) < 200):
        parts = ["\n".join(parts)]
    ends = _EMBEDDED_ENDS_OF_DATA if step.kind == "tool" or step.role == "system" else _EMBEDDED_ENDS_OF_SPEECH
    entries = []
    for part in parts:
        chunks = chunk_text(part, "prose")
        for position, chunk in enumerate(chunks):
            entry = _entry(chunk._replace(within=within), None)
            entries.append(entry if position < ends or position >= len(chunks) - ends else entry._replace(key=None))
    if entries and step.kind == "tool":
        # Like a definition in code: the call that did a thing should beat the many outputs that mention it.
        purpose = opening["input"].get("description") if isinstance(opening.get("input"), dict) else None
        entries[0] = entries[0]._replace(
            key=_key_of(f"{entries[0].key} {gist}"),
            name_words=searchable(_PLACEHOLDER.sub("", f"{step.summary} {str(purpose or '')[:200]}")),
            gist=gist,
        )
    return Document.of(entries, content=stored)._replace(result_event_id=result_event_id)


def text_to_embed(path: str | None, within: Sequence[str], text: str) -> str:
    """Of a path it has only the file's name, so that moving a folder costs no new vectors."""
    if path is None:
        return f"{' '.join(within)}\n{_LEADING_FOLDERS.sub('', text)}"
    return f"{posixpath.splitext(posixpath.basename(path))[0]} {' '.join(within)}\n{text}"


def gist_of(lead_in: str, within: Sequence[str], given: str, returned: str = "") -> str:
    """A call's purpose, input and result in brief. Its first vector is made of this."""
    purpose = _LEADING_FOLDERS.sub("", lead_in[-4 * _LEAD_IN_CHARS :])[-_LEAD_IN_CHARS:].strip()
    call = text_to_embed(None, within, given[: 4 * _GIST_CHARS])
    result = _LEADING_FOLDERS.sub("", returned[: 4 * _GIST_CHARS]).strip()
    call = call[: _GIST_CHARS - len(result[:_GIST_CHARS_FOR_OUTPUT])]
    return f"{purpose}\n{call}\n{result[: _GIST_CHARS - len(call)]}"


def masked(text: str, masker: Masker) -> str:
    """`text` without its secrets, and with every line still at its number."""
    pieces: list[str] = []
    position = 0
    for start, end in masker.spans(text):
        if end > position:
            if start >= position:
                pieces += (text[position:start], MARK)
            pieces.append("\n" * text.count("\n", max(start, position), end))
            position = end
    return "".join((*pieces, text[position:])) if pieces else text


def _entry(chunk: Chunk, path: str | None) -> Entry:
    place = " ".join((path.rpartition(".")[0] or path, *chunk.within) if path else chunk.within)
    body = searchable(chunk.text)
    return Entry(
        _key_of(text_to_embed(path, chunk.within, chunk.text)),
        *chunk,
        name_words=searchable(" ".join(chunk.names)),
        place_words=searchable(place),
        body_words=None if body == chunk.text else body,
    )


def _key_of(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8]) >> 1


def _flatten(value: Any) -> str:
    return "\n".join(dict.fromkeys(_texts_in(value)))


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str) and value.strip():
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _texts_in(item)
    elif isinstance(value, dict):
        for key, item in value.items():
            if key not in _BOOKKEEPING:
                yield from _texts_in(item)


def _shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit // 2]}\n…\n{text[-limit // 2 :]}"
