"""Patches in git's format, which `git apply` takes."""

import base64
import hashlib
import stat
import zlib
from collections.abc import Iterator
from typing import NamedTuple

from devs.core.diff.lines import Opcode, is_binary, opcodes, split_lines

_QUOTED = {ord(byte): b"\\" + letter.encode() for byte, letter in zip('\a\b\t\n\v\f\r"\\', 'abtnvfr"\\', strict=True)}
_BINARY_LINE_LENGTHS = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
_SHORT_ID = 7
_HEADING_LENGTH = 80


class Side(NamedTuple):
    data: bytes  # a symlink's is its target
    mode: int  # the whole st_mode


def file_patch(path: bytes, old: Side | None, new: Side | None, *, context: int = 3, binary: bool = True) -> bytes:
    """The patch from `old` to `new`, where None is an absent file; empty when git would see no difference.

    With `binary` off, a binary file is only said to differ.
    """
    old, new = _as_git_sees(old), _as_git_sees(new)
    if old == new:
        return b""
    if old and new and stat.S_IFMT(old.mode) != stat.S_IFMT(new.mode):
        halves = ((old, None), (None, new))
        return b"".join(file_patch(path, *half, context=context, binary=binary) for half in halves)
    old_name, new_name = _quote(b"a/" + path), _quote(b"b/" + path)
    output = [b"diff --git %s %s\n" % (old_name, new_name)]
    unchanged_mode = b""
    if old and new and old.mode == new.mode:
        unchanged_mode = b" %o" % old.mode
    elif old and new:
        output.append(b"old mode %o\nnew mode %o\n" % (old.mode, new.mode))
        if old.data == new.data:
            return b"".join(output)
    elif new:
        output.append(b"new file mode %o\n" % new.mode)
        old_name = b"/dev/null"
    elif old:
        output.append(b"deleted file mode %o\n" % old.mode)
        new_name = b"/dev/null"
    before, after = old.data if old else b"", new.data if new else b""
    is_text = not is_binary(before) and not is_binary(after)
    id_length = None if binary and not is_text else _SHORT_ID
    output.append(b"index %s..%s%s\n" % (_blob_id(old)[:id_length], _blob_id(new)[:id_length], unchanged_mode))
    if is_text and before != after:
        for marker, name in ((b"---", old_name), (b"+++", new_name)):
            output.append(b"%s %s%s\n" % (marker, name, b"\t" if b" " in name else b""))
        output += _hunks(split_lines(before), split_lines(after), context)
    elif not is_text and binary:
        output += [b"GIT binary patch\n", *_literal(after), *_literal(before)]
    elif not is_text:
        output.append(b"Binary files %s and %s differ\n" % (old_name, new_name))
    return b"".join(output)


def _as_git_sees(side: Side | None) -> Side | None:
    if side is None or stat.S_ISDIR(side.mode):
        return None
    if stat.S_ISLNK(side.mode):
        return Side(side.data, 0o120000)
    return Side(side.data, 0o100755 if side.mode & stat.S_IXUSR else 0o100644)


def _blob_id(side: Side | None) -> bytes:
    if side is None:
        return b"0" * 40
    digest = hashlib.sha1(b"blob %d\0" % len(side.data), usedforsecurity=False)
    digest.update(side.data)
    return digest.hexdigest().encode()


def _quote(name: bytes) -> bytes:
    escaped = b"".join(_QUOTED.get(byte, (b"%c" if 32 <= byte < 127 else b"\\%03o") % byte) for byte in name)
    return name if escaped == name else b'"' + escaped + b'"'


def _hunks(old: list[bytes], new: list[bytes], context: int) -> Iterator[bytes]:
    groups: list[list[Opcode]] = []
    for change in opcodes(old, new):
        if change[0] == "equal":
            continue
        if not groups or change[1] - groups[-1][-1][2] > 2 * context:
            groups.append([])
        groups[-1].append(change)
    heading = b""
    searched = 0
    for group in groups:
        leading, trailing = min(context, group[0][1]), min(context, len(old) - group[-1][2])
        position, end = group[0][1] - leading, group[-1][2] + trailing
        heading, searched = _heading(old[searched:position]) or heading, position
        new_range = _range(group[0][3] - leading, group[-1][4] + trailing)
        yield b"@@ -%s +%s @@%s\n" % (_range(position, end), new_range, heading)
        for _, old_start, old_end, new_start, new_end in group:
            yield from _marked(b" ", old[position:old_start])
            yield from _marked(b"-", old[old_start:old_end])
            yield from _marked(b"+", new[new_start:new_end])
            position = old_end
        yield from _marked(b" ", old[position:end])


def _heading(lines_above: list[bytes]) -> bytes:
    """The nearest line that looks like the start of a definition."""
    for line in reversed(lines_above):
        if line[:1].isalpha() or line[:1] in b"_$":
            return b" " + line[:_HEADING_LENGTH].decode("utf-8", "ignore").encode().rstrip()
    return b""


def _range(start: int, end: int) -> bytes:
    if end - start == 1:
        return b"%d" % end
    return b"%d,%d" % (start + (end > start), end - start)


def _marked(marker: bytes, lines: list[bytes]) -> Iterator[bytes]:
    for line in lines:
        yield marker + line if line.endswith(b"\n") else marker + line + b"\n\\ No newline at end of file\n"


def _literal(data: bytes) -> Iterator[bytes]:
    yield b"literal %d\n" % len(data)
    packed = zlib.compress(data)
    for offset in range(0, len(packed), len(_BINARY_LINE_LENGTHS)):
        piece = packed[offset : offset + len(_BINARY_LINE_LENGTHS)]
        yield b"%c%s\n" % (_BINARY_LINE_LENGTHS[len(piece) - 1], base64.b85encode(piece, pad=True))
    yield b"\n"
