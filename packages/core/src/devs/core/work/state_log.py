"""The values that are saved in the recorder, now or at an earlier event."""

from devs.core.store import chain, log
from devs.core.store.events import work as work_events
from devs.core.store.rows import END, Json
from devs.core.store.store import Store


def slot_of(key: str) -> str:
    return chain.key_of("state", key).hex()


def entry(store: Store, owner: str, slot: str, until: int = END) -> Json | None:
    """The key and value, or None if it was unset or erased. Raises ValueError if it is damaged."""
    last = "SELECT max(event_id) FROM state_rows WHERE owner = ? AND slot = ? AND event_id <= ?"
    payload = log.payload_of(store, store.value(last, owner, slot, until))
    return payload if "value" in payload else None


def slots(store: Store, owner: str) -> list[str]:
    """One seek for each key, however often it was set."""
    found = [""]
    while slot := store.value("SELECT min(slot) FROM state_rows WHERE owner = ? AND slot > ?", owner, found[-1]):
        found.append(slot)
    return found[1:]


def write(store: Store, scope: str, slot: str, payload: Json, *, session: str | None, step: int | None = None) -> None:
    """A payload without a value unsets the key."""
    if "value" in payload:
        event = work_events.state_set(scope, slot, payload["key"], payload["value"])
    else:
        event = work_events.state_unset(scope, slot, payload["key"])
    log.append(store, event, step=step, session=session)
