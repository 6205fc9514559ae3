"""What an erasure takes: which part of each payload, and which file versions."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from devs.core.base import paths
from devs.core.base.errors import DamagedError, DevsError
from devs.core.base.text import LEGACY, decode
from devs.core.erase.variants import MARK, SHORTEST, Variants
from devs.core.history import lookup
from devs.core.store import contents
from devs.core.store.queries import with_subagents
from devs.core.store.rows import Event, Json
from devs.core.store.store import Store
from devs.core.work.plans import todo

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


def _todo_files(store: Store) -> Iterator[tuple[bytes, str]]:
    """The hash and text of each version of TODO.md that devs wrote from a plan."""
    for (digest,) in store.rows(
        "SELECT DISTINCT sha256 FROM change_log WHERE workspace_id IN (SELECT id FROM workspace_rows) AND path = ?",
        todo.PATH,
    ):
        with suppress(DamagedError):
            if digest and b"`devs plan todo`" in (data := contents.read(store, digest)):
                yield digest, data.decode(errors="replace")


class Target:
    word = ""
    takes_files = False  # from the vault

    def __init__(self) -> None:
        self.omitted: list[str] = []
        self.notes: list[str] = []

    def what_is_left(self, event: Event, payload: Json) -> Json | None:
        """None to remove the payload. It is given every event, in order."""
        raise NotImplementedError

    def versions(self, store: Store) -> set[bytes]:
        return set()

    def takes_file(self, path: bytes | None, pieces: Iterable[bytes]) -> bool:
        """Whether a file in the vault must go. `path` is where it belongs, if that is known."""
        return False

    def out_of_bytes(self, data: bytes) -> bytes:
        """What is left of a name, or of a small file beside the database."""
        return data


class Text(Target):
    """Every payload keeps all but the text. A version that holds it goes whole, since its hash is in the chain."""

    word = "text"
    takes_files = True

    def __init__(self, given: str | bytes) -> None:
        super().__init__()
        text = given if isinstance(given, str) else decode(given, LEGACY).strip()
        if len(text.strip()) < SHORTEST or text in MARK:
            raise DevsError(f"the text must be at least {SHORTEST} characters, and not part of {MARK}")
        self._variants = Variants(text)

    def out_of_bytes(self, data: bytes) -> bytes:
        return self._variants.out_of_bytes(data)

    def what_is_left(self, event: Event, payload: Json) -> Json | None:
        needed = _NEEDED.get(_family(event), ())
        left = {name: self._redacted(value, name in _FREE_FORM) for name, value in payload.items()}
        if any(left[name] != payload[name] for name in needed if name in payload):
            self.omitted = [_IN_A_NAME]
        return left | {name: payload[name] for name in needed if name in payload}

    def versions(self, store: Store) -> set[bytes]:
        variants = self._variants
        found = {digest for digest, plain in contents.walk(store) if plain and variants.are_in([plain])}
        for digest in store.column("SELECT sha256 FROM contents WHERE codec = 'pieces'"):
            with suppress(DamagedError):
                if variants.are_in(contents.stream(store, digest)):
                    found.add(digest)
        if any(variants.are_in(row) for row in store.stream("SELECT DISTINCT path FROM change_log")):
            self.omitted = [_IN_A_NAME]
        return found | {digest for digest, text in _todo_files(store) if variants.out_of(text) != text}

    def takes_file(self, path: bytes | None, pieces: Iterable[bytes]) -> bool:
        return self._variants.are_in(pieces)

    def _redacted(self, value: Any, keys_too: bool) -> Any:
        if isinstance(value, list):
            return [self._redacted(item, keys_too) for item in value]
        if isinstance(value, dict):
            return {
                self._redacted(key, True) if keys_too else key: self._redacted(item, keys_too)
                for key, item in value.items()
            }
        if isinstance(value, str):
            return self._variants.out_of(value)
        if keys_too and isinstance(value, int | float) and self._variants.are_in([str(value).encode()]):
            return MARK
        return value


class Path(Target):
    """Every version of a file or of all under a folder, in every workspace, and the bodies of calls that name it."""

    word = "path"
    takes_files = True

    def __init__(self, store: Store, ref: lookup.PathRef) -> None:
        super().__init__()
        self._path = lookup.find_path(store, ref)
        if not self._path:
            raise DevsError("that is the whole project", "devs uninstall --purge")
        self._mention = re.compile(rf"(?<![\w.-]){re.escape(paths.escape(self._path))}(?![\w.-])")
        self._calls: set[int | None] = set()

    def what_is_left(self, event: Event, payload: Json) -> Json | None:
        if event.kind == "tool.start":
            named = any(paths.is_under(paths.unescape(path), self._path) for path in payload.get("paths", ()))
            if named or self._mention.search(payload.get("command") or ""):
                self._calls.add(event.step_id)
        if event.step_id not in self._calls:
            return payload
        return {name: MARK if name in _CALL_BODIES else value for name, value in payload.items()}

    def takes_file(self, path: bytes | None, pieces: Iterable[bytes]) -> bool:
        return path is not None and paths.is_under(path, self._path)

    def versions(self, store: Store) -> set[bytes]:
        """Contents are keyed by hash, so a copy under another name goes too."""
        recorded = store.stream("SELECT path, sha256 FROM change_log WHERE length(sha256) AND size")
        own = {digest for path, digest in recorded if paths.is_under(path, self._path)}
        return {digest for digest in own if contents.has(store, digest)}


class Session(Target):
    """What a session and its subagents said, ran and listed to do. Other plans and files are the project's."""

    word = "session"

    def __init__(self, store: Store, ref: str) -> None:
        super().__init__()
        self._family = set(with_subagents(store, lookup.find_session(store, ref)))
        self._running = set(store.column("SELECT id FROM step_rows WHERE status = 'running' AND NOT imported"))
        own = "SELECT p.id, e.session_id, title FROM plan_rows p JOIN event_log e ON e.id = first_event_id AND mirrored"
        self._plans = {plan: title for plan, session, title in store.rows(own) if session in self._family}
        self.notes = ["The files that it wrote stay, so its steps can still be undone; --path and --text erase those."]

    def what_is_left(self, event: Event, payload: Json) -> Json | None:
        family = _family(event)
        is_its_own = (
            family in _CONVERSATION
            or (family == "state" and event.facts.get("scope") == "session")
            or (family == "plan" and (event.facts.get("mirrored") or event.step_id != event.id))  # from its todo tool
        )
        if event.session_id in self._family and is_its_own:
            is_running = event.id in self._running
            needed = ("tool", "call_id", "pairing", "paths") if is_running else _NEEDED.get(family, ())
            return {name: payload[name] for name in needed if name in payload} or None
        if family == "plan" and event.facts.get("plan") in self._plans:
            return payload | {"summary": MARK}  # it quotes the plan, whose title is one of the session's prompts
        return payload

    def versions(self, store: Store) -> set[bytes]:
        headings = tuple(f"# {' '.join(title.split())}\n" for title in self._plans.values() if title != MARK)
        return {digest for digest, text in _todo_files(store) if text.startswith(headings)}
