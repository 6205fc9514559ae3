"""File versions, keyed by SHA-256 and stored as zstd, each against its neighbour where it has one."""

import sys
from _thread import _local
from collections.abc import Iterable, Iterator
from hashlib import sha256
from types import ModuleType
from typing import Any, NamedTuple

from devs.core.base import clock
from devs.core.base.errors import BusyError, DamagedError
from devs.core.store.store import Store

PIECE_SIZE = 1 << 20  # bounds memory and lock times: a larger version is a list of pieces
MAX_DEPTH = 32  # bounds the cost of a read
_BATCH_BYTES = 2 << 20
_BATCH_ROWS = 1000
_MIN_BASE_SIZE = 128
_per_thread = _local()  # importing `threading` would slow the hook


class Encoded(NamedTuple):
    sha256: bytes
    size: int
    codec: str
    data: bytes
    base: bytes | None = None
    depth: int = 0


def _zstd() -> ModuleType:
    """Imported late: a hook that finds no change has no use for it."""
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd


def encode(digest: bytes, data: bytes) -> Encoded:
    """A version that stands alone. Safe to call from any thread."""
    try:
        compressor = _per_thread.compressor  # making one costs as much as compressing a small file
    except AttributeError:
        compressor = _per_thread.compressor = _zstd().ZstdCompressor(3)
    packed = compressor.compress(data, compressor.FLUSH_FRAME)
    if len(packed) < len(data):
        return Encoded(digest, len(data), "zstd", packed)
    return Encoded(digest, len(data), "raw", data)


def encode_against(store: Store, digest: bytes, data: bytes, neighbour: bytes | None) -> Encoded:
    """A version as a difference from `neighbour`, if that is sound and its chain has room."""
    found = store.row("SELECT depth, size FROM contents WHERE sha256 = ? AND codec != 'pieces'", neighbour)
    if not neighbour or not found or found[0] >= MAX_DEPTH or min(found[1], len(data)) < _MIN_BASE_SIZE:
        return encode(digest, data)
    try:
        base = read(store, neighbour)
    except DamagedError:
        return encode(digest, data)
    zstd = _zstd()
    # Without long-distance matching, level 3's tables forget the start of a large prefix.
    options = {zstd.CompressionParameter.enable_long_distance_matching: len(base) > 1 << 18}
    packed = zstd.compress(data, options=options, zstd_dict=zstd.ZstdDict(base, is_raw=True).as_prefix)
    return Encoded(digest, len(data), "zstd-prefix", packed, neighbour, found[0] + 1)


def decode(codec: str, data: bytes, base: bytes | None, size: int) -> bytes:
    """The plain bytes of one row, never more than `size` of them. Raises ValueError if they cannot be had."""
    if codec == "raw":
        return data
    if codec not in ("zstd", "zstd-prefix") or (codec == "zstd-prefix") != (base is not None):
        raise ValueError(f"bad codec {codec!r}")
    zstd = _zstd()
    try:
        prefix = zstd.ZstdDict(base, is_raw=True).as_prefix if base is not None else None
        return bytes(zstd.ZstdDecompressor(prefix).decompress(data, max(0, min(size, PIECE_SIZE))))
    except (zstd.ZstdError, TypeError, MemoryError) as error:
        raise ValueError(str(error)) from error


def has(store: Store, digest: bytes) -> bool:
    return store.value("SELECT 1 FROM contents WHERE sha256 = ?", digest) is not None


def read(store: Store, digest: bytes) -> bytes:
    return b"".join(stream(store, digest))


def stream(store: Store, digest: bytes) -> Iterator[bytes]:
    """A version, piece by piece. Raises DamagedError, at the latest after the last piece, if it is not sound."""
    found = store.row("SELECT id, codec, base_id, data, size FROM contents WHERE sha256 = ?", digest)
    if found is None:
        raise DamagedError(
            f"content {digest.hex()[:12]} is missing: it was pruned, erased or lost",
            "pick a step that `devs log` does not mark as pruned; if it marks none: devs verify",
        )
    check = sha256()
    content_id, codec, base_id, data, size = found
    stands_alone = codec != "pieces" and base_id is None  # most do, and need no second query
    for piece_id in _piece_ids(store, content_id) if codec == "pieces" else [content_id]:
        try:
            piece = decode(codec, data, None, size) if stands_alone else _decode_chain(store, piece_id)
        except ValueError as error:
            raise DamagedError(f"content {digest.hex()[:12]} is damaged: {error}", "devs verify") from error
        check.update(piece)
        yield piece
    if check.digest() != digest:
        raise DamagedError(f"content {digest.hex()[:12]} is damaged: its hash is wrong", "devs verify")


def check(store: Store, digest: bytes) -> None:
    for _ in stream(store, digest):
        pass


def walk(store: Store) -> Iterator[tuple[bytes, bytes | None]]:
    """The hash and plain bytes of each row but the lists of pieces; None if it is damaged. Call it while `reading`.

    Each base is decoded once for all that is stored against it.
    """
    select = "SELECT id, sha256, codec, data, size FROM contents c WHERE"

    def descend(rows: Iterator[Any], base: bytes | None, depth: int) -> Iterator[tuple[bytes, bytes | None]]:
        for content_id, digest, codec, data, size in rows:
            try:
                plain = decode(codec, data, base, size) if depth <= MAX_DEPTH else None
            except (ValueError, TypeError):
                plain = None
            yield digest, plain if isinstance(plain, bytes) and sha256(plain).digest() == digest else None
            if depth <= MAX_DEPTH:
                yield from descend(store.stream(f"{select} base_id = ?1 AND id > ?1", content_id), plain, depth + 1)

    # A base is always older than what is stored against it, so any other link is broken.
    has_base = "EXISTS (SELECT 1 FROM contents base WHERE base.id = c.base_id AND base.id < c.id)"
    yield from descend(store.stream(f"{select} codec != 'pieces' AND NOT {has_base}"), None, 0)


def drop(store: Store, content_id: int) -> None:
    """Delete a row, inside a transaction. What was stored against it then stands alone, so drop the newest first."""
    for dependent, digest in store.rows("SELECT id, sha256 FROM contents WHERE base_id = ?", content_id):
        try:
            alone = encode(digest, _decode_chain(store, dependent))
        except ValueError:  # it was beyond reading already, and stays so for `verify` to report
            store.db.execute("UPDATE contents SET base_id = NULL WHERE id = ?", (dependent,))
            continue
        store.db.execute(
            "UPDATE contents SET codec = ?, data = ?, base_id = NULL, depth = 0 WHERE id = ?",
            (alone.codec, alone.data, dependent),
        )
    store.db.execute("DELETE FROM content_pieces WHERE content_id = ?", (content_id,))  # foreign keys may be off
    store.db.execute("DELETE FROM contents WHERE id = ?", (content_id,))


def is_piece(store: Store, content_id: int) -> bool:
    return store.value("SELECT 1 FROM content_pieces WHERE piece_id = ?", content_id) is not None


def _piece_ids(store: Store, content_id: int) -> list[int]:
    return store.column("SELECT piece_id FROM content_pieces WHERE content_id = ? ORDER BY number", content_id)


def _decode_chain(store: Store, content_id: int | None) -> bytes:
    links: list[tuple[str, bytes, int]] = []
    with store.reading():  # pruning may rewrite the chain meanwhile
        while content_id is not None:
            row = store.row("SELECT base_id, codec, data, size FROM contents WHERE id = ?", content_id)
            if row is None or len(links) > MAX_DEPTH:
                raise ValueError("its chain of bases is broken")
            content_id = row[0]
            links.append(row[1:])
    plain = None
    for codec, data, size in reversed(links):
        plain = decode(codec, data, plain, size)
    return plain or b""


class Writer:
    """Stores versions in short transactions. Nothing is certain to be stored until `flush`.

    With `mend`, a version is stored afresh even if a row claims to hold it.
    """

    def __init__(self, store: Store, *, mend: bool = False) -> None:
        self._store = store
        self._mend = mend
        self._batch: dict[bytes, Encoded] = {}
        self._batch_bytes = 0

    def put(self, data: bytes, neighbour: bytes | None = None) -> bytes:
        """Store a version of any size, and return its hash."""
        if len(data) > PIECE_SIZE:
            return self.put_pieces((data[i : i + PIECE_SIZE] for i in range(0, len(data), PIECE_SIZE)), neighbour)[0]
        digest = sha256(data).digest()
        if self._mend:
            self.put_encoded(encode(digest, data))
        elif digest not in self._batch and not has(self._store, digest):
            self.put_encoded(encode_against(self._store, digest, data, neighbour))
        return digest

    def put_encoded(self, encoded: Encoded) -> None:
        self._batch.setdefault(encoded.sha256, encoded)
        self._batch_bytes += len(encoded.data)
        if self._batch_bytes >= _BATCH_BYTES or len(self._batch) >= _BATCH_ROWS:
            self.flush()

    def put_pieces(self, pieces: Iterable[bytes], neighbour: bytes | None = None) -> tuple[bytes, int]:
        """Store a version given in pieces of at most PIECE_SIZE, and return its hash and size."""
        store = self._store
        bases = store.column(
            "SELECT piece.sha256 FROM contents whole JOIN content_pieces ON content_id = whole.id"
            " JOIN contents piece ON piece.id = piece_id WHERE whole.sha256 = ? ORDER BY number",
            neighbour,
        ) or [neighbour]
        whole, size, digests = sha256(), 0, []
        for number, piece in enumerate(pieces):
            whole.update(piece)
            size += len(piece)
            digests.append(self.put(piece, bases[number] if number < len(bases) else None))
        return self.join(digests, whole.digest(), size), size

    def join(self, digests: list[bytes], digest: bytes, size: int) -> bytes:
        """Store the version that these pieces, already put, make up. Returns its hash."""
        store = self._store
        if len(digests) < 2:
            return digests[0] if digests else self.put(b"")
        self.flush()
        with store.transaction():
            if self._mend:
                store.db.execute("DELETE FROM contents WHERE sha256 = ?", (digest,))
            if not has(store, digest):
                confirm(store, digests)
                self._insert(Encoded(digest, size, "pieces", b""), clock.now())
                content_id = store.db.last_insert_rowid()
                store.db.executemany(
                    "INSERT INTO content_pieces SELECT ?, ?, id FROM contents WHERE sha256 = ?",
                    [(content_id, number, piece) for number, piece in enumerate(digests)],
                )
        return digest

    def flush(self) -> None:
        if not self._batch:
            return
        now = clock.now()
        with self._store.transaction():
            confirm(self._store, (encoded.base for encoded in self._batch.values()))
            for encoded in self._batch.values():
                self._insert(encoded, now)
        self._batch.clear()
        self._batch_bytes = 0

    def _insert(self, encoded: Encoded, now: str) -> None:
        mend = "UPDATE SET size = ?2, codec = ?3, data = ?4, base_id = NULL"
        self._store.db.execute(
            "INSERT INTO contents (sha256, size, codec, data, base_id, depth, stored_at)"
            " VALUES (?1, ?2, ?3, ?4, (SELECT id FROM contents WHERE sha256 = ?5), ?6, ?7)"
            f" ON CONFLICT DO {mend if self._mend else 'NOTHING'}",
            (*encoded, now),
        )


def confirm(store: Store, digests: Iterable[bytes | None]) -> None:
    """Make sure, inside the transaction that refers to them, that pruning has not just dropped these versions."""
    if not all(has(store, digest) for digest in digests if digest):
        raise BusyError("a file version was pruned while it was being recorded", "run the command again")
