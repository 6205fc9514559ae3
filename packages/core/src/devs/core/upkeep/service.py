"""The front of this package, as `Recorder.upkeep`."""

from devs.core.store.store import Store
from devs.core.upkeep.verify import Verification, verify


class Upkeep:
    def __init__(self, store: Store) -> None:
        self._store = store

    def verify(self, *, expect: str | None = None) -> Verification:
        """Check the database, the hash chain and every content; and that `expect`, an earlier head, is in the chain."""
        return verify(self._store, expect=expect)
