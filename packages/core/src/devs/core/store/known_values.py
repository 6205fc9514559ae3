"""The values that private env files hold now, and those that they held in any version that is still recorded."""

import os
from contextlib import suppress

from devs.core.base.errors import DamagedError
from devs.core.privacy.env_files import MAX_ENV_FILE_SIZE, values_on_disk
from devs.core.privacy.private_names import is_env_name
from devs.core.privacy.secrets import Masker, env_values
from devs.core.store import contents
from devs.core.store.store import Store

# The first two conditions are those of the index `env_versions`.
_VERSIONS = (
    "SELECT DISTINCT path, sha256 FROM change_log"
    " WHERE private AND instr(lower(CAST(path AS TEXT)), '.env') AND length(sha256) AND size <= ?"
)


class KnownValues:
    """Each recorded version is read once, however often a long-lived process asks."""

    def __init__(self) -> None:
        self._values: set[str] = set()
        self._read: set[bytes] = set()
        self._masker = Masker()

    def masker(self, store: Store) -> Masker:
        values = set(values_on_disk(store.root, store.private_paths()))
        for path, sha256 in store.rows(_VERSIONS, MAX_ENV_FILE_SIZE):
            if sha256 not in self._read and is_env_name(os.path.basename(path)):
                self._read.add(sha256)
                with suppress(DamagedError):  # pruned or erased
                    values.update(env_values(contents.read(store, sha256)))
        if not values <= self._values:
            self._values |= values
            self._masker = Masker(self._values)
        return self._masker
