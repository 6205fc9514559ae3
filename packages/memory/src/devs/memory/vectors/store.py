"""The vectors, in LanceDB, by chunk key. No text is kept here, and all of it can be made again."""

import functools
import gc
import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from devs.core import DamagedError

if TYPE_CHECKING:
    from devs.memory.vectors.model import Vector

_TABLE = "chunks"
_MAX_FRAGMENTS = 60
# Not zero: a reader may be part-way through the version that is being replaced.
_KEEP_OLD_VERSIONS = timedelta(seconds=30)
_KEYS_PER_FILTER = 5000


class Row(NamedTuple):
    key: int
    vector: "Vector"
    signs: bytes | None  # of each token, for history; None for code


@functools.cache
def _lancedb() -> Any:
    """The import is most of a cold search. It defines hundreds of pydantic models for a service that we never call."""
    os.environ.setdefault("LANCEDB_LOG", "off")
    defaults: Any = {}
    with suppress(ImportError):  # a private name: without it the import is only slower
        from pydantic._internal._config import config_defaults as defaults
    was_deferred, was_collecting = defaults.get("defer_build"), gc.isenabled()
    defaults["defer_build"] = True
    gc.disable()
    try:
        import lancedb
    finally:
        defaults["defer_build"] = was_deferred
        if was_collecting:
            gc.enable()
    return lancedb


class VectorStore:
    """Any number may read. Writers must hold the indexing lock: two at once would store keys twice."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._opened: Any = None

    def create(self, dimensions: int) -> None:
        """Start again, empty."""
        import shutil

        import pyarrow

        if self.folder.is_symlink() or self.folder.is_file():
            self.folder.unlink()
        elif self.folder.exists():
            shutil.rmtree(self.folder)
        self.folder.mkdir(mode=0o700)
        vector = pyarrow.list_(pyarrow.float32(), dimensions)
        columns = {"key": pyarrow.int64(), "is_code": pyarrow.bool_(), "vector": vector, "signs": pyarrow.binary()}
        schema = pyarrow.schema(columns)
        self._opened = self._connect().create_table(_TABLE, schema=schema)

    def add(self, rows: Sequence[Row]) -> None:
        import numpy
        import pyarrow

        keys, vectors, signs = zip(*rows, strict=True)
        columns = {
            "key": pyarrow.array(keys, pyarrow.int64()),
            "is_code": [row.signs is None for row in rows],
            "vector": pyarrow.FixedSizeListArray.from_arrays(numpy.concatenate(vectors), len(vectors[0])),
            "signs": pyarrow.array(signs, pyarrow.binary()),
        }
        with self._table() as table:
            table.add(pyarrow.table(columns))
            if table.stats()["fragment_stats"]["num_fragments"] > _MAX_FRAGMENTS + table.count_rows() // 100_000:
                table.optimize(cleanup_older_than=_KEEP_OLD_VERSIONS)

    def remove(self, keys: Sequence[int]) -> None:
        """This also compacts the store."""
        with self._table() as table:
            for start in range(0, len(keys), _KEYS_PER_FILTER):
                table.delete(_among(keys[start : start + _KEYS_PER_FILTER]))
            table.optimize(cleanup_older_than=_KEEP_OLD_VERSIONS)

    def check(self, vector: "Vector") -> None:
        """Raise DamagedError unless every vector can be read. A count would not notice."""
        for is_code in (True, False):
            self.nearest(vector, 1, is_code=is_code)

    def keys(self, among: Collection[int] | None = None) -> set[int]:
        with self._table() as table:
            search = table.search().select(["key"]).limit(None)
            return set((search if among is None else search.where(_among(among))).to_arrow()["key"].to_pylist())

    def nearest(
        self, vector: "Vector", limit: int, *, is_code: bool, among: Collection[int] | None = None
    ) -> dict[int, float]:
        """Keys with their cosine similarity, the most similar first."""
        condition = f"is_code = {is_code}" if among is None else _among(among)
        with self._table() as table:
            search = table.search(vector).distance_type("dot").where(condition, prefilter=True)
            rows = search.select(["key", "_distance"]).limit(limit).to_arrow()
        similarities = (1 - distance for distance in rows["_distance"].to_pylist())
        return dict(zip(rows["key"].to_pylist(), similarities, strict=True))

    def rows(self, keys: Collection[int]) -> list[Row]:
        with self._table() as table:
            found = table.search().where(_among(keys)).select(["key", "vector", "signs"]).limit(None).to_arrow()
        vectors = (vector.values.to_numpy() for vector in found["vector"])
        return list(map(Row, found["key"].to_pylist(), vectors, found["signs"].to_pylist()))

    def _connect(self) -> Any:
        return _lancedb().connect(self.folder, read_consistency_interval=timedelta(0))

    @contextmanager
    def _table(self) -> Iterator[Any]:
        if not self.folder.is_dir():
            raise DamagedError("the vectors were removed", "devs index")
        try:
            table = self._opened = self._opened if self._opened is not None else self._connect().open_table(_TABLE)
            yield table
        except BaseException as error:
            # Some damage makes the Rust code panic, which does not arrive as an `Exception`.
            if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
                raise
            self._opened = None
            raise DamagedError("the vector store is damaged", "devs index") from error


def _among(keys: Collection[int]) -> str:
    return f"key IN ({', '.join(f'{key:d}' for key in keys)})" if keys else "false"
