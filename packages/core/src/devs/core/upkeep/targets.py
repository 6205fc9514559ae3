"""What an erasure takes: which part of each payload, and which file versions."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from devs.core.base import names
from devs.core.base.errors import DamagedError, DevsError
from devs.core.base.text import decode
from devs.core.capture.sessions import with_subagents
from devs.core.history import lookup
from devs.core.store import contents
from devs.core.store.rows import Event, Json
from devs.core.store.store import Store

MARK = "[erased]"
_SHORTEST_TEXT = 4
_IN_A_NAME = "the text stays in the name of a file, workspace, branch or agent, which the record needs"
_CALL_BODIES = ("input", "output", "command")
_FREE_FORM = ("input", "output", "value")  # whose keys are someone's text too
_CONVERSATION = ("prompt", "message", "tool", "turn", "note", "session")
# The fields without which a session, a workspace or an undo would stop working, by family of event.
_NEEDED = {
    "git": ("branch",),
    "session": ("agent", "external_id", "host"),
    "workspace": ("name", "path", "branch"),
    "write": ("writes", "kind", "request", "reverses", "reversed_paths"),
}


def _family(event: Event) -> str:
    return event.kind.partition(".")[0]


def _read(saved: bytes) -> str:
    try:
        return decode(saved)
    except UnicodeDecodeError:
        return decode(saved.decode("latin-1").encode())


class Target:
    word = ""

    def __init__(self) -> None:
        self.spellings: list[bytes] = []  # to be taken out of the small files beside the database
        self.omitted: list[str] = []
        self.notes: list[str] = []

    def what_is_left(self, event: Event, payload: Json) -> Json | None:
        """None to remove the payload. It is given every event, in order."""
        raise NotImplementedError

    def versions(self, store: Store) -> set[bytes]:
        return set()


class Text(Target):
    """Every payload keeps all but the text. A version that holds it goes whole, since its hash is in the chain."""

    word = "text"

    def __init__(self, given: str | bytes) -> None:
        super().__init__()
        text = given if isinstance(given, str) else _read(given).strip()
        if len(text.strip()) < _SHORTEST_TEXT or text in MARK:
            raise DevsError(f"the text must be at least {_SHORTEST_TEXT} characters, and not part of {MARK}")
        texts = {text, *(json.dumps(text, ensure_ascii=only_ascii)[1:-1] for only_ascii in (True, False))}
        self._texts = sorted(texts | {text.replace("\n", "\r\n")}, key=len, reverse=True)
        self.spellings = [one.encode("utf-8", "surrogateescape") for one in self._texts]
        self._in_files = set(self.spellings)
        for encoding in ("utf-16-le", "utf-16-be", "latin-1"):
            with suppress(UnicodeError):
                self._in_files.add(text.encode(encoding))

    def what_is_left(self, event: Event, payload: Json) -> Json | None:
        needed = _NEEDED.get(_family(event), ())
        left = {name: self._redacted(value, name in _FREE_FORM) for name, value in payload.items()}
        if any(left[name] != payload[name] for name in needed if name in payload):
            self.omitted = [_IN_A_NAME]
        return left | {name: payload[name] for name in needed if name in payload}

    def versions(self, store: Store) -> set[bytes]:
        found = {digest for digest, plain in contents.walk(store) if plain and self._is_in([plain])}
        for digest in store.column("SELECT sha256 FROM contents WHERE codec = 'pieces'"):
            with suppress(DamagedError):
                if self._is_in(contents.stream(store, digest)):
                    found.add(digest)
        if any(store.value("SELECT 1 FROM change_log WHERE instr(path, ?)", one) for one in self.spellings):
            self.omitted = [_IN_A_NAME]
        return found

    def _is_in(self, pieces: Iterable[bytes]) -> bool:
        overlap, tail = max(map(len, self._in_files)), b""
        for piece in pieces:
            data = tail + piece
            if any(one in data for one in self._in_files):
                return True
            tail = data[-overlap:]
        return False

    def _redacted(self, value: Any, keys_too: bool) -> Any:
        if isinstance(value, list):
            return [self._redacted(item, keys_too) for item in value]
        if isinstance(value, dict):
            return {
                self._redacted(key, True) if keys_too else key: self._redacted(item, keys_too)
                for key, item in value.items()
            }
        if isinstance(value, str):
            for text in self._texts:
                value = value.replace(text, MARK)
        elif keys_too and isinstance(value, int | float) and any(text in str(value) for text in self._texts):
            return MARK
        return value


class Path(Target):
    """Every version of a file or of all under a folder, in every workspace, and the bodies of calls that name it."""

    word = "path"

    def __init__(self, store: Store, ref: lookup.PathRef) -> None:
        super().__init__()
        self._path = lookup.find_path(store, ref)
        if not self._path:
            raise DevsError("that is the whole project", "devs uninstall --purge")
        self._mention = re.compile(rf"(?<![\w.-]){re.escape(names.escape(self._path))}(?![\w.-])")
        self._calls: set[int | None] = set()

    def what_is_left(self, event: Event, payload: Json) -> Json | None:
        if event.kind == "tool.start":
            named = any(names.is_under(names.unescape(path), self._path) for path in payload.get("paths", ()))
            if named or self._mention.search(payload.get("command") or ""):
                self._calls.add(event.step_id)
        if event.step_id not in self._calls:
            return payload
        return {name: MARK if name in _CALL_BODIES else value for name, value in payload.items()}

    def versions(self, store: Store) -> set[bytes]:
        """Contents are keyed by hash, so a copy under another name goes too."""
        recorded = store.stream("SELECT path, sha256 FROM change_log WHERE length(sha256) AND size")
        own = {digest for path, digest in recorded if names.is_under(path, self._path)}
        return {digest for digest in own if contents.has(store, digest)}


class Session(Target):
    """What was said and run in a session and its subagents. Plans, snapshots and files belong to the project."""

    word = "session"

    def __init__(self, store: Store, ref: str) -> None:
        super().__init__()
        self._family = set(with_subagents(store, lookup.find_session(store, ref)))
        self._running = set(store.column("SELECT id FROM step_rows WHERE status = 'running' AND NOT imported"))
        self.notes = ["The files that it wrote stay, so its steps can still be undone; --path and --text erase those."]

    def what_is_left(self, event: Event, payload: Json) -> Json | None:
        family = _family(event)
        is_its_own = family in _CONVERSATION or (family == "state" and event.facts.get("scope") == "session")
        if event.session_id not in self._family or not is_its_own:
            return payload
        needed = ("tool", "call_id", "pairing", "paths") if event.id in self._running else _NEEDED.get(family, ())
        return {name: payload[name] for name in needed if name in payload} or None
