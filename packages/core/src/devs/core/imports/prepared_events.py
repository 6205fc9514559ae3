"""Events made ready to append: screened, masked, encoded and keyed. That is half of an import, and needs no lock."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from devs.core.agents import own_tools
from devs.core.agents.events import AgentEvent, Effect
from devs.core.capture import intake, privacy
from devs.core.imports import subagents
from devs.core.privacy.payloads import clean
from devs.core.store.events import NewEvent, conversation
from devs.core.store.rows import Json
from devs.core.store.store import Store


class PreparedEvent(NamedTuple):
    event: NewEvent  # its payload serves the derived tables, which take nothing from a call's result
    session: str
    key: bytes | None
    at: str | None
    body: str | None  # the payload as it is stored
    start_key: bytes | None = None  # of the call that it ends


class EventPreparer:
    """Prepares the common events of a session that no hook recorded. Any other is left for `intake.take`."""

    def __init__(self, store: Store, dumps: Callable[[Json], str]) -> None:
        self._store = store
        self._dumps = dumps
        self._open_calls: dict[tuple[str, str | None], tuple[bytes | None, bool]] = {}  # its key; is it private
        self._private_files = privacy.private_file_names(store)
        # Sessions name the same files over and over, and each look walks the disk.
        self._look_at = lru_cache(maxsize=1024)(self._places_and_privacy)

    def _places_and_privacy(
        self, cwd: str | None, paths: tuple[str, ...], command: str | None, effect: Effect
    ) -> tuple[privacy.Places, bool]:
        root = self._store.root
        call = AgentEvent("call_start", "", "", tool="any", cwd=cwd, paths=paths, command=command, effect=effect)
        return privacy.place(root, call), privacy.without_private_bodies(root, call, self._store) is not call

    def draft(self, event: AgentEvent, session: str) -> PreparedEvent | None:
        store, key = self._store, intake.event_key(event, session)
        start_key = None
        match event.kind:
            case "prompt":
                new = intake.text_event(event, "user")
            case "message":
                new = intake.text_event(event, event.role)
            case "usage":
                new = intake.usage_event(event, session)
            case "call_start":
                places, is_private = self._look_at(event.cwd, event.paths, event.command, event.effect)
                self._open_calls[session, event.id] = (key, is_private)
                screened = privacy.without_private_bodies(store.root, event, store) if is_private else event
                new = intake.start_event(screened, places)
            case "call_end":
                start_key, is_private = self._open_calls.pop((session, event.id), (None, True))
                if is_private or event.status != "ok" or event.output is None or subagents.started_by(event):
                    return None
                output = own_tools.kept_output(event.tool, event.status, event.output)
                if self._private_files:
                    output = privacy.without_matches(output, self._private_files)
                new = conversation.imported_call_end("ok", output)
            case _:
                return None
        payload = clean(new.payload or {}, store.masker, store.settings.max_text_size)
        body = self._dumps(payload) if payload else None
        return PreparedEvent(
            new._replace(payload=None if start_key else payload), session, key, event.at, body, start_key
        )
