"""Where a call's paths lie, dropping the bodies of calls that name a private file, and following private contents."""

import os
from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

from devs.core.agents.events import AgentEvent
from devs.core.platform import folding
from devs.core.privacy.never_recorded import is_never_recorded
from devs.core.privacy.private_names import is_private_name
from devs.core.privacy.secrets import MARK
from devs.core.store.rows import Change
from devs.core.store.store import Store

DROPPED = "[dropped: the call names a private file]"
_MAX_WORDS = 2000
_MAX_FOLDERS = 4
_MAX_GLOBS = 16
_MAX_OUTPUT_DEPTH = 4


class Places(NamedTuple):
    inside: tuple[bytes, ...]  # relative to the workspace
    elsewhere: tuple[bytes, ...]  # absolute: outside it, or in a folder that is never recorded


def place(root: bytes, event: AgentEvent) -> Places:
    inside, elsewhere = [], []
    for given in event.paths:
        absolute = _resolved(root, event.cwd, given)
        relative = absolute.removeprefix(root + b"/")
        if relative != absolute and not is_never_recorded(relative):
            inside.append(relative)
        elif absolute != root:
            elsewhere.append(absolute)
    return Places(tuple(inside), tuple(elsewhere))


def without_private_bodies(root: bytes, event: AgentEvent, store: Store | None) -> AgentEvent:
    """Without a store, a file is judged by its name alone."""
    if not event.tool:
        return event
    if not _names_private_file(root, event, _privacy_test(root, event, store)):
        if store is None or event.output is None:
            return event
        files = private_file_names(store)
        return event._replace(output=without_matches(event.output, files)) if files else event
    # A command of bare words, such as `cat .env`, has no room for a value, and an audit wants to see it.
    command = event.command
    if command and (len(command) > 200 or any(character in command for character in "=\"'`<>|\n")):
        command = f"{command.split()[0].partition('=')[0][:40]} {DROPPED}"
    given = {"command": command} if command else {"paths": list(event.paths), "body": DROPPED}
    return event._replace(input=given, command=command, output=None if event.output is None else DROPPED)


def private_file_names(store: Store) -> list[str]:
    private = {os.path.basename(path) for path in store.private_paths()}
    return [os.fsdecode(name) for name in private if is_private_name(name)]


def without_matches(output: Any, files: list[str], depth: int = 0) -> Any:
    """A search of a folder prints lines of the private files in it, each after the file's name."""
    if isinstance(output, str):
        if shown := [name for name in files if name + ":" in output]:
            import re

            line = rf"(?m)^((?:[^\n:]{{0,1024}}/)?(?:{'|'.join(map(re.escape, shown))})(?::|-\d+-)).+"
            return re.sub(line, rf"\1{MARK}", output)
    elif isinstance(output, dict) and depth < _MAX_OUTPUT_DEPTH:
        return {key: without_matches(value, files, depth + 1) for key, value in output.items()}
    elif isinstance(output, list) and depth < _MAX_OUTPUT_DEPTH:
        return [without_matches(value, files, depth + 1) for value in output]
    return output


def with_private_copies(store: Store, changes: list[Change]) -> list[Change]:
    """`mv .env old` or `cp id_rsa key` does not make the content public. Call it before `changes` are recorded."""
    if all(change.private or change.new is None for change in changes):
        return changes
    secret = {
        sha256
        for path, sha256 in store.rows(
            "SELECT path, sha256 FROM current_files INDEXED BY unusual_files"
            " WHERE workspace_id = ? AND (private OR reason IS NOT NULL) AND private AND size AND length(sha256)",
            store.workspace_id,
        )
        if is_private_name(os.path.basename(path))
    }
    copies = {change.path for change in changes if change.new and change.new.sha256 in secret and not change.private}
    if not copies:
        return changes
    from devs.core.files.ignore import Rules

    rules = Rules(store.root)
    return [c._replace(private=True) if c.path in copies and not rules.made_public(c.path) else c for c in changes]


def _privacy_test(root: bytes, event: AgentEvent, store: Store | None) -> Callable[[bytes], bool]:
    def is_private(absolute: bytes) -> bool:
        if os.path.lexists(absolute):
            absolute = folding.as_on_disk(absolute, root)
        relative = absolute.removeprefix(root + b"/")
        if store and relative != absolute and (private := store.was_private(relative)) is not None:
            return private
        if is_private_name(os.path.basename(absolute)):
            # In a command, `process.env` or `item.key` is more likely code than a file.
            return not event.command or os.path.basename(absolute).startswith(b".env") or os.path.lexists(absolute)
        return event.effect == "edit" and relative != absolute and _is_ignored(root, relative, store)

    return is_private


def _is_ignored(root: bytes, path: bytes, store: Store | None) -> bool:
    from devs.core.files.ignore import Rules

    return not (store and store.origin == "import") and not Rules(root).in_view(path, False)


def _names_private_file(root: bytes, event: AgentEvent, is_private: Callable[[bytes], bool]) -> bool:
    if any(is_private(_resolved(root, event.cwd, path)) for path in event.paths):
        return True
    if not event.command:
        return False
    from devs.core.guard.shell import words

    base = os.path.join(root, _encoded(event.cwd or ""))
    found = words(event.command)[:_MAX_WORDS]
    if any(word.startswith("-") and word.endswith("c") for word in found):  # as in `bash -lc 'cat .env'`
        found += [inner for word in found if " " in word for inner in words(word)][:_MAX_WORDS]
    # A word may be meant from any folder that the command enters.
    bases = [base]
    for target in [word for before, word in pairwise(found) if before in ("cd", "pushd", "-C")][:_MAX_FOLDERS]:
        bases += {os.path.join(start, os.path.expanduser(_encoded(target))) for start in (base, bases[-1])}
    # The last part covers `--env-file=.env`, `HEAD:.env` and `.env*`.
    parts = {part for word in found for part in (word, word.replace("=", ":").rpartition(":")[2].rstrip("*"))}
    given = [os.path.expanduser(_encoded(part)) for part in parts if 0 < len(part) < 1024]
    if any(map(is_private, {os.path.normpath(os.path.join(folder, part)) for folder in bases for part in given})):
        return True
    globs = [part for part in given if any(character in part for character in b"*?[")][:_MAX_GLOBS]
    return any(is_private(path) for folder in bases for glob in globs for path in _matches(folder, glob))


def _matches(base: bytes, glob: bytes) -> list[bytes]:
    """The files of one folder that a pattern in a path's last part stands for, and whose names are private."""
    folder, pattern = os.path.split(os.path.normpath(os.path.join(base, glob)))
    try:
        candidates = [name for name in os.listdir(folder) if is_private_name(name)]
    except OSError:
        return []
    if not candidates:
        return []
    from fnmatch import fnmatchcase

    # As in a shell, only a dot matches a leading dot.
    shown = (name for name in candidates if pattern.startswith(b".") or not name.startswith(b"."))
    return [os.path.join(folder, name) for name in shown if fnmatchcase(name, pattern)]


def _resolved(root: bytes, cwd: str | None, path: str) -> bytes:
    given = os.path.join(root, _encoded(cwd or ""), os.path.expanduser(_encoded(path)))
    return folding.as_on_disk(os.path.realpath(given), root)


def _encoded(text: str) -> bytes:
    try:
        return os.fsencode(text).replace(b"\0", b"")
    except UnicodeEncodeError:
        return text.encode("utf-8", "replace").replace(b"\0", b"")
