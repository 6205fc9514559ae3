"""Reading many neighbouring versions of a file without decoding their shared chain each time."""

from hashlib import sha256

from devs.core.base.errors import DamagedError
from devs.core.store import contents
from devs.core.store.store import Store

_KEPT_BYTES = 64 << 20


class Versions:
    """Use it inside `store.reading()`, so that pruning cannot rewrite a chain meanwhile."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._plain: dict[int, bytes] = {}
        self._size = 0

    def read(self, digest: bytes | None) -> bytes | None:
        """None if it was not captured, or is pruned or damaged."""
        found = self._store.row("SELECT id, codec FROM contents WHERE sha256 = ?", digest)
        if found is None or digest is None:
            return None
        if self._size > _KEPT_BYTES:
            self._plain, self._size = {}, 0
        try:
            if found[1] == "pieces":
                return contents.read(self._store, digest)
            data = self._decode(found[0], contents.MAX_DEPTH)
        except (ValueError, DamagedError):
            return None
        return data if sha256(data).digest() == digest else None

    def _decode(self, content_id: int, room: int) -> bytes:
        if content_id not in self._plain:
            row = self._store.row("SELECT base_id, codec, data, size FROM contents WHERE id = ?", content_id)
            if row is None or room < 0:
                raise ValueError("its chain of bases is broken")
            base_id, codec, data, size = row
            base = None if base_id is None else self._decode(base_id, room - 1)
            self._plain[content_id] = contents.decode(codec, data, base, size)
            self._size += size
        return self._plain[content_id]
