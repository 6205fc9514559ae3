"""Events made ready to append: screened, masked and keyed. That needs no lock, and is half the work of an import."""

from typing import NamedTuple

from devs.core.agents.events import AgentEvent
from devs.core.capture import intake, privacy
from devs.core.store.rows import Json
from devs.core.store.store import Store
from devs.core.trust.payloads import clean


class Draft(NamedTuple):
    kind: str
    session: str
    key: bytes | None
    at: str | None
    payload: Json
    facts: Json
    start_key: bytes | None = None  # of the call that it ends


class Drafter:
    """Drafts the common events of a session that no hook recorded. Any other is left for `intake.take`."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._open_calls: dict[tuple[str, str | None], tuple[bytes | None, bool]] = {}  # its key; is it private

    def draft(self, event: AgentEvent, session: str) -> Draft | None:
        store, key = self._store, intake.event_key(event, session)
        start_key = None
        match event.kind:
            case "prompt":
                kind, payload, facts = "prompt", intake.text_payload(event), {}
            case "message":
                kind, payload, facts = "message", intake.text_payload(event), {"role": event.role}
            case "usage":
                kind, (payload, facts) = "usage", intake.usage_entry(event, session)
            case "call_start":
                screened = privacy.without_private_bodies(store.root, event, store)
                self._open_calls[session, event.id] = (key, screened is not event)
                kind, (payload, facts) = "tool.start", intake.start_entry(screened, privacy.place(store.root, event))
            case "call_end":
                start_key, is_private = self._open_calls.pop((session, event.id), (None, True))
                if is_private or event.status != "ok" or event.output is None:
                    return None
                kind, payload, facts = "tool.end", {"output": event.output}, {"status": "ok"}
            case _:
                return None
        payload = clean(payload, store.masker, store.settings.max_text_size)
        return Draft(kind, session, key, event.at, payload, facts, start_key)
