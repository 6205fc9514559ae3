"""Which paths git tracks, read from its index file."""

import os
import struct
from bisect import bisect_left
from functools import cached_property

from devs.core.git.config import parse_config
from devs.core.git.dirs import git_dirs, read_quietly

_HEADER_SIZE = 12
_STAT_SIZE = 40  # an entry is stat data, an object id, flags, perhaps more flags, and the name
_MODE_OFFSET = 24
_EXTENDED = 0x4000
_NAME_LENGTH = 0x0FFF
_MODES = frozenset(mode.to_bytes(4) for mode in (0o100644, 0o100755, 0o120000, 0o160000, 0o040000))
# Parsing the whole index costs about as much as this many searches of its raw bytes.
_SEARCHES_BEFORE_PARSING = 24
_MAX_FALSE_HITS = 500


class Tracked:
    """The paths in the index of the checkout at `root`, as of the first query."""

    def __init__(self, root: bytes) -> None:
        self._directories = git_dirs(root)
        self._searches = 0
        self._names: list[bytes] | None = None
        self.stamp = b""
        """Changes whenever the index does; empty when there is none."""
        if self._directories:
            try:
                status = os.stat(self._directories[0] + b"/index")
            except OSError:
                return
            self.stamp = b"%x.%x.%x.%x" % (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)

    def has(self, path: bytes) -> bool:
        """Whether `path` is a tracked file, symlink or submodule."""
        return self._any_starts_with(path + b"\0")

    def has_under(self, folder: bytes) -> bool:
        """Whether anything beneath `folder` is tracked."""
        return self._any_starts_with(folder + b"/" if folder else b"")

    def _any_starts_with(self, prefix: bytes) -> bool:
        if self._directories is None:
            return False
        if self._names is None:
            self._searches += 1
            if prefix and self._searches <= _SEARCHES_BEFORE_PARSING and self._searchable:
                found = self._search(prefix)
                if found is not None:
                    return found
            self._names = _read_names(self._data, self._id_size, self._directories[0])
        position = bisect_left(self._names, prefix)
        return position < len(self._names) and self._names[position].startswith(prefix)

    @cached_property
    def _data(self) -> bytes:
        return read_quietly(self._directories[0] + b"/index") if self._directories else b""

    @cached_property
    def _id_size(self) -> int:
        config = read_quietly(self._directories[1] + b"/config") if self._directories else b""
        return 32 if (b"extensions.objectformat", b"sha256") in parse_config(config) else 20

    @cached_property
    def _searchable(self) -> bool:
        # Version 4 shortens each name against the one before, and a split index keeps most names in another file.
        return self._data[:8] in (b"DIRC\0\0\0\2", b"DIRC\0\0\0\3") and b"link\0" not in self._data

    def _search(self, prefix: bytes) -> bool | None:
        """Look for the name in the raw bytes; None when it is too common there for that to pay."""
        position = 0
        for _ in range(_MAX_FALSE_HITS):
            position = self._data.find(prefix, position + 1)
            if position < 0:
                return False
            if self._is_start_of_name(position):
                return True
        return None

    def _is_start_of_name(self, position: int) -> bool:
        data = self._data
        for flags_size, extended in ((2, 0), (4, _EXTENDED)):
            flags_at = position - flags_size
            entry = flags_at - self._id_size - _STAT_SIZE
            if entry < _HEADER_SIZE or (entry - _HEADER_SIZE) % 8:
                continue
            length = min(data.find(b"\0", position) - position, _NAME_LENGTH)
            flags = int.from_bytes(data[flags_at : flags_at + 2]) & (_EXTENDED | _NAME_LENGTH)
            if flags == extended | length and data[entry + _MODE_OFFSET : entry + _MODE_OFFSET + 4] in _MODES:
                return True
        return False


def _read_names(data: bytes, id_size: int, git_dir: bytes) -> list[bytes]:
    """Every tracked name, sorted. Each keeps its closing NUL, so that one prefix test serves files and folders."""
    names, position = _read_entries(data, id_size)
    while position + 8 <= len(data) - id_size:
        signature, size = struct.unpack_from(">4sI", data, position)
        position += 8
        if signature == b"link":
            link = data[position : position + size]
            shared_file = git_dir + b"/sharedindex." + link[:id_size].hex().encode()
            shared, _ = _read_entries(read_quietly(shared_file), id_size)
            deleted = _set_bits(link[id_size:], len(shared))
            # An entry that only updates a shared one has no name of its own.
            names = [name for name in names if name != b"\0"]
            return sorted(names + [name for number, name in enumerate(shared) if number not in deleted])
        position += size
    return names


def _read_entries(data: bytes, id_size: int) -> tuple[list[bytes], int]:
    """The names as far as they can be read, and the offset of the extensions."""
    if len(data) < _HEADER_SIZE or not data.startswith(b"DIRC"):
        return [], len(data)
    version, count = struct.unpack_from(">II", data, 4)
    if version not in (2, 3, 4):
        return [], len(data)
    names: list[bytes] = []
    name = b"\0"
    position = _HEADER_SIZE
    flags_offset = _STAT_SIZE + id_size
    try:
        for _ in range(count):
            start = position + flags_offset
            start += 4 if data[start] & (_EXTENDED >> 8) else 2
            if version == 4:
                dropped = data[start] & 0x7F
                while data[start] & 0x80 and dropped < len(name):
                    start += 1
                    dropped = (dropped + 1) << 7 | data[start] & 0x7F
                position = data.index(0, start + 1) + 1
                name = name[: -1 - dropped] + data[start + 1 : position]
            else:
                end = data.index(0, start) + 1
                name = data[start:end]
                position += (end - position + 7) & ~7
            names.append(name)
    except (IndexError, ValueError):
        return names, len(data)
    return names, position


def _set_bits(bitmap: bytes, limit: int) -> set[int]:
    """The bits set in an EWAH bitmap: each marker word gives a run of equal words, then a count of literal ones."""
    bits: set[int] = set()
    body = bitmap[8 : 8 + 8 * int.from_bytes(bitmap[4:8])]
    base = literals = 0
    for offset in range(0, len(body), 8):
        word = int.from_bytes(body[offset : offset + 8])
        if literals:
            bits.update(base + bit for bit in range(64) if word >> bit & 1)
            base += 64
            literals -= 1
        else:
            run = 64 * (word >> 1 & 0xFFFFFFFF)
            if word & 1:
                bits.update(range(base, min(base + run, limit)))
            base += run
            literals = word >> 33
    return bits
