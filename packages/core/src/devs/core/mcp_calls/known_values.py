"""The values that private env files hold now, and those that they held in any version that is still recorded."""

import os
import threading
from contextlib import suppress

from devs.core.base.errors import DamagedError
from devs.core.privacy.env_files import MAX_ENV_FILE_SIZE, values_on_disk
from devs.core.privacy.private_names import is_env_name
from devs.core.privacy.secrets import Masker, env_values
from devs.core.store import contents, log
from devs.core.store.store import Store


class KnownValues:
    """For a process that lives long: each look reads only what was recorded since the last."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._values: set[str] = set()
        self._masker = Masker()
        self._through: tuple[int, bytes | None] = (0, None)  # an event, and its hash

    def masker(self, store: Store) -> Masker:
        with self._lock:
            values = {*values_on_disk(store.root, store.private_paths()), *self._newly_recorded(store)}
            if not values <= self._values:
                self._values |= values
                self._masker = Masker(self._values)
            return self._masker

    def _newly_recorded(self, store: Store) -> list[str]:
        hash_of = "SELECT hash FROM event_log WHERE id = ?"
        after = self._through[0] if store.value(hash_of, self._through[0]) == self._through[1] else 0  # or replaced
        last, values = log.last_event_id(store), []
        for path, sha256 in store.rows(
            "SELECT DISTINCT path, sha256 FROM change_log"
            " WHERE event_id > ? AND private AND length(sha256) AND size <= ?",
            after,
            MAX_ENV_FILE_SIZE,
        ):
            if is_env_name(os.path.basename(path)):
                with suppress(DamagedError):  # pruned or erased
                    values += env_values(contents.read(store, sha256))
        self._through = (last, store.value(hash_of, last))
        return values
