"""Where a call's paths lie, and dropping the bodies of calls that name a private file."""

import os
from collections.abc import Callable
from typing import NamedTuple

from devs.core.agents.events import AgentEvent
from devs.core.files.private import is_private_name
from devs.core.store.store import Store

DROPPED = "[dropped: the call names a private file]"
_NEVER_RECORDED = frozenset((b".devs", b".git", b".hg", b".jj", b".svn"))
_MOST_WORDS = 2000


class Places(NamedTuple):
    inside: tuple[bytes, ...]  # relative to the workspace
    elsewhere: tuple[bytes, ...]  # absolute: outside it, or in a folder that is never recorded


def place(root: bytes, event: AgentEvent) -> Places:
    inside, elsewhere = [], []
    for given in event.paths:
        absolute = _resolved(root, event.cwd, given)
        relative = absolute.removeprefix(root + b"/")
        if relative != absolute and _NEVER_RECORDED.isdisjoint(relative.split(b"/")):
            inside.append(relative)
        elif absolute != root:
            elsewhere.append(absolute)
    return Places(tuple(inside), tuple(elsewhere))


def without_private_bodies(root: bytes, event: AgentEvent, store: Store | None) -> AgentEvent:
    """Without a store, a file is judged by its name alone."""
    if not event.tool or not _names_private_file(root, event, _privacy_test(root, event, store)):
        return event
    # A command of bare words, such as `cat .env`, has no room for a value, and an audit wants to see it.
    command = event.command
    if command and (len(command) > 200 or any(character in command for character in "=\"'`<>|\n")):
        command = f"{command.split()[0].partition('=')[0][:40]} {DROPPED}"
    given = {"command": command} if command else {"paths": list(event.paths), "body": DROPPED}
    return event._replace(input=given, command=command, output=None if event.output is None else DROPPED)


def _privacy_test(root: bytes, event: AgentEvent, store: Store | None) -> Callable[[bytes], bool]:
    def is_private(absolute: bytes) -> bool:
        relative = absolute.removeprefix(root + b"/")
        if store and relative != absolute:
            last = "SELECT private FROM change_log WHERE workspace_id = ? AND path = ? ORDER BY event_id DESC LIMIT 1"
            if (private := store.value(last, store.workspace_id, relative)) is not None:
                return bool(private)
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
    from devs.core.trust.shellwords import words

    base = os.path.join(root, _encoded(event.cwd or ""))
    found = words(event.command)[:_MOST_WORDS]
    if any(word.startswith("-") and word.endswith("c") for word in found):  # as in `bash -lc 'cat .env'`
        found += [inner for word in found if " " in word for inner in words(word)][:_MOST_WORDS]
    for word in set(found):
        # The last part covers `--env-file=.env`, `HEAD:.env` and `.env*`.
        for part in {word, word.replace("=", ":").rpartition(":")[2].rstrip("*")}:
            if 0 < len(part) < 1024 and is_private(os.path.normpath(os.path.join(base, _encoded(part)))):
                return True
    return False


def _resolved(root: bytes, cwd: str | None, path: str) -> bytes:
    return os.path.realpath(os.path.join(root, _encoded(cwd or ""), os.path.expanduser(_encoded(path))))


def _encoded(text: str) -> bytes:
    try:
        return os.fsencode(text).replace(b"\0", b"")
    except UnicodeEncodeError:
        return text.encode("utf-8", "replace").replace(b"\0", b"")
