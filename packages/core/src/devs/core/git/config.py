"""Git's configuration files."""

import os
from collections.abc import Iterator
from functools import lru_cache

from devs.core.files.globs import BYTE_ORDER_MARK, glob_matches
from devs.core.git.dirs import git_dirs, read_quietly

_MAX_INCLUDED_FILES = 100
_ESCAPES = {ord("n"): b"\n", ord("t"): b"\t", ord("b"): b"\b", ord("\n"): b""}
_NAME_BYTES = frozenset(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-")
_BLANK = b" \t\r"


def git_config(root: bytes, key: str) -> str | None:
    """The value that `git config KEY` would print in `root`. A key with no `=` reads as "true"."""
    section, _, rest = key.encode().partition(b".")
    subsection, dot, name = rest.rpartition(b".")
    value = read_settings(git_dirs(root)).get(section.lower() + b"." + subsection + dot + name.lower())
    return None if value is None else value.decode("utf-8", "replace")


def read_settings(directories: tuple[bytes, bytes] | None) -> dict[bytes, bytes]:
    """Every setting in force, with section and key names in lower case."""
    files = [b"/etc/gitconfig", user_git_folder() + b"/config", os.path.expanduser(b"~/.gitconfig")]
    if directories:
        files.append(directories[1] + b"/config")
    git_dir = directories[0] if directories else None
    included: list[bytes] = []
    settings = {key: value for file in files for key, value in _with_includes(file, git_dir, included)}
    if git_dir and is_true(settings.get(b"extensions.worktreeconfig")):
        settings.update(_with_includes(git_dir + b"/config.worktree", git_dir, included))
    return settings


def user_git_folder() -> bytes:
    return (os.environb.get(b"XDG_CONFIG_HOME") or os.path.expanduser(b"~/.config")) + b"/git"


def is_true(value: bytes | None) -> bool:
    return value is not None and value.lower() in (b"true", b"yes", b"on", b"1")


def _with_includes(file: bytes, git_dir: bytes | None, included: list[bytes]) -> Iterator[tuple[bytes, bytes]]:
    folder = os.path.dirname(file)
    for key, value in parse_config(read_quietly(file)):
        yield key, value
        conditional = key.startswith(b"includeif.") and key.endswith(b".path")
        wanted = _holds(key[len(b"includeif.") : -len(b".path")], folder, git_dir) if conditional else False
        if (wanted or key == b"include.path") and len(included) < _MAX_INCLUDED_FILES:
            included.append(value)
            yield from _with_includes(os.path.join(folder, os.path.expanduser(value)), git_dir, included)


def _holds(condition: bytes, config_folder: bytes, git_dir: bytes | None) -> bool:
    if git_dir is None:
        return False
    kind, _, pattern = condition.partition(b":")
    if pattern.endswith(b"/"):
        pattern += b"**"
    if kind == b"onbranch":
        _, on_branch, branch = read_quietly(git_dir + b"/HEAD").strip().partition(b"refs/heads/")
        return bool(on_branch) and glob_matches(pattern, branch)
    if kind not in (b"gitdir", b"gitdir/i"):
        return False
    if pattern.startswith(b"~/"):
        pattern = os.path.realpath(os.path.expanduser(b"~")) + pattern[1:]
    elif pattern.startswith(b"./"):
        pattern = os.path.realpath(config_folder) + pattern[1:]
    elif not pattern.startswith(b"/"):
        pattern = b"**/" + pattern
    paths = (git_dir, os.path.realpath(git_dir))
    return any(glob_matches(pattern, path, ignore_case=kind == b"gitdir/i") for path in paths)


@lru_cache(maxsize=32)
def parse_config(content: bytes) -> tuple[tuple[bytes, bytes], ...]:
    """The keys and values of one file, in order. Lines that make no sense are passed over."""
    text = content.removeprefix(BYTE_ORDER_MARK).replace(b"\r\n", b"\n").replace(b"\0", b"") + b"\n\n"
    pairs = []
    section = b""
    position = 0
    while position < len(text):
        if text[position] in b" \t\r\n":
            position += 1
            continue
        if text[position] == ord("["):
            section, position = _read_section(text, position + 1)
            continue
        start = position
        while text[position] in _NAME_BYTES:
            position += 1
        name = text[start:position].lower()
        while text[position] in _BLANK:
            position += 1
        if name and text[position] == ord("="):
            value, position = _read_value(text, position + 1)
            pairs.append((section + b"." + name, value))
        elif name and text[position] == ord("\n"):
            pairs.append((section + b"." + name, b"true"))
        position = text.index(b"\n", position) + 1
    return tuple(pairs)


def _read_section(text: bytes, position: int) -> tuple[bytes, int]:
    start = position
    while text[position] not in b'"]\n':
        position += 1
    section = bytearray(text[start:position].strip().lower())
    if text[position] == ord('"'):
        section += b"."
        position += 1
        while text[position] not in b'"\n':
            position += text[position] == ord("\\")
            section.append(text[position])
            position += 1
        position += text[position] == ord('"')
    return bytes(section), position + 1


def _read_value(text: bytes, position: int) -> tuple[bytes, int]:
    value = bytearray()
    kept = 0  # the length without trailing blanks that are not quoted
    quoted = False
    while (byte := text[position]) != ord("\n") and (quoted or byte not in b"#;"):
        position += 1
        if not quoted and byte in _BLANK:
            if value:
                value.append(byte)
            continue
        if byte == ord("\\"):
            value += _ESCAPES.get(text[position], text[position : position + 1])
            position += 1
        elif byte == ord('"'):
            quoted = not quoted
        else:
            value.append(byte)
        kept = len(value)
    return bytes(value[:kept]), position
