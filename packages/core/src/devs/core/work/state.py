"""JSON values for clients, by how long they should live."""

import json
import os
from typing import Any

from devs.core.base.atomic import locked, set_aside, write_atomically
from devs.core.base.errors import DevsError, NoRecorderError, NotFoundError
from devs.core.base.text import decode
from devs.core.platform.userdirs import config_dir
from devs.core.store import queries
from devs.core.store.rows import Json
from devs.core.store.store import Store
from devs.core.work import state_log
from devs.core.work.models import StateValue
from devs.core.work.sessions import Sessions

SCOPES = ("session", "workspace", "global", "memory")
MAX_VALUE_SIZE = 64 * 1024  # bytes of JSON
_MAX_KEY_LENGTH = 200
_DEEPEST = 50
_LOCK_SECONDS = 10
_memory: dict[str, str] = {}


class State:
    """Scopes: `session` until the acting session ends, `workspace`, `global` for the user, `memory` for this process.

    Without a recorder, only the last two work. What had to be passed over is described in `warnings`.
    """

    def __init__(self, store: Store | None = None) -> None:
        self._store = store
        self.warnings: list[str] = []

    def get(self, key: str, scope: str = "workspace") -> StateValue:
        """Raises NotFoundError if the key is not set."""
        values = self._values(scope, _checked_key(key))
        if key not in values:
            raise NotFoundError(f"{key!r} is not set in the {scope} scope", f"devs state list --scope {scope}")
        return StateValue(scope=scope, key=key, value=values[key])

    def set(self, key: str, value: Any, scope: str = "workspace") -> StateValue:
        """Returns the value as it was saved. The recorder masks secrets here as it does everywhere."""
        text = _encoded(_checked_key(key), value)
        if self._store and scope in ("session", "workspace") and self._store.masker.text(key) != key:
            raise DevsError("that key looks like a secret", "choose a plain name, such as editor.theme")
        self._change(scope, key, {"value": json.loads(text)})
        saved = self.get(key, scope)
        if saved.value != json.loads(text):
            self.warnings.append(f"Part of {key!r} looks like a secret or cannot be stored, and was saved as a mark.")
        return saved

    def unset(self, key: str, scope: str = "workspace") -> StateValue:
        """Returns the value that it had."""
        old = self.get(key, scope)
        self._change(scope, key, {})
        return old

    def list(self, scope: str = "workspace") -> list[StateValue]:
        return [StateValue(scope=scope, key=key, value=value) for key, value in sorted(self._values(scope).items())]

    def _values(self, scope: str, key: str | None = None) -> Json:
        if scope == "memory":
            return {name: json.loads(text) for name, text in _memory.items()}
        if scope == "global":
            return self._read_global(mend=False)
        store = self._recorder(scope)
        owner = store.acting_session or "" if scope == "session" else str(store.workspace_id)
        values = {}
        for slot in state_log.slots(store, owner) if key is None else [state_log.slot_of(key)]:
            try:
                if found := state_log.entry(store, owner, slot):
                    values[found["key"]] = found["value"]
            except (ValueError, TypeError, KeyError):
                self.warnings.append(f"A value in the {scope} scope is damaged, and reads as unset. Run `devs verify`.")
        return values

    def _change(self, scope: str, key: str, given: Json) -> None:
        if scope == "memory":
            _memory.pop(key, None)
            _memory.update({key: json.dumps(given["value"])} if given else {})
        elif scope == "global":
            self._change_global(key, given)
        else:
            store = self._recorder(scope)
            if scope == "session" and store.acting_session is None:
                Sessions(store).current(store.origin)
            with store.transaction():
                status = queries.session_status(store, store.acting_session)
                if scope == "session" and status == "completed":
                    raise DevsError("that session has ended, and keeps no state", "devs session start")
                state_log.write(
                    store, scope, state_log.slot_of(key), {"key": key, **given}, session=store.acting_session
                )

    def _recorder(self, scope: str) -> Store:
        if scope not in SCOPES:
            raise DevsError(f"{scope!r} is not a scope", "use session, workspace or global")
        if self._store is None:
            raise NoRecorderError(f"the {scope} scope needs a recorder", "devs init")
        return self._store

    def _change_global(self, key: str, given: Json) -> None:
        path = _global_path()
        try:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with locked(f"{path}.lock", _LOCK_SECONDS):
                values = self._read_global(mend=True)
                values.pop(key, None)
                values.update({key: given["value"]} if given else {})
                write_atomically(path, json.dumps(values, indent=2, sort_keys=True).encode() + b"\n", 0o600)
        except OSError as error:
            raise DevsError(
                f"cannot write {path}: {error.strerror or error}", "make it writable, or use --scope workspace"
            ) from error

    def _read_global(self, *, mend: bool) -> Json:
        """`mend` moves a damaged file out of the way of the next write."""
        path = _global_path()
        if not os.path.exists(path):
            return {}
        try:
            if not os.path.isfile(path):
                raise ValueError("it is not a regular file")
            with open(path, "rb") as file:
                values = json.loads(decode(file.read()))
            if not isinstance(values, dict):
                raise ValueError("it is not a JSON object")
        except (OSError, ValueError, RecursionError) as error:
            if not mend:
                self.warnings.append(f"{path} cannot be read, so the global scope reads as empty: {error}")
            elif kept := set_aside(path):
                self.warnings.append(f"{path} could not be read, and is kept as {kept}: {error}")
            else:
                raise OSError("it is damaged, and cannot be moved aside") from error
            return {}
        return values


def _global_path() -> str:
    return os.path.join(config_dir(), "state.json")


def _checked_key(key: str) -> str:
    if not (0 < len(key) <= _MAX_KEY_LENGTH and key.isprintable()):
        raise DevsError(f"a key is 1 to {_MAX_KEY_LENGTH} printable characters", "devs state set editor.theme dark")
    return key


def _encoded(key: str, value: Any) -> str:
    try:
        text = json.dumps(value, allow_nan=False, ensure_ascii=False, separators=(",", ":"))
        size = len(text.encode())
    except (TypeError, ValueError, RecursionError) as error:
        raise DevsError(f"the value of {key!r} is not JSON: {error}", "use text, numbers, lists and objects") from error
    if size > MAX_VALUE_SIZE:
        raise DevsError(
            f"the value of {key!r} takes {size:,} bytes, and the limit is {MAX_VALUE_SIZE:,}",
            "keep it in a file, and save the file's path",
        )
    level = [json.loads(text)]
    for _ in range(_DEEPEST):
        level = [
            v for one in level if isinstance(one, list | dict) for v in (one.values() if isinstance(one, dict) else one)
        ]
    if level:
        raise DevsError(f"the value of {key!r} is nested over {_DEEPEST} deep", "save a flatter value")
    return text
