"""Reading rows straight from the pages of a database that SQLite refuses.

SQLite reaches a row only through the header, the schema and every page above it. This needs the row's own page alone.
It does not know which table a row is from, and what it yields may be garbage: the caller goes by shape and by hash.
The layouts are those of https://sqlite.org/fileformat2.html.
"""

import os
import struct
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from typing import Any, BinaryIO

_MAGIC = b"SQLite format 3\0"
_USUAL_PAGE_SIZE = 4096
_INDEX_INTERIOR, _INDEX_LEAF, _TABLE_LEAF = 2, 10, 13
_INTEGER_SIZES = {1: 1, 2: 2, 3: 3, 4: 4, 5: 6, 6: 8}
_MAX_ROW_SIZE = 256 << 20

Row = tuple[int | None, list[Any]]  # a rowid, unless it is from an index or a table without one; and the columns


def carve(database: str, wal: str | None) -> Iterator[Row]:
    """Every row that can be made out. Either file may be missing."""
    with ExitStack() as stack:
        main, log = (stack.enter_context(open(p, "rb")) if p and os.path.isfile(p) else None for p in (database, wal))
        pages = _Pages(main, log)
        free = pages.free()
        for number in range(2, pages.count + 1):
            if number not in free:
                yield from _rows(pages, pages.read(number))


class _Pages:
    def __init__(self, main: BinaryIO | None, wal: BinaryIO | None) -> None:
        self._main, self._wal = main, wal
        self._in_wal: dict[int, int] = {}
        header = main.read(18) if main else b""
        stated = int.from_bytes(header[16:]) if header.startswith(_MAGIC) else 0
        self.size = stated if stated >= 512 and stated.bit_count() == 1 else _USUAL_PAGE_SIZE
        self.count = -(-os.fstat(main.fileno()).st_size // self.size) if main else 0
        if wal:
            self._index(wal)

    def read(self, number: int) -> bytes:
        if self._wal and number in self._in_wal:
            return os.pread(self._wal.fileno(), self.size, self._in_wal[number])
        return os.pread(self._main.fileno(), self.size, (number - 1) * self.size) if self._main and number else b""

    def free(self) -> set[int]:
        """Pages whose rows were deleted. Empty if the list of them does not add up."""
        header, found = self.read(1), set[int]()
        trunk, stated = struct.unpack_from(">II", header, 32) if len(header) > 40 else (0, 0)
        with suppress(struct.error):
            while trunk and trunk not in found:
                page = self.read(trunk)
                found |= {trunk, *struct.unpack_from(f">{int.from_bytes(page[4:8])}I", page, 8)}
                trunk = int.from_bytes(page[:4])
        return found if len(found) == stated else set()

    def _index(self, wal: BinaryIO) -> None:
        """Find the newest committed frame of each page. Frames with another salt are left from an earlier round."""
        salt, offset, pending = wal.read(32)[16:24], 32, {}
        while len(frame := os.pread(wal.fileno(), 24, offset)) == 24 and frame[8:16] == salt:
            number, pages_after_commit = struct.unpack_from(">II", frame)
            pending[number] = offset + 24
            if pages_after_commit:
                self._in_wal |= pending
                self.count, pending = pages_after_commit, {}
            offset += 24 + self.size
        on_disk = os.fstat(self._main.fileno()).st_size // self.size + 1 if self._main else 0
        self.count = min(self.count, on_disk + len(self._in_wal) + (1 << 22))


def _rows(pages: _Pages, page: bytes) -> Iterator[Row]:
    if len(page) < 12 or page[0] not in (_INDEX_INTERIOR, _INDEX_LEAF, _TABLE_LEAF):
        return
    pointers = 12 if page[0] == _INDEX_INTERIOR else 8
    for at in range(pointers, min(pointers + 2 * int.from_bytes(page[3:5]), len(page)), 2):
        try:
            row = _cell(pages, page, int.from_bytes(page[at : at + 2]))
        except (ValueError, IndexError, struct.error):
            continue
        yield row


def _cell(pages: _Pages, page: bytes, at: int) -> Row:
    length, at = _varint(page, at + 4 if page[0] == _INDEX_INTERIOR else at)
    rowid, at = _varint(page, at) if page[0] == _TABLE_LEAF else (None, at)
    if length > _MAX_ROW_SIZE or (rowid or 0) >= 2**62:
        raise ValueError("not a row")
    size = pages.size
    most = size - 35 if page[0] == _TABLE_LEAF else (size - 12) * 64 // 255 - 23
    least = (size - 12) * 32 // 255 - 23
    local = length if length <= most else least + (length - least) % (size - 4)
    local = local if local <= most else least
    parts, following, seen = [page[at : at + local]], page[at + local : at + local + 4], set()
    for _ in range(local, length, size - 4):
        if following in seen or not (overflow := pages.read(int.from_bytes(following))):
            raise ValueError("its overflow pages are lost")
        seen.add(following)
        following = overflow[:4]
        parts.append(overflow[4:])
    return rowid, _columns(b"".join(parts)[:length], length)


def _columns(record: bytes, length: int) -> list[Any]:
    body, at = _varint(record, 0)
    header_end, columns = body, list[Any]()
    while at < header_end:
        kind, at = _varint(record, at)
        size = (kind - 12) // 2 if kind >= 12 else 8 if kind == 7 else _INTEGER_SIZES.get(kind, 0)
        raw, body = record[body : body + size], body + size
        if kind >= 12:
            columns.append(raw.decode() if kind % 2 else raw)
        elif kind in _INTEGER_SIZES:
            columns.append(int.from_bytes(raw, signed=True))
        else:
            columns.append(kind - 8 if kind in (8, 9) else None)
    if not body == length == len(record):
        raise ValueError("its columns do not add up")
    return columns


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    for index in range(at, at + 8):
        value = value << 7 | data[index] & 0x7F
        if data[index] < 0x80:
            return value, index + 1
    return value << 8 | data[at + 8], at + 9
